subroutine shift(n, u) bind(c)
  integer, value :: n
  real(8) :: u(n)
  u = u + 0.1d0
end subroutine
