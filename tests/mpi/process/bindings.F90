! Windows, attributes and mixed requests from one of the three Fortran bindings, chosen by BINDING.
#if BINDING == 2008
#define HANDLE(name) type(name)
#else
#define HANDLE(name) integer
#endif

module deletions
#if BINDING == 2008
  use mpi_f08
#elif BINDING == 90
  use mpi
#endif
  implicit none
#if BINDING == 77
  include 'mpif.h'
#endif
  integer(MPI_ADDRESS_KIND) :: deleted = 0
contains
  subroutine on_delete(win, key, value, state, ierr)
    HANDLE(MPI_Win) :: win
    integer :: key, ierr
    integer(MPI_ADDRESS_KIND) :: value, state
    deleted = value
    ierr = MPI_SUCCESS
  end subroutine
end module

program bindings
  use deletions
  implicit none
  integer, parameter :: cells = 60
  integer(MPI_ADDRESS_KIND), parameter :: zero = 0, bytes = 4*cells, answer = 42
  HANDLE(MPI_Win) :: win
  HANDLE(MPI_Datatype) :: odd
  HANDLE(MPI_Request) :: requests(4)
#if BINDING == 2008
  type(MPI_Status) :: statuses(4)
#else
  integer :: statuses(MPI_STATUS_SIZE, 4)
#endif
  integer, volatile :: exposed(cells), fetched(cells), received(cells)
  integer(MPI_ADDRESS_KIND) :: address
  integer :: rank, ranks, left, right, key, count, ierr

  call MPI_Init(ierr)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierr)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, ierr)
  left = modulo(rank - 1, ranks)
  right = modulo(rank + 1, ranks)
  exposed = rank + 1
  received = 0

  call MPI_Win_create(exposed, bytes, 4, MPI_INFO_NULL, MPI_COMM_WORLD, win, ierr)
  call MPI_Get_address(exposed, address, ierr)
  if (attribute(MPI_WIN_BASE) /= address) error stop 'base'
  if (attribute(MPI_WIN_SIZE) /= bytes) error stop 'size'
  if (attribute(MPI_WIN_DISP_UNIT) /= 4) error stop 'unit'
  if (attribute(MPI_WIN_CREATE_FLAVOR) /= MPI_WIN_FLAVOR_CREATE) error stop 'flavour'
  if (attribute(MPI_WIN_MODEL) /= MPI_WIN_UNIFIED) error stop 'model'
  call MPI_Win_create_keyval(MPI_WIN_NULL_COPY_FN, on_delete, key, zero, ierr)
  call MPI_Win_set_attr(win, key, answer, ierr)
  if (attribute(key) /= answer) error stop 'own attribute'

  call MPI_Type_vector(cells/2, 1, 2, MPI_INTEGER, odd, ierr)
  call MPI_Type_commit(odd, ierr)
  call MPI_Win_lock_all(0, win, ierr)
  call MPI_Rget(fetched, cells, MPI_INTEGER, right, zero, cells, MPI_INTEGER, win, requests(1), ierr)
  call MPI_Irecv(received, 1, odd, left, 0, MPI_COMM_WORLD, requests(2), ierr)
  requests(3) = MPI_REQUEST_NULL
  call MPI_Isend(exposed, cells/2, MPI_INTEGER, right, 0, MPI_COMM_WORLD, requests(4), ierr)
  call MPI_Waitall(4, requests, statuses, ierr)
  call MPI_Win_unlock_all(win, ierr)
#if BINDING == 2008
  call MPI_Get_count(statuses(2), odd, count, ierr)
#else
  call MPI_Get_count(statuses(:, 2), odd, count, ierr)
#endif
  if (requests(1) /= MPI_REQUEST_NULL .or. requests(2) /= MPI_REQUEST_NULL .or. count /= 1) error stop 'requests'
  if (any(fetched /= right + 1)) error stop 'get'
  if (any(received(1::2) /= left + 1) .or. any(received(2::2) /= 0)) error stop 'receive'

  call MPI_Type_free(odd, ierr)
  call MPI_Win_free(win, ierr)
  if (win /= MPI_WIN_NULL .or. deleted /= answer) error stop 'free'
  call MPI_Win_free_keyval(key, ierr)
  call MPI_Finalize(ierr)

contains

  function attribute(which) result(value)
    integer(MPI_ADDRESS_KIND) :: value
    integer, intent(in) :: which
    logical :: found
    call MPI_Win_get_attr(win, which, value, found, ierr)
    if (.not. found) error stop 'missing attribute'
  end function

end program
