#include "shmem/symmetric_heap.hpp"

#include <unistd.h>

#include "base/error.hpp"
#include "shmem/executable.hpp"

namespace farside::shmem {
namespace {

constexpr std::size_t least_arena_alignment = std::size_t{2} << 20;
/// From this size on, it matters where in its page a block starts, and its pages are worth giving back.
constexpr std::size_t smallest_paged = std::size_t{64} << 10;

/// An arena's offsets start here in its free list, which merges no ranges across a power of two.
constexpr std::uint64_t origin = std::uint64_t{1} << 48;

std::size_t round_up(std::size_t size, std::size_t unit) noexcept { return (size + unit - 1) & ~(unit - 1); }

}  // namespace

SymmetricHeap::SymmetricHeap(fabric::Heap& heap, Segments& segments, std::size_t first_size)
    : heap_(heap), segments_(segments) {
  if (!grow(std::min(first_size, origin), least_arena_alignment, least_arena_alignment)) {
    fail(Fault::no_memory, "there is no memory for the symmetric heap");
  }
}

std::byte* SymmetricHeap::allocate(std::size_t size, std::size_t alignment) {
  if (size >= origin || alignment >= origin) return nullptr;
  size = round_up(size, cache_line);
  using fabric::FreeList;
  const bool is_staggered = size >= smallest_paged && alignment <= FreeList::mid_page.phase;
  const FreeList::Alignment start = is_staggered ? FreeList::mid_page : FreeList::Alignment{alignment};
  if (std::byte* address = take(size, start)) return address;
  return grow(capacity_, size + start.phase, std::max(alignment, least_arena_alignment)) ? take(size, start) : nullptr;
}

std::byte* SymmetricHeap::take(std::size_t size, fabric::FreeList::Alignment alignment) {
  for (std::size_t index = 0; index < arenas_.size(); ++index) {
    Arena& arena = arenas_[index];
    if (arena.alignment < alignment.unit) continue;
    if (const std::optional<std::uint64_t> offset = arena.free.take(size, alignment)) {
      std::byte* address = arena.start + (*offset - origin);
      allocations_[address] = {index, size};
      return address;
    }
  }
  return nullptr;
}

bool SymmetricHeap::grow(std::size_t wanted, std::size_t needed, std::size_t alignment) {
  for (; wanted > needed; wanted /= 2) {
    if (add_arena(wanted, alignment)) return true;
  }
  return add_arena(needed, alignment);
}

bool SymmetricHeap::add_arena(std::size_t size, std::size_t alignment) {
  size = round_up(size, least_arena_alignment);
  Arena arena{{}, nullptr, alignment, {}};
  try {
    // An arena starts on the same alignment on every PE, so that an aligned offset is an aligned address on all.
    arena.block = fabric::Block(heap_, size + alignment);
    arena.start = arena.block.data() + (-reinterpret_cast<std::uintptr_t>(arena.block.data()) & (alignment - 1));
  } catch (const Error&) {
    size = 0;  // and the others hear of it below
  }
  try {
    segments_.add({arena.start, size}, arena.start);
  } catch (const Error&) {
    return false;
  }
  arena.free.add({origin, size});
  arenas_.push_back(std::move(arena));
  capacity_ += size;
  return true;
}

std::size_t SymmetricHeap::size_of(const void* address) const {
  const auto found = allocations_.find(address);
  if (found == allocations_.end()) {
    fail(Fault::base, "{} was not allocated on the symmetric heap, or has been freed", address);
  }
  return found->second.size;
}

void SymmetricHeap::trim(const void* address, std::size_t kept) {
  kept = round_up(kept, cache_line);
  Allocation& allocation = allocations_.at(address);
  Arena& arena = arenas_[allocation.arena];
  const auto offset = static_cast<std::size_t>(static_cast<const std::byte*>(address) - arena.start) + kept;
  const std::size_t freed = std::exchange(allocation.size, kept) - kept;
  if (freed > 0) {
    const fabric::FreeList::Range pages = arena.free.add({origin + offset, freed}, getpagesize());
    if (allocation.arena > 0 && freed >= smallest_paged)
      discard_pages({arena.start + (pages.start - origin), pages.size});
  }
  if (kept == 0) allocations_.erase(address);
}

}  // namespace farside::shmem
