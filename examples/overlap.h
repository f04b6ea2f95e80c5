/* Times a program's steps with and without overlap, in two situations:
 *
 *   cores busy   the rank does its arithmetic itself, so communication has to share its core
 *   cores free   the rank sleeps for as long as the arithmetic took, as if it waited for an accelerator
 */
#pragma once

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <time.h>

/* A piece of arithmetic that could be offloaded. */
typedef struct {
  void (*run)(int part);
  double least_seconds;
} Kernel;

static int cores_free;

static void launch(Kernel* kernel, int part) {
  if (cores_free) {
    const struct timespec pause = {0, (long)(kernel->least_seconds * 1e9)};
    nanosleep(&pause, NULL);
    return;
  }
  const double start = MPI_Wtime();
  kernel->run(part);
  const double seconds = MPI_Wtime() - start;
  if (kernel->least_seconds == 0 || seconds < kernel->least_seconds) kernel->least_seconds = seconds;
}

static int ascending(const void* a, const void* b) {
  return (*(const double*)a > *(const double*)b) - (*(const double*)a < *(const double*)b);
}

/* Prints the median time of `step` in each situation. `is_right` judges the last real step; returns its verdict. */
static int compare_overlap(void (*step)(int overlapped), int (*is_right)(void)) {
  enum { TURNS = 9 };
  int rank = 0;
  int right = 1;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  prctl(PR_SET_TIMERSLACK, 1);
  for (cores_free = 0; cores_free < 2; ++cores_free) {
    double seconds[2][TURNS];
    for (int turn = 0; turn < 2 * TURNS; ++turn) {
      MPI_Barrier(MPI_COMM_WORLD);
      const double start = MPI_Wtime();
      step(turn % 2);
      const double mine = MPI_Wtime() - start;
      MPI_Allreduce(&mine, &seconds[turn % 2][turn / 2], 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
      if (!cores_free) right &= is_right();
    }
    qsort(seconds[0], TURNS, sizeof(double), ascending);
    qsort(seconds[1], TURNS, sizeof(double), ascending);
    if (rank != 0) continue;
    printf("cores %s: %.2f ms blocking, %.2f ms overlapped\n", cores_free ? "free" : "busy",
           1e3 * seconds[0][TURNS / 2], 1e3 * seconds[1][TURNS / 2]);
  }
  MPI_Allreduce(MPI_IN_PLACE, &right, 1, MPI_INT, MPI_LAND, MPI_COMM_WORLD);
  if (rank == 0) puts(right ? "the result is right" : "the result is WRONG");
  return right;
}
