/* A 3D Fourier transform on slabs. Each rank transforms its planes, a batch at a time, and transposes each batch with
 * an all-to-all while it works on the next. This is plain MPI: it runs with or without Farside.
 *
 *   fft [SIDE]      SIDE is a power of two, and a multiple of 8 times the ranks
 */
#include <complex.h>
#include <math.h>
#include <string.h>

#include "overlap.h"

typedef double complex Value;
enum { BATCHES = 8 };

static int rank, ranks, side;
static int slab;  /* planes of z before the transpose, and of y after it */
static int batch; /* planes in a batch */
static Value* twiddles;
static Value* grid;     /* [z][y][x] */
static Value* leaving;  /* [batch][to][z][y][x] */
static Value* arriving; /* [batch][from][z][y][x] */
static Value* spectrum; /* [y][z][x] */
static Value* spare[2]; /* a plane each */

/* Transforms the columns of a plane, from `in` to `out`, by Stockham's algorithm. */
static void transform_columns(const Value* in, Value* out) {
  for (int half = side / 2, run = 1, turn = 0; half > 0; half /= 2, run *= 2, turn ^= 1) {
    Value* next = half == 1 ? out : spare[turn];
    const size_t length = (size_t)run * side;
    for (int k = 0; k < half; ++k) {
      const Value twiddle = twiddles[k * run];
      const Value *a = in + k * length, *b = in + (k + half) * length;
      Value *sum = next + 2 * k * length, *difference = sum + length;
      for (size_t i = 0; i < length; ++i) {
        sum[i] = a[i] + b[i];
        difference[i] = (a[i] - b[i]) * twiddle;
      }
    }
    in = next;
  }
}

static void transpose(const Value* in, Value* out) {
  for (int y = 0; y < side; ++y) {
    for (int x = 0; x < side; ++x) out[x * side + y] = in[y * side + x];
  }
}

static size_t block_size(void) { return (size_t)batch * slab * side; }

/* Where the rows of one plane of a batch lie that go to, or come from, one rank. */
static Value* rows(Value* blocks, int which_batch, int other, int plane) {
  return blocks + ((size_t)which_batch * ranks + other) * block_size() + (size_t)plane * slab * side;
}

static void transform_batch(int which) {
  Value *one = spectrum, *other = spectrum + (size_t)side * side; /* The spectrum is not in use yet. */
  for (int plane = 0; plane < batch; ++plane) {
    transpose(grid + (size_t)(which * batch + plane) * side * side, one);
    transform_columns(one, other);
    transpose(other, one);
    transform_columns(one, other);
    for (int to = 0; to < ranks; ++to) {
      memcpy(rows(leaving, which, to, plane), other + (size_t)to * slab * side, sizeof(Value) * slab * side);
    }
  }
}

static void transform_along_z(int unused) {
  (void)unused;
  for (int y = 0; y < slab; ++y) {
    Value* plane = spectrum + (size_t)y * side * side;
    for (int z = 0; z < side; ++z) {
      const Value* row = rows(arriving, z % slab / batch, z / slab, z % batch) + (size_t)y * side;
      memcpy(plane + (size_t)z * side, row, sizeof(Value) * side);
    }
    transform_columns(plane, plane);
  }
}

static void transform(int overlapped) {
  static Kernel planes = {transform_batch, 0}, lines = {transform_along_z, 0};
  const int count = (int)block_size();
  MPI_Request requests[BATCHES];
  for (int which = 0; which < BATCHES; ++which) {
    launch(&planes, which);
    Value *out = rows(leaving, which, 0, 0), *in = rows(arriving, which, 0, 0);
    if (overlapped) {
      MPI_Ialltoall(out, count, MPI_C_DOUBLE_COMPLEX, in, count, MPI_C_DOUBLE_COMPLEX, MPI_COMM_WORLD,
                    &requests[which]);
    } else {
      MPI_Alltoall(out, count, MPI_C_DOUBLE_COMPLEX, in, count, MPI_C_DOUBLE_COMPLEX, MPI_COMM_WORLD);
    }
  }
  MPI_Status statuses[BATCHES];
  if (overlapped) MPI_Waitall(BATCHES, requests, statuses);
  launch(&lines, 0);
}

/* The grid holds one plane wave, so the spectrum must have one peak. */
enum { WAVE_X = 1, WAVE_Y = 5, WAVE_Z = 3 };

static int has_one_peak(void) {
  double worst = 0;
  for (size_t i = 0; i < (size_t)slab * side * side; ++i) {
    const int peak = i % side == WAVE_X && i / side % side == WAVE_Z && i / side / side + rank * slab == WAVE_Y;
    const Value error = spectrum[i] / ((double)side * side * side) - peak;
    worst = fmax(worst, fabs(creal(error)) + fabs(cimag(error)));
  }
  memset(arriving, 0, sizeof(Value) * slab * side * side); /* The next turn must bring its own data. */
  return worst < 1e-9;
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  side = argc > 1 ? atoi(argv[1]) : 128;
  if (side < BATCHES || side > 1024 || (side & (side - 1)) != 0 || side % (BATCHES * ranks) != 0) {
    if (rank == 0)
      fprintf(stderr, "the side must be a power of two up to 1024, and a multiple of %d\n", BATCHES * ranks);
    MPI_Finalize();
    return 2;
  }
  slab = side / ranks;
  batch = slab / BATCHES;
  const size_t plane = (size_t)side * side, cells = slab * plane;
  grid = calloc(4 * cells + 2 * plane + side, sizeof(Value));
  if (grid == NULL) MPI_Abort(MPI_COMM_WORLD, 1);
  leaving = grid + cells;
  arriving = leaving + cells;
  spectrum = arriving + cells;
  spare[0] = spectrum + cells;
  spare[1] = spare[0] + plane;
  twiddles = spare[1] + plane;

  for (int k = 0; k < side; ++k) twiddles[k] = cexp(-2 * M_PI * I * k / side);
  for (size_t i = 0; i < cells; ++i) {
    const size_t phase = WAVE_X * (i % side) + WAVE_Y * (i / side % side) + WAVE_Z * (i / plane + rank * slab);
    grid[i] = conj(twiddles[phase % side]);
  }
  const int right = compare_overlap(transform, has_one_peak);
  free(grid);
  MPI_Finalize();
  return !right;
}
