c     Declares the argument `share`, which tells C++ where a Fortran variable is. The name ends in char(0).
      interface
         subroutine share(name, address, bytes) bind(c)
            use, intrinsic :: iso_c_binding, only: c_char, c_intptr_t, c_size_t
            character(kind=c_char), intent(in) :: name(*)
            integer(c_intptr_t), value :: address
            integer(c_size_t), value :: bytes
         end subroutine
      end interface
