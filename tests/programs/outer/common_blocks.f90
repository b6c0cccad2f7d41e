! One COMMON block holds a work array between two results, and each line's number reaches the solver by its address.
! shares: sweep spread_out
! in lanes: in_lanes
! is refused: run_over
subroutine solve(line, last)
  implicit none
  integer, parameter :: cells = 40, lines = 300
  integer :: line, last, i
  real(8) :: heat(cells, lines), work(cells), flux(cells, lines)
  common /fields/ heat, work, flux
  work(1) = heat(1, line)
  do i = 2, last
    if (heat(i, line) < 0) stop 'negative heat'
    work(i) = work(i - 1) / 3 + sqrt(heat(i, line))
  end do
  do i = 1, last
    flux(i, line) = work(last + 1 - i) + heat(i, line)
    heat(i, line) = heat(i, line) + work(i)
  end do
end subroutine

subroutine sweep(count, length)
  implicit none
  integer :: count, length, line
  do line = 1, count
    !dir$ noinline
    call solve(line, length + 1)
  end do
end subroutine

! The variable that is passed is read after the loop, so its last value must arrive.
subroutine spread_out(count, length, final)
  implicit none
  integer :: count, length, final, line, mirrored
  mirrored = 0
  do line = 1, count
    mirrored = count + 1 - line
    !dir$ noinline
    call solve(mirrored, length)
  end do
  final = mirrored
end subroutine

! A temporary in the block is stored whenever a line has any cells. That makes it scratch, and not a flag.
subroutine in_lanes(count, length)
  implicit none
  integer, parameter :: cells = 40, lines = 300
  integer :: count, length, line, i
  real(8) :: heat(cells, lines), work(cells), flux(cells, lines), pivot
  common /fields/ heat, work, flux, pivot
  do line = 1, count
    work(1) = heat(1, line)
    do i = 2, length
      pivot = 1 / (2 + work(i - 1) * work(i - 1))
      work(i) = (heat(i, line) - work(i - 1)) * pivot
    end do
    if (length > cells) stop 'too long'
    do i = length - 1, 1, -1
      flux(i, line) = work(i) - flux(i + 1, line) * work(i + 1) / 7
    end do
  end do
end subroutine

! Old programs index past a member on purpose. Here each line reads the results of the line before through `heat`.
subroutine run_over(count, shift)
  implicit none
  integer, parameter :: cells = 40, lines = 300
  integer :: count, shift, line, i
  real(8) :: heat(cells, lines), work(cells), flux(cells, lines)
  common /fields/ heat, work, flux
  do line = 2, count
    !dir$ noinline
    call relay(heat(1, line + shift), flux(1, line))
  end do
end subroutine

subroutine relay(from, to)
  implicit none
  integer, parameter :: cells = 40
  real(8) :: from(cells), to(cells), total
  integer :: i
  total = 0
  do i = 1, cells
    if (from(i) < 0) stop 'negative flux'
    total = total / 3 + sqrt(from(i))
    to(i) = total
  end do
end subroutine

program main
  implicit none
  integer, parameter :: cells = 40, lines = 300
  real(8) :: heat(cells, lines), work(cells), flux(cells, lines), pivot
  common /fields/ heat, work, flux, pivot
  integer :: i, none, final
  none = command_argument_count()
  heat = reshape([(1 + mod(i * 7, 13) / 7d0, i = 1, cells * lines)], [cells, lines])
  !dir$ noinline
  call sweep(lines + none, cells - 1 + none)
  print '(4z17)', work(1), work(cells), heat(5, 100), flux(cells, lines)
  !dir$ noinline
  call spread_out(lines + none, cells - 3 + none, final)
  print '(i4, 4z17)', final, work(1), work(cells), heat(5, 100), flux(7, 1)
  !dir$ noinline
  call in_lanes(lines + none, cells + none)
  print '(3z17)', pivot, work(cells), flux(7, 50)
  !dir$ noinline
  call run_over(lines + none, lines + none)
  print '(2z17)', flux(3, 2), flux(cells, lines)
end program
