// Whose code an address lies in.
#pragma once

#include <cstdint>
#include <string>

namespace farside::check {

struct Code {
  std::string module;
  std::uint64_t address = 0;  ///< as the module's file counts
  bool runtime = false;       ///< an MPI, its helpers, an OpenMP runtime or Farside: not the user's
  bool openmp = false;
};

/// Takes the dynamic linker's lock, so hold no other.
Code find_code(std::uintptr_t address);

/// The innermost return address on this thread's stack for which `is_users` holds, or 0.
std::uintptr_t find_users_frame(bool (*is_users)(std::uintptr_t));

}  // namespace farside::check
