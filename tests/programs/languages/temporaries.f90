! Array expressions for which flang makes a temporary: assignments to allocatable arrays, and extremes of expressions.
! The destination may be apart from the operands, one of them, shifted against one, or of another shape.
! flags: -mllvm -inline-threshold=-10000
! lifts: relax add_to shifted extremes
module kernels
  implicit none
contains
  subroutine relax(u, next, changes)
    real(8), intent(inout) :: u(0:, 0:)
    real(8), allocatable, intent(inout) :: next(:, :)
    real(8), intent(out) :: changes(:)
    integer :: m, n, sweep
    m = size(u, 1) - 2
    n = size(u, 2) - 2
    do sweep = 1, size(changes)
      next = (u(0:m - 1, 1:n) + u(2:m + 1, 1:n) + u(1:m, 0:n - 1) + u(1:m, 2:n + 1)) / 4
      changes(sweep) = maxval(abs(next - u(1:m, 1:n)))
      u(1:m, 1:n) = next
    end do
  end subroutine

  subroutine add_to(total, term, times)
    real(8), allocatable, intent(inout) :: total(:, :)
    real(8), intent(in) :: term(:, :)
    integer, intent(in) :: times
    integer :: k
    do k = 1, times
      total = total / 2 + term * k
    end do
  end subroutine

  subroutine shifted(field, other, times)
    real(8), allocatable, target, intent(inout) :: field(:)
    real(8), pointer, intent(in) :: other(:)
    integer, intent(in) :: times
    integer :: k
    do k = 1, times
      field = other / 3 + k
    end do
  end subroutine

  subroutine extremes(a, b, found)
    real(8), allocatable, intent(in) :: a(:, :, :), b(:, :, :)
    real(8), intent(out) :: found(:, :)
    integer :: k
    do k = 1, size(found, 2)
      found(1, k) = maxval(abs(a - b * k))
      found(2, k) = minval(a * b + k)
    end do
  end subroutine
end module

program temporaries
  use kernels
  use ieee_arithmetic
  implicit none
  real(8), allocatable :: u(:, :), next(:, :), a(:, :, :), b(:, :, :)
  real(8), allocatable, target :: field(:), apart(:)
  real(8), pointer :: other(:)
  real(8) :: changes(4), found(2, 3)
  integer :: i, m

  ! The first sweep of each call finds `next` unallocated, or of the last call's shape.
  do m = 2, 150, 37
    u = reshape([(mod(i * 37, 101) / 7d0, i = 1, m * 41)], [m, 41])
    call relax(u, next, changes)
    call show([changes, sum(u), sum(next)])
    call relax(u(m:1:-1, :), next, changes)
    call show([changes, sum(u), sum(next)])
    call add_to(next, u(2:m - 1, 2:40), 3)
    call show([sum(next)])
  end do

  field = [(mod(i * 53, 97) / 3d0, i = 1, 5000)]
  apart = field
  other => apart
  call shifted(field, other, 2)
  other => field
  call shifted(field, other, 2)
  call show(field(::500))
  other => field(5000:1:-1)
  call shifted(field, other, 3)
  call show(field(::500))

  a = reshape([(mod(i * 37, 101) / 7d0, i = 1, 7000)], [35, 20, 10])
  b = a * a
  call extremes(a, b, found)
  call show([found])
  a(1, 1, 1) = ieee_value(1d0, ieee_quiet_nan)
  call extremes(a, b, found)
  call show([found])
  a = a(:, :0, :)
  b = b(:, :0, :)
  call extremes(a, b, found)
  call show([found])
contains
  subroutine show(values)
    real(8), intent(in) :: values(:)
    print '(4z17)', values
  end subroutine
end program
