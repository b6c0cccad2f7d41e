subroutine fill(n, seed, numbers)
  use random
  implicit none
  integer, intent(in) :: n
  integer(8), intent(inout) :: seed
  real(8), intent(out) :: numbers(n)
  integer :: i
  do i = 1, n
    call draw(seed, numbers(i))
  end do
end subroutine

program sample
  implicit none
  real(8), allocatable :: numbers(:)
  integer(8) :: seed
  allocate(numbers(20000))
  seed = 7
  call fill(size(numbers), seed, numbers)
  print *, seed, sum(numbers)
end program
