// Standing in front of a function of libc's.
#pragma once

#include <dlfcn.h>

#include "mpi/host.hpp"

namespace farside::mpi {

inline void* find_next(const char* name) noexcept { return dlsym(RTLD_NEXT, name); }

template <SymbolName name, class Function>
Function* next_definition() noexcept {
  return reinterpret_cast<Function*>(cached_symbol<name, find_next>());
}

}  // namespace farside::mpi

// UCX and Open MPI find some of these with dlsym and patch their code, so as to see even libc's own calls. They must
// find libc's. A version that is not the default one binds the program's calls, and dlsym passes it over.
#define FARSIDE_HOOK(name) \
  asm(".symver farside_hook_" #name ", " #name "@GLIBC_2.2.5\n.symver farside_hook_" #name ", " #name "@GLIBC_2.17");
