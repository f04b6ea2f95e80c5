/* Conjugate gradients for a screened Poisson equation on a 3D grid that is cut into slabs. Each product with the
 * matrix exchanges the slabs' faces, in a neighbourhood collective, while it works on the inner planes. This is plain
 * MPI: it runs with or without Farside.
 *
 *   cg [SIDE]
 */
#include <string.h>

#include "overlap.h"

enum { DEPTH = 8, ITERATIONS = 16 };
static const double diagonal = 8;

static MPI_Comm line;
static int side;
static size_t plane, cells; /* A plane has a border of zeros. */
static double *source, *solution, *residual, *direction, *product;
static double* faces; /* the planes next to this slab: below, then above */
static double partial_sum, step_length, turn, first_norm, last_norm;

static void multiply_plane(int z) {
  const double* at = direction + z * plane;
  const double* below = z > 0 ? at - plane : faces;
  const double* above = z + 1 < DEPTH ? at + plane : faces + plane;
  const size_t pitch = side + 2;
  double sum = 0;
  for (size_t y = 1; y <= (size_t)side; ++y) {
    for (size_t i = y * pitch + 1; i <= y * pitch + side; ++i) {
      const double value =
          diagonal * at[i] - (at[i - 1] + at[i + 1] + at[i - pitch] + at[i + pitch] + below[i] + above[i]);
      product[z * plane + i] = value;
      sum += value * at[i];
    }
  }
  partial_sum += sum;
}

static void multiply(int outer) {
  for (int z = 0; z < DEPTH; ++z) {
    if ((z == 0 || z == DEPTH - 1) == outer) multiply_plane(z);
  }
}

static void descend(int unused) {
  (void)unused;
  double sum = 0;
  for (size_t i = 0; i < cells; ++i) {
    solution[i] += step_length * direction[i];
    residual[i] -= step_length * product[i];
    sum += residual[i] * residual[i];
  }
  partial_sum += sum;
}

static void change_direction(int unused) {
  (void)unused;
  for (size_t i = 0; i < cells; ++i) direction[i] = residual[i] + turn * direction[i];
}

static void restart(int unused) {
  (void)unused;
  memset(solution, 0, cells * sizeof(double));
  memcpy(residual, source, cells * sizeof(double));
  memcpy(direction, source, cells * sizeof(double));
  for (size_t i = 0; i < cells; ++i) partial_sum += source[i] * source[i];
}

static double total(void) {
  double sum = 0;
  MPI_Allreduce(&partial_sum, &sum, 1, MPI_DOUBLE, MPI_SUM, line);
  partial_sum = 0;
  return sum;
}

static void solve(int overlapped) {
  static Kernel start = {restart, 0}, inner = {multiply, 0}, outer = {multiply, 0}, descent = {descend, 0},
                change = {change_direction, 0};
  const int counts[] = {(int)plane, (int)plane};
  const int leaving[] = {0, (int)((DEPTH - 1) * plane)}, arriving[] = {0, (int)plane};
  launch(&start, 0);
  first_norm = last_norm = total();
  for (int iteration = 0; iteration < ITERATIONS; ++iteration) {
    MPI_Request request = MPI_REQUEST_NULL;
    if (overlapped) {
      MPI_Ineighbor_alltoallv(direction, counts, leaving, MPI_DOUBLE, faces, counts, arriving, MPI_DOUBLE, line,
                              &request);
    } else {
      MPI_Neighbor_alltoallv(direction, counts, leaving, MPI_DOUBLE, faces, counts, arriving, MPI_DOUBLE, line);
    }
    launch(&inner, 0);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    launch(&outer, 1);
    step_length = last_norm / total();
    launch(&descent, 0);
    const double norm = total();
    turn = norm / last_norm;
    last_norm = norm;
    launch(&change, 0);
  }
}

/* The matrix's condition number is under 7, so each iteration must cut the squared residual about fivefold. */
static int has_converged(void) { return last_norm < 1e-9 * first_norm; }

int main(int argc, char** argv) {
  int rank = 0, ranks = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  side = argc > 1 ? atoi(argv[1]) : 256;
  if (side < 1 || side > 4096) {
    if (rank == 0) fputs("the side must be from 1 to 4096\n", stderr);
    MPI_Finalize();
    return 2;
  }
  const int periodic = 0;
  MPI_Cart_create(MPI_COMM_WORLD, 1, &ranks, &periodic, 0, &line);
  plane = (size_t)(side + 2) * (side + 2);
  cells = DEPTH * plane;
  source = calloc(5 * cells + 2 * plane, sizeof(double));
  if (source == NULL) MPI_Abort(MPI_COMM_WORLD, 1);
  solution = source + cells;
  residual = solution + cells;
  direction = residual + cells;
  product = direction + cells;
  faces = product + cells;

  for (size_t i = 0; i < cells; ++i) {
    const size_t x = i % (side + 2), y = i % plane / (side + 2);
    if (x >= 1 && x <= (size_t)side && y >= 1 && y <= (size_t)side) source[i] = (double)((i * 31 + rank) % 17);
  }
  const int right = compare_overlap(solve, has_converged);
  free(source);
  MPI_Comm_free(&line);
  MPI_Finalize();
  return !right;
}
