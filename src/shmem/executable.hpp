// The program's global and static variables.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace farside::shmem {

/// Where the main program lies in this process.
struct Executable {
  /// What stays writable after relocation.
  std::vector<std::span<std::byte>> variables;
  std::vector<std::span<std::byte>> constants;
  /// Equal in processes that run the same file.
  std::uint64_t fingerprint = 0;

  static Executable survey();
};

/// Moves the pages of some variables into the fabric's heap, in place and for good, and returns their second address
/// there. A forked child gets a private copy. If the move is not `safe`, because another thread may write meanwhile, or
/// there is no room, the pages stay as they are and the result is the variables' own address.
std::byte* share_variables(std::span<std::byte> variables, bool safe);

/// Gives the whole pages in part of the fabric's heap back to the kernel. They read as zeros afterwards.
bool discard_pages(std::span<std::byte> memory) noexcept;

}  // namespace farside::shmem
