// A library that uses OpenSHMEM for a program that knows nothing of it.
#include <shmem.h>
#include <stdio.h>
#include <string.h>

// Returns the PE's number.
int play(const char* scene) {
  shmem_init();
  const int me = shmem_my_pe();
  fputs("buffered", fopen("stream.txt", "a"));
  if (strcmp(scene, "finalize") == 0) shmem_finalize();
  if (strcmp(scene, "global-exit") == 0 && me == 1) shmem_global_exit(7);
  return me;
}
