! In the manner of mpi.c.
program fortran
  use mpi_f08
  implicit none
  integer, asynchronous :: memory(4), one
  integer :: rank
  type(MPI_Win) :: win

  memory = 0
  one = 1
  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Win_create(memory, 16_MPI_ADDRESS_KIND, 4, MPI_INFO_NULL, MPI_COMM_WORLD, win)
  call MPI_Win_fence(0, win)
  if (rank == 0) call MPI_Put(one, 1, MPI_INTEGER, 1, 1_MPI_ADDRESS_KIND, 1, MPI_INTEGER, win) ! /* fences */
  if (command_argument_count() == 0) call MPI_Win_fence(0, win)
  if (rank == 1) memory(2) = 2 ! /* fences */
  call MPI_Win_fence(0, win)
  call MPI_Win_free(win)
  call MPI_Finalize()
end program
