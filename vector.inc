! The number of events in a page: the most that can be asked for, and the default of MADBRIDGE_PAGE.
! Fortran includes this file, and make passes the same numbers to C++.
      integer, parameter :: NB_PAGE_MAX = 524288
      integer, parameter :: NB_PAGE_LOOP = 1024
