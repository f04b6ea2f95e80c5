// deny_single_copy PROGRAM ARGS...: runs a program for which process_vm_readv and process_vm_writev fail.
#include "deny_single_copy.hpp"

#include <unistd.h>

#include <cstdio>

int main(int argc, char** argv) {
  if (argc > 1 && test::deny_single_copy()) execvp(argv[1], argv + 1);
  std::perror("deny_single_copy");
  return 1;
}
