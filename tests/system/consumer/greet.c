#include <shmem.h>
#include <stdio.h>

static int greeter = -1;

int main(void) {
  shmem_init();
  shmem_int_p(&greeter, shmem_my_pe(), (shmem_my_pe() + 1) % shmem_n_pes());
  shmem_barrier_all();
  if (shmem_my_pe() == 0) printf("PE 0 was greeted by PE %d\n", greeter);
  shmem_finalize();
  return 0;
}
