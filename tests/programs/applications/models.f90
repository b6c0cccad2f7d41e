! Whole solvers: time loops over several routines, and the intrinsics around them.
! flags: -mllvm -inline-threshold=-10000
! lifts: swap_alloc by_pointer gauss_elim potentials conj_step masked_sum spreading any_large binning tridiag
! lifts: single_fields back_subst tensor4 wave_steps eo_shift minimum_at norms
module kernels
  implicit none
  integer, parameter :: dp = kind(1d0)
  type :: grid
    integer :: nx, ny
    real(dp) :: dx
    real(dp), allocatable :: t(:, :), w(:, :)
  end type
contains
  subroutine swap_alloc(a, b, steps)
    real(dp), allocatable, intent(inout) :: a(:, :), b(:, :)
    real(dp), allocatable :: tmp(:, :)
    integer, intent(in) :: steps
    integer :: t, i, j
    do t = 1, steps
      do j = 2, size(a, 2) - 1
        do i = 2, size(a, 1) - 1
          b(i, j) = 0.25_dp * (a(i - 1, j) + a(i + 1, j) + a(i, j - 1) + a(i, j + 1))
        end do
      end do
      call move_alloc(a, tmp)
      call move_alloc(b, a)
      call move_alloc(tmp, b)
    end do
  end subroutine

  subroutine by_pointer(x, y, n, steps)
    integer, intent(in) :: n, steps
    real(dp), target, intent(inout) :: x(n, n), y(n, n)
    real(dp), pointer :: a(:, :), b(:, :), tmp(:, :)
    integer :: t, i, j
    a => x
    b => y
    do t = 1, steps
      do j = 2, n - 1
        do i = 2, n - 1
          b(i, j) = 0.25_dp * (a(i - 1, j) + a(i + 1, j) + a(i, j - 1) + a(i, j + 1))
        end do
      end do
      tmp => a
      a => b
      b => tmp
    end do
  end subroutine

  subroutine gauss_elim(a)
    real(dp), intent(inout) :: a(:, :)
    integer :: k, j, n
    n = size(a, 1)
    do k = 1, n - 1
      a(k + 1:n, k) = a(k + 1:n, k) / (a(k, k) + 50)
      do j = k + 1, n
        a(k + 1:n, j) = a(k + 1:n, j) - a(k + 1:n, k) * a(k, j)
      end do
    end do
  end subroutine

  subroutine potentials(n, x, f)
    integer, intent(in) :: n
    real(dp), intent(in) :: x(3, n)
    real(dp), intent(out) :: f(3, n)
    real(dp) :: d(3), r2
    integer :: i, j
    f = 0
    do i = 1, n
      do j = 1, n
        if (i == j) cycle
        d = x(:, j) - x(:, i)
        r2 = dot_product(d, d) + 0.01_dp
        f(:, i) = f(:, i) + d / (r2 * sqrt(r2))
      end do
    end do
  end subroutine

  subroutine conj_step(a, x, y)
    real(dp), intent(in) :: a(:, :), x(:)
    real(dp), intent(out) :: y(:)
    y = matmul(a, x) + matmul(x, a)
  end subroutine

  subroutine masked_sum(a, s)
    real(dp), intent(in) :: a(:, :)
    real(dp), intent(out) :: s(:)
    s = sum(a, dim=1, mask=a > 0.3_dp) / max(1, count(a > 0.3_dp, dim=1))
  end subroutine

  subroutine spreading(a, x)
    real(dp), intent(inout) :: a(:, :)
    real(dp), intent(in) :: x(:)
    a = a + spread(x, 1, size(a, 1)) * spread(x, 2, size(a, 2))
  end subroutine

  subroutine any_large(a, b, found)
    real(dp), intent(inout) :: a(:, :)
    real(dp), intent(in) :: b(:, :)
    integer, intent(out) :: found
    found = 0
    do while (any(abs(a - b) > 0.3_dp) .and. found < 5)
      a = 0.5_dp * (a + b)
      found = found + 1
    end do
  end subroutine

  subroutine binning(a, h)
    real(dp), intent(in) :: a(:, :)
    integer, intent(out) :: h(0:)
    integer :: i, j, k
    h = 0
    do j = 1, size(a, 2)
      do i = 1, size(a, 1)
        k = min(ubound(h, 1), max(0, nint(a(i, j) * 10)))
        h(k) = h(k) + 1
      end do
    end do
  end subroutine

  subroutine tridiag(n, m, d, r)
    integer, intent(in) :: n, m
    real(dp), intent(in) :: d(n, m)
    real(dp), intent(inout) :: r(n, m)
    real(dp) :: g(n), beta
    integer :: i, j
    do j = 1, m
      beta = d(1, j) + 4
      r(1, j) = r(1, j) / beta
      do i = 2, n
        g(i) = -1 / beta
        beta = d(i, j) + 4 + g(i)
        r(i, j) = (r(i, j) + r(i - 1, j)) / beta
      end do
      do i = n - 1, 1, -1
        r(i, j) = r(i, j) - g(i + 1) * r(i + 1, j)
      end do
    end do
  end subroutine

  subroutine single_fields(g, steps)
    type(grid), intent(inout) :: g
    integer, intent(in) :: steps
    integer :: t, i, j
    do t = 1, steps
      associate (u => g%t, w => g%w)
        do concurrent (i = 2:g%nx - 1, j = 2:g%ny - 1)
          w(i, j) = u(i, j) + (u(i + 1, j) - 2 * u(i, j) + u(i, j - 1)) / g%dx**2
        end do
      end associate
      g%t = g%w
    end do
  end subroutine

  subroutine back_subst(u, b)
    real(dp), intent(in) :: u(:, :)
    real(dp), intent(inout) :: b(:, :)
    integer :: i, j, n
    n = size(u, 1)
    do j = 1, size(b, 2)
      do i = n, 1, -1
        b(i, j) = (b(i, j) - dot_product(u(i, i + 1:n), b(i + 1:n, j))) / (u(i, i) + 50)
      end do
    end do
  end subroutine

  subroutine tensor4(n, c, a, b)
    integer, intent(in) :: n
    real(dp), intent(in) :: a(n, n, n, n), b(n, n)
    real(dp), intent(out) :: c(n, n, n, n)
    integer :: p, q, r, s
    do s = 1, n
      do r = 1, n
        do q = 1, n
          do p = 1, n
            c(p, q, r, s) = sum(a(p, :, r, s) * b(:, q))
          end do
        end do
      end do
    end do
  end subroutine

  subroutine wave_steps(u, n, steps)
    integer, intent(in) :: n, steps
    real(dp), intent(inout) :: u(n, 0:2)
    integer :: t, old, now, new
    old = 0; now = 1; new = 2
    do t = 1, steps
      u(2:n - 1, new) = 2 * u(2:n - 1, now) - u(2:n - 1, old) + 0.1_dp * (u(1:n - 2, now) + u(3:n, now))
      old = now; now = new; new = mod(new + 1, 3)
    end do
  end subroutine

  subroutine eo_shift(a, b)
    real(dp), intent(out) :: a(:, :)
    real(dp), intent(in) :: b(:, :)
    a = eoshift(b, 1, dim=1) + eoshift(b, -1, dim=2)
  end subroutine

  subroutine minimum_at(points, centres, label)
    real(dp), intent(in) :: points(:, :), centres(:, :)
    integer, intent(out) :: label(:)
    real(dp) :: d(size(centres, 2))
    integer :: i, k
    do i = 1, size(points, 2)
      do k = 1, size(centres, 2)
        d(k) = sum((points(:, i) - centres(:, k))**2)
      end do
      label(i) = minloc(d, 1)
    end do
  end subroutine

  subroutine norms(a, p)
    real(dp), intent(inout) :: a(:, :)
    integer, intent(in) :: p
    a = a**p + floor(a * 5) + dim(a, 0.5_dp)
  end subroutine
end module

program models
  use kernels
  implicit none
  real(dp), allocatable :: a(:, :), b(:, :), c(:, :)
  integer, allocatable :: h(:)
  type(grid) :: g
  integer :: n, k
  k = command_argument_count()
  n = 66 + k
  allocate (a(n, n), b(n, n), c(n, n), h(n))
  call random_init(.true., .true.)
  call random_number(a)
  call random_number(b)
  call random_number(c)
  call swap_alloc(a, b, 3 + k)
  call by_pointer(a, c, n, 3 + k)
  call show(a)
  call gauss_elim(a)
  call show(a)
  call potentials(n, a, c)
  call conj_step(a, b(:, 1), c(:, 9))
  call masked_sum(b, c(:, 10))
  call show(c)
  call spreading(a, b(:, 2))
  call any_large(a, b, k)
  call binning(a, h)
  print *, k, h
  call tridiag(n, n - 1, b, a)
  call show(a)
  g = grid(n, n, 3, a, b)
  call single_fields(g, k)
  call show(g%t)
  call back_subst(b, a)
  call show(a)
  call tensor4(n / 8, c, a, b)
  call wave_steps(c, n * n / 3, k)
  call show(c)
  call eo_shift(c, a)
  call minimum_at(a, b(:, 1:5), h)
  print *, h
  call norms(c, k)
  call show(c)
contains
  subroutine show(values)
    real(dp), intent(in) :: values(:, :)
    print '(z16)', iparity(transfer(values, [0_8]))
  end subroutine
end program
