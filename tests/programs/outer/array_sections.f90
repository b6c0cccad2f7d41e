! Sections go to routines by descriptor, or packed into a temporary array. The rare stop keeps the loops from the scheduler.
! shares: by_descriptor by_pointer rows_in rows_out planes_in_and_out unknown_gaps norms
! is refused: into_next_row
module sections
  implicit none
  real(8), pointer :: remembered(:)
contains
  subroutine shaped(x, y)
    real(8), intent(in) :: x(:)
    real(8), intent(out) :: y(:)
    integer :: k
    y(1) = x(1)
    do k = 2, size(x)
      if (x(k) < 0) stop 'negative'
      y(k) = y(k - 1) / 3 + sqrt(x(k))
    end do
  end subroutine

  subroutine packed(length, x, y)
    integer, intent(in) :: length
    real(8), intent(in) :: x(length)
    real(8), intent(inout) :: y(length)
    integer :: k
    do k = 2, length
      if (x(k) < 0) stop 'negative'
      y(k) = y(k) + y(k - 1) / 3 + sqrt(x(k))
    end do
  end subroutine

  subroutine by_descriptor(a, b)
    real(8) :: a(:, :), b(:, :)
    integer :: i
    do i = 1, size(a, 2)
      !dir$ noinline
      call shaped(a(:, i), b(size(b, 1):1:-1, i))
    end do
  end subroutine

  subroutine by_pointer(a, b)
    real(8), target :: a(:, :), b(:, :)
    real(8), pointer :: column(:)
    integer :: i
    do i = 1, size(a, 2)
      column => a(:, i)
      !dir$ noinline
      call shaped(column, b(:, i))
    end do
  end subroutine

  ! The pointer outlives the iteration that sets it, and the loop.
  subroutine by_older_pointer(a, b)
    real(8), target :: a(:, :), b(:, :)
    real(8), pointer :: column(:)
    integer :: i
    do i = 1, size(a, 2)
      if (mod(i, 7) == 1) column => a(:, i)
      !dir$ noinline
      call shaped(column, b(:, i))
    end do
    remembered => column
  end subroutine

  subroutine rows_in(n, a, b)
    integer :: n, i
    real(8) :: a(n, n), b(n, n)
    do i = 1, n
      !dir$ noinline
      call packed(n, a(i, :), b(:, i))
    end do
  end subroutine

  subroutine rows_out(n, a, b)
    integer :: n, i
    real(8) :: a(n, n), b(n, n)
    do i = 1, n
      !dir$ noinline
      call packed(n, a(:, i), b(i, :))
    end do
  end subroutine

  subroutine planes_in_and_out(n, a, b)
    integer :: n, i
    real(8) :: a(n, n), b(n, 4, n / 4)
    do i = 1, n
      !dir$ noinline
      call packed(3 * (n / 4), a(:, i), b(i, 2:4, :))
    end do
  end subroutine

  subroutine unknown_gaps(a, b)
    real(8) :: a(:, :), b(:, :)
    integer :: i
    do i = 1, size(a, 2)
      !dir$ noinline
      call packed(size(a, 1), a(:, i), b(:, i))
    end do
  end subroutine

  subroutine into_next_row(n, b, gap)
    integer :: n, gap, i
    real(8) :: b(n, n)
    do i = 1, n - gap
      !dir$ noinline
      call packed(n, b(i, :), b(i + gap, :))
    end do
  end subroutine

  subroutine norms(n, a, b)
    integer :: n, i
    real(8) :: a(n, n), b(n, n), line(n)
    do i = 1, n
      !dir$ noinline
      call shaped(a(:, i), line)
      line(1) = 0
      b(1, i) = norm2(line - 2) + norm2(real(line(::3), 4)) + norm2(a(i, 1:mod(i, 3)))
    end do
  end subroutine

  subroutine show(b)
    real(8) :: b(:, :)
    print '(z17)', iparity(transfer(b, [0_8]))
  end subroutine
end module

program main
  use sections
  implicit none
  real(8), allocatable, target :: a(:, :), b(:, :)
  integer :: i, n
  n = 120 + command_argument_count()
  a = reshape([(1 + mod(i * 7, 1009) / 7d0, i = 1, n * n)], [n, n])
  b = a
  !dir$ noinline
  call by_descriptor(a, b)
  call show(b)
  !dir$ noinline
  call by_pointer(a, b)
  call show(b)
  !dir$ noinline
  call by_older_pointer(a, b)
  call show(b)
  print '(z17)', remembered(2)
  !dir$ noinline
  call rows_in(n, a, b)
  call show(b)
  !dir$ noinline
  call rows_out(n, a, b)
  call show(b)
  !dir$ noinline
  call planes_in_and_out(n, a, b)
  call show(b)
  !dir$ noinline
  call unknown_gaps(a, b)
  !dir$ noinline
  call unknown_gaps(a(::2, :), b(2::2, :))
  call show(b)
  !dir$ noinline
  call into_next_row(n, b, n - 119)
  call show(b)
  !dir$ noinline
  call norms(n, a, b)
  call show(b)
end program
