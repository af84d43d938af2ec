! Calls the bridge for one event of g g > t t~ g, without MadEvent. docs/api.md says how to build it.
program gg_ttg
  use, intrinsic :: iso_c_binding, only: c_ptr, c_double
  use madbridge
  implicit none

  real(c_double), parameter :: top_mass = 173, strong_coupling = 1.2d0
  type(c_ptr) :: bridge
  type(madbridge_sizes) :: sizes
  real(c_double) :: momenta(0:3, 5), matrix_element(1), weight(1), pt
  real(c_double), allocatable :: parameters(:), jamp2(:)
  complex(c_double), allocatable :: couplings(:)
  integer :: helicity(1), i

  call require(madbridge_create(bridge, 1, '', 0))
  call madbridge_get_sizes(bridge, sizes)
  parameters = [(parameter_value(madbridge_parameter_name(bridge, i)), i = 1, sizes%parameters)]
  couplings = [(coupling_value(madbridge_coupling_name(bridge, i)), i = 1, sizes%couplings)]
  allocate(jamp2(sizes%flows))
  call require(madbridge_set_parameters(bridge, parameters))
  call require(madbridge_set_channel_weights(bridge, madbridge_amplitude_weights))

  pt = sqrt(400d0**2 - top_mass**2 - 100d0**2)
  momenta(:, 1) = [500d0, 0d0, 0d0, 500d0]
  momenta(:, 2) = [500d0, 0d0, 0d0, -500d0]
  momenta(:, 3) = [400d0, pt, -60d0, -80d0]
  momenta(:, 4) = [400d0, -pt, -60d0, -80d0]
  momenta(:, 5) = [200d0, 0d0, 120d0, 160d0]
  call require(madbridge_evaluate(bridge, 1, momenta, couplings, [madbridge_channel_diagram(bridge, 1)], [0.5d0], &
                                  matrix_element, weight, helicity, jamp2))

  print '(2a)', 'back end: ', madbridge_backend(bridge)
  print '(a, es22.14)', 'ME:', matrix_element
  print '(a, es22.14)', 'weight:', weight
  print '(a, *(i3))', 'helicities:', (madbridge_helicity(bridge, helicity(1), i), i = 1, sizes%legs)
  call madbridge_destroy(bridge)
  deallocate(parameters, couplings, jamp2)

contains

  subroutine require(status)
    integer, intent(in) :: status
    if (status /= 0) error stop madbridge_error()
  end subroutine

  real(c_double) function parameter_value(name)
    character(*), intent(in) :: name
    select case (name)
    case ('MDL_MT'); parameter_value = top_mass
    case ('MDL_WT'); parameter_value = 1.4915d0
    case ('SMALL_WIDTH_TREATMENT'); parameter_value = 1d-6
    case ('STOT'); parameter_value = 1d6
    case ('TMIN_FOR_CHANNEL'); parameter_value = -1
    case default; error stop 'unknown parameter '//name
    end select
  end function

  complex(c_double) function coupling_value(name)
    character(*), intent(in) :: name
    select case (name)
    case ('GC_10'); coupling_value = -strong_coupling
    case ('GC_11'); coupling_value = (0, 1)*strong_coupling
    case ('GC_12'); coupling_value = (0, 1)*strong_coupling**2
    case default; error stop 'unknown coupling '//name
    end select
  end function
end program
