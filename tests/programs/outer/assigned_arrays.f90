! Column physics that assigns to whole allocatable arrays. In the second call, a late column changes an array's shape.
! shares: own_arrays shared_array two_dimensions
! is interrupted: own_arrays
module physics
  implicit none
  real(8), allocatable :: work(:)
contains
  subroutine own_column(n, length, q)
    integer, intent(in) :: n, length
    real(8), intent(inout) :: q(n)
    real(8), allocatable :: d(:)
    integer :: k
    allocate (d(length))
    d = 1 / (2 + q * q)
    if (d(1) > 2) stop 3
    do k = 2, n
      d(k) = d(k) + d(k - 1) / 3
    end do
    q = d
  end subroutine

  subroutine own_arrays(n, m, lengths, a)
    integer, intent(in) :: n, m, lengths(m)
    real(8), intent(inout) :: a(n, m)
    integer :: j
    do j = 1, m
      call own_column(n, lengths(j), a(:, j))
    end do
  end subroutine

  subroutine shared_column(n, q)
    integer, intent(in) :: n
    real(8), intent(inout) :: q(n)
    work = sqrt(1 + q * q)
    q = work(n:1:-1) / 2
  end subroutine

  subroutine shared_array(n, m, a)
    integer, intent(in) :: n, m
    real(8), intent(inout) :: a(n, m)
    integer :: j
    do j = 1, m
      call shared_column(n, a(:, j))
    end do
  end subroutine

  subroutine one_block(n, q)
    integer, intent(in) :: n
    real(8), intent(inout) :: q(n, 4)
    real(4), allocatable :: d(:, :)
    allocate (d(0:n - 1, 4))
    d = real(q / 3)
    q(:, 1) = d(:, 4) + lbound(d, 1)
    q(:, 3) = d(:, 1) / (2 + d(:, 2)**2)
  end subroutine

  subroutine two_dimensions(n, m, a)
    integer, intent(in) :: n, m
    real(8), intent(inout) :: a(n, 4, m)
    integer :: j
    do j = 1, m
      call one_block(n, a(:, :, j))
    end do
  end subroutine
end module

program main
  use physics
  implicit none
  integer, volatile :: n = 30, m = 400
  integer :: i, lengths(400)
  real(8) :: a(30, 400)
  a = reshape([(mod(i * 37, 101) / 50d0, i=1, n * m)], shape(a))
  lengths = n
  !dir$ noinline
  call own_arrays(n, m, lengths, a)
  lengths(m - 5) = n + 2
  !dir$ noinline
  call own_arrays(n, m, lengths, a)
  print '(z16)', sum(a)
  allocate (work(n))
  !dir$ noinline
  call shared_array(n, m, a)
  deallocate (work)
  !dir$ noinline
  call shared_array(n, m, a)
  print '(z16)', sum(a), sum(work)
  !dir$ noinline
  call two_dimensions(n, m / 4, a)
  print '(z16)', sum(a)
end program
