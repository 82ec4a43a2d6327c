! Each allocating line ends with the name that a report must give its procedure.
module grid
  real, allocatable :: cells(:)
contains
  subroutine make_cells()
    allocate(cells(1048576)) ! grid::make_cells
  end subroutine
end module

program solver
  use grid
  real, allocatable, save :: work(:)
  call make_cells()
  allocate(work(1048576)) ! solver
  print *, loc(cells), loc(work)
end program
