! Fortran as models and libraries write it.
! flags: -mllvm -inline-threshold=-10000
! lifts: shallow_water multiply intrinsic_product row_sums shifted automatic elementwise particles_step
! lifts: old_style converge spectral locate outer columns pointers
module state
  implicit none
  integer, parameter :: dp = kind(1d0)
  integer :: nx, ny
  real(dp) :: dt = 0.01_dp
  real(dp), allocatable :: h(:, :), u(:, :), v(:, :)
  type :: particle
    real(dp) :: x(3), v(3)
    integer :: kind
  end type
  type :: mesh
    integer :: n
    real(dp), pointer :: old(:, :), new(:, :)
  end type
contains
  subroutine shallow_water(steps)
    integer, intent(in) :: steps
    integer :: i, j, t
    do t = 1, steps
      do j = 1, ny
        do i = 1, nx
          u(i, j) = u(i, j) - dt * (h(i + 1, j) - h(i, j))
          v(i, j) = v(i, j) - dt * (h(i, j + 1) - h(i, j))
        end do
      end do
      u(0, :) = u(nx, :)
      v(:, 0) = v(:, ny)
      h(1:nx, 1:ny) = h(1:nx, 1:ny) - dt * (u(1:nx, 1:ny) - u(0:nx - 1, 1:ny) + v(1:nx, 1:ny) - v(1:nx, 0:ny - 1))
    end do
  end subroutine

  subroutine multiply(c, a, b)
    real(dp), intent(out) :: c(:, :)
    real(dp), intent(in) :: a(:, :), b(:, :)
    integer :: i, j
    do j = 1, size(c, 2)
      do i = 1, size(c, 1)
        c(i, j) = dot_product(a(i, :), b(:, j))
      end do
    end do
  end subroutine

  subroutine intrinsic_product(c, a, b)
    real(dp), intent(inout) :: c(:, :)
    real(dp), intent(in) :: a(:, :), b(:, :)
    c = matmul(a, b)
  end subroutine

  subroutine row_sums(s, a)
    real(dp), intent(out) :: s(:)
    real(dp), intent(in) :: a(:, :)
    s = sum(a, dim=2) + maxval(abs(a), dim=1)
  end subroutine

  subroutine shifted(a)
    real(dp), intent(inout), contiguous :: a(:, :)
    a = (cshift(a, 1, 1) + cshift(a, -1, 2)) / 2
  end subroutine

  subroutine automatic(n, a)
    integer, intent(in) :: n
    real(dp), intent(inout) :: a(n, n)
    real(dp) :: column(n)
    integer :: i, j
    do j = 1, n
      column = a(:, j)**2
      do i = 2, n
        a(i, j) = column(i) - column(i - 1)
      end do
    end do
  end subroutine

  elemental real(dp) function limited(a, b)
    real(dp), intent(in) :: a, b
    limited = merge(sign(min(abs(a), abs(b)), a), 0.0_dp, a * b > 0)
  end function

  subroutine elementwise(a, b)
    real(dp), allocatable, intent(inout) :: a(:, :)
    real(dp), intent(in) :: b(:, :)
    a = limited(a, b)
    where (a > 0.5_dp)
      a = sqrt(a)
    elsewhere
      a = a + b
    end where
  end subroutine

  subroutine particles_step(p)
    type(particle), intent(inout) :: p(:)
    integer :: i
    do i = 1, size(p)
      select case (p(i)%kind)
      case (0)
        cycle
      case (1)
        p(i)%v = -p(i)%v
      end select
      p(i)%x = p(i)%x + dt * p(i)%v
    end do
  end subroutine

  subroutine converge(a, b, n, sweeps)
    integer, intent(in) :: n
    real(dp), intent(inout) :: a(0:n - 1, 0:n - 1), b(0:n - 1, 0:n - 1)
    integer, intent(out) :: sweeps
    integer :: i, j
    do sweeps = 1, 4
      forall (i = 1:n - 2, j = 1:n - 2) b(i, j) = (a(i - 1, j) + a(i + 1, j) + a(i, j - 1) + a(i, j + 1)) / 4
      if (maxval(abs(a - b)) < 1d-6) exit
      a = b
    end do
  end subroutine

  subroutine spectral(z, w)
    complex(dp), intent(inout) :: z(:)
    complex(dp), intent(in) :: w
    z = conjg(z) * w + z / w
  end subroutine

  subroutine locate(a, at, many)
    real(dp), intent(in) :: a(:, :)
    integer, intent(out) :: at(2), many
    at = maxloc(a)
    many = count(a > 0.5_dp)
  end subroutine

  subroutine outer(a, x, order)
    real(dp), intent(inout) :: a(:, :)
    real(dp), intent(in) :: x(:)
    integer, intent(in) :: order(:)
    integer :: j
    do concurrent (j = 1:size(a, 2))
      a(:, j) = a(:, j) + x(order) * x(j)
    end do
  end subroutine

  subroutine columns(a, b)
    real(dp), intent(inout) :: a(:, :)
    real(dp), intent(in) :: b(:, :)
    integer :: j
    a = a + transpose(b)
    do j = 1, size(a, 2)
      a(:, j) = a(:, j) / sqrt(sum(a(:, j)**2))
    end do
  end subroutine

  subroutine pointers(m)
    type(mesh), intent(inout) :: m
    integer :: i, j
    do j = 2, m%n - 1
      do i = 2, m%n - 1
        m%new(i, j) = m%old(i - 1, j) + m%old(i, j + 1)
      end do
    end do
  end subroutine
end module

subroutine old_style(m, n, alpha, x, incx, a, lda)
  double precision alpha, x(*), a(lda, *), temp
  jx = 1
  do j = 1, n
    if (x(jx) /= 0) then
      temp = alpha * x(jx)
      do i = 1, m
        a(i, j) = a(i, j) + x(i) * temp
      end do
    end if
    jx = jx + incx
  end do
end subroutine

program solvers
  use state
  implicit none
  real(dp), allocatable, target :: a(:, :), b(:, :), c(:, :)
  type(particle), allocatable :: p(:)
  complex(dp), allocatable :: z(:)
  type(mesh) :: m
  integer :: n, i, at(2)
  n = 66 + command_argument_count()
  nx = n - 2
  ny = n - 2
  allocate (h(0:n - 1, 0:n - 1), u(0:n - 1, 0:n - 1), v(0:n - 1, 0:n - 1), a(n, n), b(n, n), c(n, n), p(n * n), z(n * n))
  call random_init(.true., .true.)
  call random_number(a)
  call random_number(b)
  call random_number(h)
  call random_number(u)
  call random_number(v)
  call shallow_water(3)
  call show(h)
  call multiply(c, a, b)
  call show(c)
  call intrinsic_product(c, b, a)
  call row_sums(c(:, 3), a)
  call show(c)
  call shifted(a)
  call automatic(n, a)
  call show(a)
  call elementwise(a, b)
  call show(a)
  do i = 1, n * n
    p(i) = particle([1, 2, i], [i, 3, 1], mod(i, 3))
    z(i) = cmplx(i, 7 - i, dp)
  end do
  call particles_step(p)
  call spectral(z, (0.3_dp, 0.7_dp))
  print *, sum(p%x(1)), sum(z)
  call old_style(n - 3, n, 1.5_dp, b, 2, a, n)
  call converge(a, b, n, i)
  call locate(a, at, i)
  print *, at, i
  call outer(a, b(:, 2), [(1 + mod(i * i, n), i = 1, n)])
  call columns(a, b)
  m = mesh(n, a, c)
  call pointers(m)
  call show(c)
contains
  subroutine show(values)
    real(dp), intent(in) :: values(:, :)
    print '(z16)', iparity(transfer(values, [0_8]))
  end subroutine
end program
