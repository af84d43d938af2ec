! Prints the ME of one point. The param card is the argument, and E, px, py and pz of each leg are read.
program one_point
  use, intrinsic :: iso_c_binding, only: c_ptr, c_double
  use madbridge
  implicit none

  type(c_ptr) :: bridge
  type(madbridge_sizes) :: sizes
  character(4096) :: card
  real(c_double), allocatable :: momenta(:, :), jamp2(:)
  complex(c_double), allocatable :: couplings(:)
  real(c_double) :: matrix_element(1), weight(1)
  integer :: helicity(1), leg

  call get_command_argument(1, card)
  call require(madbridge_create(bridge, 1, '', 0))
  call madbridge_get_sizes(bridge, sizes)
  allocate(momenta(0:3, sizes%legs), jamp2(sizes%flows), couplings(sizes%couplings))
  read *, momenta

  call require(madbridge_read_param_card(bridge, card, 13000d0))
  call require(madbridge_get_couplings(bridge, 0d0, 0d0, couplings))
  call require(madbridge_set_channel_weights(bridge, madbridge_amplitude_weights))
  call require(madbridge_evaluate(bridge, 1, momenta, couplings, [madbridge_channel_diagram(bridge, 1)], [0.5d0], &
                                  matrix_element, weight, helicity, jamp2))

  print '(a, es22.14)', 'ME:', matrix_element
  print '(a, es22.14)', 'weight:', weight
  print '(a, *(i3))', 'helicities:', (madbridge_helicity(bridge, helicity(1), leg), leg = 1, sizes%legs)
  call madbridge_destroy(bridge)
  deallocate(momenta, jamp2, couplings)

contains

  subroutine require(status)
    integer, intent(in) :: status
    if (status /= 0) error stop madbridge_error()
  end subroutine
end program
