// A histogram whose bins are spread over the PEs. Each PE throws dice and counts every throw with one atomic
// increment, in whichever PE owns the bin. The owners do nothing to receive them.
//
//   farside cc -O2 histogram.c -o histogram
//   farside run -n 4 ./histogram
#include <shmem.h>
#include <stdio.h>
#include <stdlib.h>

enum { dice = 3, sides = 6, bins = dice * sides + 1, throws_per_pe = 100000 };

int main(void) {
  shmem_init();
  const int me = shmem_my_pe();
  const int pes = shmem_n_pes();

  // Bin b is element b / pes on PE b % pes.
  long* counts = shmem_calloc((bins + pes - 1) / pes, sizeof *counts);
  if (counts == NULL) shmem_global_exit(EXIT_FAILURE);

  static long pips;  // static variables are symmetric too
  unsigned seed = (unsigned)me + 1;
  for (int i = 0; i < throws_per_pe; ++i) {
    int bin = 0;
    for (int die = 0; die < dice; ++die) bin += 1 + rand_r(&seed) % sides;
    shmem_atomic_inc(&counts[bin / pes], bin % pes);
    pips += bin;
  }
  shmem_barrier_all();
  shmem_sum_reduce(SHMEM_TEAM_WORLD, &pips, &pips, 1);

  int wrong = 0;
  if (me == 0) {
    const long throws = (long)pes * throws_per_pe;
    long counted = 0;
    long counted_pips = 0;
    for (int bin = dice; bin < bins; ++bin) {
      const long count = shmem_g(&counts[bin / pes], bin % pes);
      printf("%2d %8ld ", bin, count);
      for (long bar = 0; bar < 400 * count / throws; ++bar) putchar('#');
      putchar('\n');
      counted += count;
      counted_pips += bin * count;
    }
    printf("%ld of %ld throws counted\n", counted, throws);
    wrong = counted != throws || counted_pips != pips;
  }

  shmem_free(counts);
  shmem_finalize();
  return wrong;
}
