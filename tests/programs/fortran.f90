! Rank 1 is late for a reduction, through the mpi_f08 binding.
module work
    implicit none
contains
    subroutine refine(seconds)
        use mpi_f08
        double precision, intent(in) :: seconds
        double precision :: until
        until = MPI_Wtime() + seconds
        do while (MPI_Wtime() < until)
        end do
    end subroutine
end module

program fortran
    use mpi_f08
    use work
    implicit none
    integer :: rank, step, total
    call MPI_Init()
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    do step = 1, 150
        call refine(0.005d0 + 0.005d0 * rank)
        call MPI_Allreduce(rank, total, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD)
    end do
    call MPI_Finalize()
end program
