/* Heat flow on a periodic 3D grid that is cut into slabs, one a rank. Each step puts the two outer faces of a slab
 * into the neighbours' ghost cells. This is plain MPI: it runs with or without Farside.
 *
 *   halo [STEPS]
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

/* A slab has DEPTH cells of its own along the last axis, between two ghost cells. */
enum { SIDE = 48, DEPTH = 6, ROW = DEPTH + 2, CELLS = SIDE * SIDE * ROW };

static int cell(int x, int y, int z) { return (((x + SIDE) % SIDE) * SIDE + (y + SIDE) % SIDE) * ROW + z; }

static void diffuse(const double* now, double* next) {
  for (int x = 0; x < SIDE; ++x) {
    for (int y = 0; y < SIDE; ++y) {
      const double* row = &now[cell(x, y, 0)];
      const double* beside[] = {&now[cell(x - 1, y, 0)], &now[cell(x + 1, y, 0)], &now[cell(x, y - 1, 0)],
                                &now[cell(x, y + 1, 0)]};
      for (int z = 1; z <= DEPTH; ++z) {
        const double around = row[z - 1] + row[z + 1] + beside[0][z] + beside[1][z] + beside[2][z] + beside[3][z];
        next[row - now + z] = 0.99 * row[z] + 0.01 * around / 6;
      }
    }
  }
}

int main(int argc, char** argv) {
  const int steps = argc > 1 ? atoi(argv[1]) : 2000;
  int rank = 0;
  int ranks = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const int below = (rank + ranks - 1) % ranks;
  const int above = (rank + 1) % ranks;

  /* The window holds two grids, which take turns as this step's and the next. */
  double* grids = NULL;
  MPI_Win window;
  MPI_Win_allocate(sizeof(double) * 2 * CELLS, sizeof(double), MPI_INFO_NULL, MPI_COMM_WORLD, &grids, &window);
  for (int i = 0; i < 2 * CELLS; ++i) grids[i] = 0;
  if (rank == 0) grids[cell(0, 0, DEPTH)] = 1e6;

  MPI_Datatype face;
  MPI_Type_vector(SIDE * SIDE, 1, ROW, MPI_DOUBLE, &face);
  MPI_Type_commit(&face);

  double exchanging = 0;
  const double start = MPI_Wtime();
  for (int step = 0; step < steps; ++step) {
    const int now = step % 2 * CELLS;
    MPI_Win_fence(MPI_MODE_NOPRECEDE, window);
    exchanging -= MPI_Wtime();
    MPI_Put(&grids[now + 1], 1, face, below, now + DEPTH + 1, 1, face, window);
    MPI_Put(&grids[now + DEPTH], 1, face, above, now, 1, face, window);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
    exchanging += MPI_Wtime();
    diffuse(&grids[now], &grids[CELLS - now]);
  }
  const double total = MPI_Wtime() - start;

  /* This heat has crossed from the first slab, so it shows that the halos arrived. */
  double crossed = grids[steps % 2 * CELLS + cell(0, 0, 1)];
  MPI_Bcast(&crossed, 1, MPI_DOUBLE, 1 % ranks, MPI_COMM_WORLD);
  if (rank == 0) printf("halo exchange %.3f s, whole run %.3f s, heat %.6f\n", exchanging, total, crossed);

  MPI_Type_free(&face);
  MPI_Win_free(&window);
  return MPI_Finalize();
}
