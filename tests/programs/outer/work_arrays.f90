! A callee reaches a work array through a descriptor, and the loop reaches it directly.
! shares: automatic assigned allocated_with_status special_functions
! is interrupted: allocated_with_status
module work_arrays
  implicit none
contains
  subroutine smooth(x, y)
    real(8), intent(in) :: x(:)
    real(8), intent(out) :: y(:)
    integer :: k
    y(1) = x(1)
    do k = 2, size(x)
      if (x(k) < 0) stop 'negative'
      y(k) = y(k - 1) / 3 + sqrt(x(k))
    end do
  end subroutine

  subroutine automatic(n, a, b)
    integer :: n, i
    real(8) :: a(n, n), b(n, n), work(n)
    do i = 1, n
      !dir$ noinline
      call smooth(a(:, i), work)
      b(1, i) = dot_product(work, a(:, i))
    end do
    b(2, 1) = work(2)
  end subroutine

  ! The first iteration allocates the array.
  subroutine assigned(n, a, b)
    integer :: n, i
    real(8) :: a(n, n), b(n, n)
    real(8), allocatable :: work(:)
    do i = 1, n
      work = 2 * a(:, i)
      !dir$ noinline
      call smooth(work, b(:, i))
    end do
  end subroutine

  subroutine with_own_work(x, y, is_repeated)
    real(8), intent(in) :: x(:)
    real(8), intent(out) :: y(:)
    logical, intent(in) :: is_repeated
    real(8), allocatable :: work(:, :), empty(:)
    integer :: status
    allocate (work(-1:0, 3:size(x) + 2), empty(5:size(x) - 1000), stat=status)
    if (is_repeated) allocate (work(2, 2), stat=status)
    call smooth(x, work(0, :))
    y = work(0, :) + status + lbound(work, 2) + 10 * lbound(empty, 1) + size(empty)
    deallocate (work, empty, stat=status)
  end subroutine

  subroutine allocated_with_status(n, a, b, failing)
    integer :: n, failing, i
    real(8) :: a(n, n), b(n, n)
    do i = 1, n
      !dir$ noinline
      call with_own_work(a(:, i), b(:, i), a(1, i) == a(1, failing))
    end do
  end subroutine

  subroutine special_functions(n, a, b)
    integer :: n, i
    real(8) :: a(n, n), b(n, n), work(n)
    do i = 1, n
      !dir$ noinline
      call smooth(a(:, i), work)
      b(:, i) = spacing(work) + fraction(work) + exponent(work) + scale(work, 2) + log_gamma(work) + bessel_j0(work)
    end do
  end subroutine

  subroutine show(b)
    real(8) :: b(:, :)
    print '(z17)', iparity(transfer(b, [0_8]))
  end subroutine
end module

program main
  use work_arrays
  implicit none
  real(8), allocatable :: a(:, :), b(:, :)
  integer :: i, n
  n = 120 + command_argument_count()
  a = reshape([(1 + mod(i * 7, 1009) / 7d0, i = 1, n * n)], [n, n])
  b = a
  !dir$ noinline
  call automatic(n, a, b)
  call show(b)
  !dir$ noinline
  call assigned(n, a, b)
  call show(b)
  !dir$ noinline
  call allocated_with_status(n, a, b, n - 20)
  call show(b)
  !dir$ noinline
  call special_functions(n, a, b)
  call show(b)
end program
