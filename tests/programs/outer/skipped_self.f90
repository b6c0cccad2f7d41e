! The inner loop skips one iteration, and its arrays might be empty. The optimiser then copies its closing test three times.
! flags: -O3
! shares: attract
subroutine separation(dimensions, one, other, apart, distance)
  implicit none
  integer :: dimensions
  real(8) :: one(dimensions), other(dimensions), apart(dimensions), distance
  apart = one - other
  distance = sqrt(sum(apart**2))
end subroutine

subroutine attract(n, dimensions, place, speed, force, potential, kinetic)
  implicit none
  integer :: n, dimensions, i, j
  real(8) :: place(dimensions, n), speed(dimensions, n), force(dimensions, n), potential, kinetic
  real(8) :: apart(dimensions), distance
  potential = 0
  kinetic = 0
  do i = 1, n
    force(:, i) = 0
    do j = 1, n
      if (i /= j) then
        call separation(dimensions, place(1, i), place(1, j), apart, distance)
        potential = potential + cos(distance)**2
        force(:, i) = force(:, i) - apart * sin(distance) / (1 + distance)
      end if
    end do
    kinetic = kinetic + sum(speed(:, i)**2)
  end do
end subroutine

program main
  implicit none
  integer, parameter :: n = 150
  real(8) :: place(3 * n), speed(3 * n), force(3 * n), potential, kinetic
  integer :: i, dimensions
  place = [(mod(i * 37, 101) / 7d0, i = 1, 3 * n)]
  speed = 1 / (1 + place)
  do dimensions = 3, 0, -1
    force = 1
    !dir$ noinline
    call attract(n + command_argument_count(), dimensions, place, speed, force, potential, kinetic)
    print '(3z17)', potential, kinetic, iparity(transfer(force, [0_8]))
  end do
end program
