! Every kind of Fortran array, array syntax, and the intrinsics that reduce.
! flags: -mllvm -inline-threshold=-10000
! lifts: lower_bounds assumed_shape masked concurrent_fill derived extremes
module kernels
  implicit none
  type :: field
    real(8), allocatable :: values(:, :)
  end type
contains
  subroutine lower_bounds(n, a)
    integer, intent(in) :: n
    real(8), intent(inout) :: a(-1:n - 2, 0:n - 1)
    integer :: i, j
    do j = 0, n - 1
      do i = -1, n - 2
        a(i, j) = a(i, j) + i * j
      end do
    end do
  end subroutine

  subroutine assumed_shape(a, b)
    real(8), intent(inout) :: a(:, :)
    real(8), intent(in) :: b(:, :)
    a = 0.5d0 * a + b
  end subroutine

  subroutine masked(a)
    real(8), intent(inout) :: a(:, :)
    where (a > 100) a = 100 / a
  end subroutine

  subroutine concurrent_fill(n, a)
    integer, intent(in) :: n
    real(8), intent(inout) :: a(n, n)
    integer :: i, j
    do concurrent (j = 1:n, i = 1:n)
      a(i, j) = a(i, j) - 1d0 / (i + j)
    end do
  end subroutine

  subroutine derived(f, n)
    type(field), intent(inout) :: f
    integer, intent(in) :: n
    f%values(2:n, :) = f%values(2:n, :) - f%values(1:n - 1, :)
  end subroutine

  subroutine extremes(a, top, total)
    real(8), intent(in) :: a(:, :)
    real(8), intent(out) :: top
    integer, intent(out) :: total
    top = maxval(a)
    total = sum(int(a))
  end subroutine
end module

program arrays
  use kernels
  implicit none
  type(field) :: f
  real(8), allocatable :: b(:, :)
  real(8) :: top
  integer :: n, total
  n = 67 + command_argument_count()
  allocate (f%values(n, n), b(n, n))
  f%values = 0.125d0
  b = 3
  call lower_bounds(n, f%values)
  call assumed_shape(f%values, b)
  call assumed_shape(b(1:n:2, n:1:-1), f%values(1:(n + 1) / 2, :))
  call masked(b)
  call concurrent_fill(n, b)
  call derived(f, n)
  call extremes(b, top, total)
  print *, top, total
  print '(z16)', iparity(transfer(b, [0_8])), iparity(transfer(f%values, [0_8]))
end program
