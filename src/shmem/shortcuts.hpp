// What a call needs in order to reach a PE of this host in a few instructions.
#pragma once

#include <shmem.h>

#include <array>
#include <atomic>
#include <cstddef>
#include <span>

#include "base/handle_table.hpp"
#include "shmem/caller.hpp"

namespace farside::shmem {

/// Whether a call returns only when its local buffers are free, or leaves that to a quiet.
enum class Waits : bool { no, yes };

/// All contexts share their resources, so one is no more than a numbering of PEs.
struct Context {
  shmem_team_t team;
  std::span<const int> world_pes;
};
/// Those that the program has made.
inline constinit HandleTable<shmem_ctx_t, Context> contexts;

/// A function here answers null or false whenever anything is unusual or wrong. The caller then takes the long way,
/// which finds the route or the fault. They all do so outside init and finalize, and while calls are watched.
struct Shortcuts {
  static constexpr std::size_t most_segments = 64;

  struct Segment {
    std::uintptr_t start;
    std::atomic<std::size_t> size;  ///< stored last; zero ends the list
    std::byte* const* bases;        ///< by world PE; null where the segment is not mapped
    bool cpu_atomics;
  };

  /// Where `size` bytes at a symmetric address of that PE are mapped here.
  template <bool atomic = false>
  [[gnu::always_inline]] std::byte* find(const void* address, std::size_t size, int pe, shmem_ctx_t ctx) noexcept {
    if (ctx != SHMEM_CTX_DEFAULT) [[unlikely]] {
      const Context* context = contexts.find(ctx);
      if (context == nullptr || static_cast<unsigned>(pe) >= context->world_pes.size()) return nullptr;
      pe = context->world_pes[pe];
    }
    if (static_cast<unsigned>(pe) >= pes || (atomic && reinterpret_cast<std::uintptr_t>(address) % size != 0)) {
      return nullptr;
    }
    for (const Segment* segment = segments.data();; ++segment) {
      const std::size_t length = segment->size.load(std::memory_order_acquire);
      if (length == 0) return nullptr;
      const std::size_t offset = reinterpret_cast<std::uintptr_t>(address) - segment->start;
      if (offset >= length) continue;
      std::byte* base = segment->bases[static_cast<unsigned>(pe)];
      return size > length - offset || base == nullptr || (atomic && !segment->cpu_atomics) ? nullptr : base + offset;
    }
  }

  /// False now and then, for a call that a program may spin on.
  static bool tick() noexcept { return --caller.ticks > 0; }

  unsigned pes;
  int self;
  /// Every operation is complete when its call returns.
  bool one_host;
  /// The same, and every PE has a core.
  bool may_spin;
  std::array<Segment, most_segments + 1> segments;
};
inline constinit Shortcuts shortcuts{};

}  // namespace farside::shmem
