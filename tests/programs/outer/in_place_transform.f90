! A transform that goes through a buffer is called with one array as its input and its output.
! shares: transform
! is refused: shifted_transform
subroutine smooth(length, line)
  implicit none
  integer :: length, i
  real(8) :: line(length)
  do i = 2, length
    if (line(i) < 0) stop 'negative'
    line(i) = line(i - 1) / 3 + sqrt(line(i))
  end do
end subroutine

subroutine transform(rows, length, from, to)
  implicit none
  integer :: rows, length, row, i
  real(8) :: from(rows, length), to(rows, length), line(100)
  do row = 1, rows
    do i = 1, length
      line(i) = from(row, i)
    end do
    call smooth(length, line)
    do i = 1, length
      to(row, i) = line(i)
    end do
  end do
end subroutine

subroutine shifted_transform(rows, length, from, to)
  implicit none
  integer :: rows, length, row, i
  real(8) :: from(rows, length), to(rows, length), line(100)
  do row = 1, rows - 1
    do i = 1, length
      line(i) = from(row, i)
    end do
    call smooth(length, line)
    do i = 1, length
      to(row + 1, i) = line(i)
    end do
  end do
end subroutine

program main
  implicit none
  real(8) :: field(300, 60)
  integer :: i, none
  none = command_argument_count()
  field = reshape([(1 + mod(i * 7, 13) / 7d0, i = 1, size(field))], shape(field))
  !dir$ noinline
  call transform(300 + none, 60 + none, field, field)
  print '(z17)', iparity(transfer(field, [0_8]))
  !dir$ noinline
  call shifted_transform(300 + none, 60 + none, field, field)
  print '(z17)', iparity(transfer(field, [0_8]))
end program
