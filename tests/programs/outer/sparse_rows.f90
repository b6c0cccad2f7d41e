! The results lie right behind the entries, and there are too many rows to look at one by one. So the test must know that
! no row reaches past the last start in the table.
! shares: relax
subroutine relax(rows, first, entries, results)
  implicit none
  integer :: rows, first(rows + 1), row, k
  real(8) :: entries(*), results(rows), total
  do row = 1, rows
    total = 1
    do k = first(row), first(row + 1) - 1
      total = total / 3 + sqrt(entries(k))
    end do
    if (total > 1d9) stop 'too large'
    results(row) = total
  end do
end subroutine

program main
  implicit none
  integer, parameter :: rows = 200000
  integer, save :: first(rows + 1)
  real(8), save :: store(4 * rows)
  integer :: i
  first(1) = 1
  do i = 1, rows
    first(i + 1) = first(i) + mod(i, 5)
  end do
  do i = 1, size(store)
    store(i) = 1 + mod(i * 7, 13) / 7d0
  end do
  !dir$ noinline
  call relax(rows + command_argument_count(), first, store, store(first(rows + 1)))
  print '(z17)', iparity(transfer(store, [0_8]))
end program
