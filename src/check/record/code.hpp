// Whose code an address lies in. These functions take the dynamic linker's lock, so hold no other.
#pragma once

#include <cstdint>
#include <string>

namespace farside::check {

enum class Author : std::uint8_t {
  user,
  openmp,   ///< an OpenMP runtime
  runtime,  ///< an MPI, its helpers, an allocator or Farside
};

/// Allocates nothing, since the caller may be inside malloc.
Author author_of(std::uintptr_t address);

struct Code {
  std::string module;
  std::uint64_t address = 0;  ///< as the module's file counts
};

Code find_code(std::uintptr_t address);

/// The innermost return address on this thread's stack that is in the user's code, or 0.
std::uintptr_t find_users_frame();

}  // namespace farside::check
