! Column physics with work arrays in a module, local arrays, a count and calls that may set `errno`.
! lifts: _QMcolumnsPstep
! launches: _QMcolumnsPstep 8
module columns
  implicit none
  real(8), allocatable :: pivot(:), source(:)
contains
  subroutine step(heat, warm)
    real(8), intent(inout), contiguous :: heat(:, :, :)
    integer, intent(out) :: warm
    real(8) :: weights(3)
    integer :: i, j, k, levels, count
    levels = size(heat, 3)
    count = 0
    do j = 1, size(heat, 2)
      do i = 1, size(heat, 1)
        weights = [0.25d0, 0.5d0, heat(i, j, 1) / 8]
        pivot(1) = 0.25d0
        source(1) = heat(i, j, 1)
        do k = 2, levels
          pivot(k) = 1 / (4 - pivot(k - 1) * weights(1 + mod(k, 3)))
          source(k) = sqrt(abs(heat(i, j, k))) + pivot(k) * source(k - 1)
        end do
        do k = levels - 1, 1, -1
          heat(i, j, k) = source(k) + pivot(k) * heat(i, j, k + 1)
        end do
        if (heat(i, j, 1) > 0.5d0) count = count + 1
      end do
    end do
    warm = count
  end subroutine
end module

program main
  use columns
  implicit none
  real(8), allocatable :: heat(:, :, :)
  integer :: n, i, warm
  do n = 7, 37, 30
    allocate (pivot(n + 3), source(n + 3))
    pivot = -1
    source = -2
    heat = reshape([(mod(i * 37, 101) / 101d0, i = 1, n * (n + 1) * (n + 2))], [n, n + 1, n + 2])
    call step(heat, warm)
    print *, warm, sum(heat), sum(pivot), sum(source)
    deallocate (pivot, source)
  end do
end program
