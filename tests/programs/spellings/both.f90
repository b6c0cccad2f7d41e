! flags: -mllvm -inline-threshold=-10000
! lifts: product_loops product_columns stencil_loops stencil_sections
subroutine product_loops(n, c, a, b)
  integer :: n, i, j, k
  real(8) :: c(n, n), a(n, n), b(n, n)
  do j = 1, n
    do i = 1, n
      do k = 1, n
        c(i, j) = c(i, j) + a(i, k) * b(k, j)
      end do
    end do
  end do
end subroutine

subroutine product_columns(n, c, a, b)
  integer :: n, j, k
  real(8) :: c(n, n), a(n, n), b(n, n)
  do j = 1, n
    do k = 1, n
      c(:, j) = c(:, j) + a(:, k) * b(k, j)
    end do
  end do
end subroutine

subroutine stencil_loops(n, v, u)
  integer :: n, i, j
  real(8) :: v(n, n), u(n, n)
  do j = 2, n - 1
    do i = 2, n - 1
      v(i, j) = u(i, j - 1) + u(i, j + 1) + u(i - 1, j) + u(i + 1, j)
    end do
  end do
end subroutine

subroutine stencil_sections(n, v, u)
  integer :: n
  real(8) :: v(n, n), u(n, n)
  v(2:n - 1, 2:n - 1) = u(2:n - 1, 1:n - 2) + u(2:n - 1, 3:n) + u(1:n - 2, 2:n - 1) + u(3:n, 2:n - 1)
end subroutine

program both
  real(8), allocatable :: a(:, :), b(:, :), c(:, :)
  integer :: n, i
  n = 70 + command_argument_count()
  a = reshape([(mod(i * i, 31) / 7d0, i = 1, n * n)], [n, n])
  b = transpose(a)
  c = a
  call product_loops(n, c, a, b)
  call product_columns(n, a, c, b)
  call stencil_loops(n, c, a)
  call stencil_sections(n, a, c)
  print '(z16)', iparity(transfer(a, [0_8]))
end program
