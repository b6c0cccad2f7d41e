module random
  implicit none
contains
  subroutine draw(seed, number)
    integer(8), intent(inout) :: seed
    real(8), intent(out) :: number
    seed = mod(48271_8 * seed, 2147483647_8)
    number = real(seed, 8) / 2147483647
  end subroutine
end module
