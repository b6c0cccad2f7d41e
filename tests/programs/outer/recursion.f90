! Recursive procedures, which get all their arguments by address.
! shares: sum_potentials add_forces
! own flags: --gridlift-targets=cpu
module tree
  implicit none
  integer, parameter :: bodies = 900
  real(8) :: centre(2*bodies), width(2*bodies), place(bodies), results(bodies)
  integer :: halves(2, 2*bodies), cells = 0
contains
  recursive subroutine build(first, last, cell)
    integer, intent(in) :: first, last
    integer, intent(out) :: cell
    integer :: own, low, high
    cells = cells + 1
    own = cells
    low = 0
    high = 0
    centre(own) = (place(first) + place(last))/2
    width(own) = place(last) - place(first)
    if (first < last) then
      call build(first, (first + last)/2, low)
      call build((first + last)/2 + 1, last, high)
    end if
    halves(:, own) = [low, high]
    cell = own
  end subroutine

  recursive function potential(cell, x) result(total)
    integer, intent(in) :: cell
    real(8), intent(in) :: x
    real(8) :: total
    if (width(cell) <= abs(centre(cell) - x)/4) then
      total = (width(cell)*0.7d0 + 0.3d0)/(abs(centre(cell) - x) + 1)
    else
      total = potential(halves(1, cell), x)*0.9d0 + potential(halves(2, cell), x)
    end if
  end function

  recursive subroutine pull(cell, x, force)
    integer, intent(in) :: cell
    real(8), intent(in) :: x
    real(8), intent(inout) :: force
    if (width(cell) > abs(centre(cell) - x)/4) then
      call pull(halves(1, cell), x, force)
      call pull(halves(2, cell), x, force)
    end if
    force = force + width(cell)*(centre(cell) - x)
  end subroutine
end module

subroutine sum_potentials(count)
  use tree
  implicit none
  integer, intent(in) :: count
  integer :: i
  do i = 1, count
    results(i) = potential(1, place(i) + 0.001d0)
  end do
end subroutine

subroutine add_forces(count)
  use tree
  implicit none
  integer, intent(in) :: count
  integer :: i
  real(8) :: force
  do i = 1, count
    force = 0
    call pull(1, place(i), force)
    results(i) = results(i) + force
  end do
end subroutine

program walk
  use tree
  implicit none
  integer :: i, root
  place = [(sqrt(real(i, 8)), i=1, bodies)]
  call build(1, bodies, root)
  !dir$ noinline
  call sum_potentials(bodies + 1 - root)
  print *, sum(results), results(77)
  !dir$ noinline
  call add_forces(bodies + 1 - root)
  print *, sum(results), results(77)
end program
