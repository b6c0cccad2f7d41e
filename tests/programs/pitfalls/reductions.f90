! Reductions that other compilers have left at their identity.
! lifts: largest tally
! flags: -mllvm -inline-threshold=-10000
subroutine largest(n, a, top)
  integer :: n, i, j
  real(8) :: a(n, n), top
  top = -huge(top)
  do j = 1, n
    do i = 1, n
      top = max(top, a(i, j))
    end do
  end do
end subroutine

subroutine tally(n, a, count, total)
  integer :: n, i, j, count
  real(8) :: a(n, n), total
  count = 0
  do j = 1, n
    do i = 1, n
      count = count + int(100 * a(i, j))
    end do
  end do
  total = sum(a)
end subroutine

program reductions
  integer :: n, count
  real(8) :: top, total
  real(8), allocatable :: a(:, :)
  do n = 1, 201, 100
    a = reshape([(mod(i * 7919, 1009) / 997d0 - 2, i = 1, n * n)], [n, n])
    call largest(n, a, top)
    call tally(n, a, count, total)
    print *, top, count, total
  end do
end program
