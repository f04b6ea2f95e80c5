/* Loads an MPI program late and privately, as Python loads mpi4py. */
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char** argv) {
  void* module = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
  if (module == NULL) return puts(dlerror()), 1;
  int (*run)(int, char**) = (int (*)(int, char**))dlsym(module, "main");
  return run(argc - 1, argv + 1);
}
