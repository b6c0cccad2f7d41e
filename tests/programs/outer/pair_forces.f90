! Each pair of particles adds a force to one and takes it from the other, so the updates are made in order.
! shares: all_pairs listed_pairs close_pairs
module particles
  implicit none
  integer :: n, found
  real(8), allocatable :: place(:, :), force(:, :)
  integer, allocatable :: first(:), partner(:), pairs(:, :)
contains
  subroutine all_pairs(reach, energy)
    real(8), intent(in) :: reach
    real(8), intent(out) :: energy
    real(8) :: apart(3), push(3), square, inverse
    integer :: i, j
    energy = 0
    do i = 1, n - 1
      do j = i + 1, n
        apart = place(:, i) - place(:, j)
        apart = apart - anint(apart)
        square = sum(apart**2)
        if (square < reach) then
          inverse = 1 / (square + 0.01d0)
          push = apart * (inverse**3 - inverse**2) * inverse
          energy = energy + inverse**3
          force(:, i) = force(:, i) + push
          force(:, j) = force(:, j) - push
        end if
      end do
    end do
  end subroutine

  subroutine listed_pairs(reach)
    real(8), intent(in) :: reach
    real(8) :: apart(3), push(3), square, inverse
    integer :: i, j, k
    do i = 1, n - 1
      do k = first(i), first(i + 1) - 1
        j = partner(k)
        apart = place(:, i) - place(:, j)
        apart = apart - anint(apart)
        square = sum(apart**2)
        if (square < reach) then
          inverse = 1 / (square + 0.01d0)
          push = apart * (inverse**3 - inverse**2) * inverse
          force(:, i) = force(:, i) + push
          force(:, j) = force(:, j) - push
        end if
      end do
    end do
  end subroutine

  ! A pair that is too far apart is given the push of the one before, which may be that of an earlier particle.
  subroutine stale_pushes(reach)
    real(8), intent(in) :: reach
    real(8) :: apart(3), push(3), square
    integer :: i, j
    push = 0
    do i = 1, n - 1
      do j = i + 1, n
        apart = place(:, i) - place(:, j)
        apart = apart - anint(apart)
        square = sum(apart**2)
        if (square < reach) push = apart / (square + 0.01d0)
        if (square < 2 * reach) force(:, j) = force(:, j) - push
      end do
    end do
  end subroutine

  subroutine close_pairs(reach, room)
    real(8), intent(in) :: reach
    integer, intent(in) :: room
    real(8) :: apart(3)
    integer :: i, j, count
    count = 0
    do i = 1, n - 1
      do j = i + 1, n
        apart = place(:, i) - place(:, j)
        apart = apart - anint(apart)
        if (sum(apart**2) < reach) then
          count = count + 1
          if (count > room) stop 'the list is full'
          pairs(1, count) = i
          pairs(2, count) = j
        end if
      end do
    end do
    found = count
  end subroutine

  subroutine show()
    print '(z17)', iparity(transfer(force, [0_8]))
  end subroutine
end module

program main
  use particles
  implicit none
  real(8) :: energy
  integer :: i
  n = 500 + command_argument_count()
  allocate (place(3, n), force(3, n), first(n + 1), pairs(2, n * n))
  place = reshape([(modulo(i * i * 0.6180339887d0, 1d0), i = 1, 3 * n)], [3, n])
  force = 0
  !dir$ noinline
  call all_pairs(0.04d0, energy)
  print '(z17)', energy
  call show()
  !dir$ noinline
  call close_pairs(0.06d0, n * n)
  print '(3i8)', found, pairs(:, found / 2)
  partner = pairs(2, :found)
  first = [(1 + count(pairs(1, :found) < i), i = 1, n + 1)]
  !dir$ noinline
  call listed_pairs(0.04d0)
  call show()
  !dir$ noinline
  call stale_pushes(0.04d0)
  call show()
end program
