! Ranks pack the edge rows of their strips into buffers, exchange them, and agree on a maximum at every step.
module messages
  use mpi
  implicit none
contains
  ! The buffer may have gaps for all that the compiler knows, so its library is asked whether it has.
  subroutine send(buffer, other, request)
    real(8) :: buffer(:)
    integer :: other, request, error

    call MPI_Isend(buffer, size(buffer), MPI_DOUBLE_PRECISION, other, 0, MPI_COMM_WORLD, request, error)
  end subroutine
end module

program strips
  use messages
  implicit none
  integer, parameter :: rows = 200, width = 1500, steps = 12
  real(8), allocatable :: old(:, :), next(:, :), sent(:), received(:)
  real(8) :: own, peak
  integer :: rank, other, requests(2), statuses(MPI_STATUS_SIZE, 2), step, x, y, error

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  other = 1 - rank
  allocate (old(0:rows + 1, width), next(0:rows + 1, width), sent(width), received(width))
  old = rank + 1
  next = old
  peak = 0
  do step = 1, steps
    call MPI_Irecv(received, width, MPI_DOUBLE_PRECISION, other, 0, MPI_COMM_WORLD, requests(1), error)
    do x = 1, width
      sent(x) = old(rows, x) + x
    end do
    call send(sent, other, requests(2))
    call MPI_Waitall(2, requests, statuses, error)
    do x = 1, width
      old(0, x) = received(x) + peak
    end do
    do x = 2, width - 1
      do y = 1, rows
        next(y, x) = (old(y - 1, x) + old(y + 1, x) + old(y, x - 1) + old(y, x + 1)) / 4 + y
      end do
    end do
    do x = 2, width - 1
      do y = 1, rows
        old(y, x) = next(y, x) / 2
      end do
    end do
    call MPI_Sendrecv(old(0, 2), rows, MPI_DOUBLE_PRECISION, other, 0, old(0, width), rows, MPI_DOUBLE_PRECISION, &
                      other, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)
    own = old(1, step + 1)
    call MPI_Allreduce(own, peak, 1, MPI_DOUBLE_PRECISION, MPI_MAX, MPI_COMM_WORLD, error)
  end do
  do y = 0, rows, 3
    if (rank == 0) print *, old(y, width - 1), old(y, y + 1), peak
  end do
  call MPI_Finalize(error)
end program
