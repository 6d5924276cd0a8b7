! Two ranks exchange 4 MiB, through mpif.h or, with -DF08, through the mpi_f08 module.
program exchange
#ifdef F08
    use mpi_f08
    implicit none
#else
    implicit none
    include 'mpif.h'
#endif
    integer, parameter :: length = 2**20
    integer, save :: sent(length), received(length)
    integer :: rank, error

    call MPI_Init(error)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
    sent = rank
    call MPI_Sendrecv(sent, length, MPI_INTEGER, 1 - rank, 0, received, length, MPI_INTEGER, 1 - rank, 0, &
                      MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)
    if (any(received /= 1 - rank)) error stop 'wrong data'
    call MPI_Finalize(error)
end program
