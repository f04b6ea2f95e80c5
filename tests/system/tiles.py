"""Each rank puts a tile into the next rank's array and draws a ticket, through mpi4py."""

from array import array

from mpi4py import MPI

world = MPI.COMM_WORLD
matrix = array("d", [0.0] * 16)
tile = MPI.DOUBLE.Create_subarray((4, 4), (2, 2), (1, 2)).Commit()
window = MPI.Win.Create(matrix, matrix.itemsize, comm=world)
ticket = array("d", [-1.0])

window.Lock_all()
window.Rput(array("d", [1, 2, 3, 4]), (world.rank + 1) % world.size, (0, 1, tile)).Wait()
window.Fetch_and_op(array("d", [1]), ticket, 0, 0, MPI.SUM)
window.Unlock_all()
world.Barrier()

assert list(matrix[1:]) == [0, 0, 0, 0, 0, 1, 2, 0, 0, 3, 4, 0, 0, 0, 0]
assert sorted(world.allgather(ticket[0])) == list(range(world.size))
assert window.Get_attr(MPI.WIN_SIZE) == 128

try:
    window.Unlock(0)
except MPI.Exception as error:
    assert error.Get_error_class() == MPI.ERR_RMA_SYNC and "MPI_Win_unlock on rank" in str(error)
else:
    raise AssertionError("an unlock without a lock was accepted")

window.Free()
tile.Free()
