#include "fabric/heap.hpp"

#include <sys/mman.h>
#include <sys/sysinfo.h>

#include <algorithm>
#include <string>

#include "base/error.hpp"
#include "base/random.hpp"
#include "fabric/memory_file.hpp"

namespace farside::fabric {
namespace {

constexpr std::size_t spares_of_a_size = 8;
constexpr std::size_t smallest_large = 4 * FreeList::mid_page.unit;

std::string file_name(std::uint64_t token) { return compose("farside-{:016x}", {token}); }

/// Shared pages are not counted until they are touched, so this applies the kernel's own rule for private ones.
void require_room_on_machine(std::size_t size) {
  struct sysinfo machine {};
  sysinfo(&machine);
  const std::size_t memory = (machine.totalram + machine.totalswap) * machine.mem_unit;
  if (size > memory) fail(Fault::no_memory, "{} bytes are more than this machine's memory of {} bytes", size, memory);
}

}  // namespace

Heap& Heap::of_process() {
  static Heap& heap = *new Heap;
  return heap;
}

Heap::Heap() : token_(random_word()), file_(create_memory_file(file_name(token_))), view_(getpid(), file_.number()) {}

bool Heap::is_at(pid_t process, int descriptor, std::uint64_t token) {
  return is_memory_file_of(process, descriptor, file_name(token));
}

std::byte* Heap::allocate(std::size_t size) {
  if (size > most_kept) require_room_on_machine(size);
  const FreeList::Alignment alignment = size < smallest_large ? FreeList::Alignment{cache_line} : FreeList::mid_page;
  size = (std::max(size, std::size_t{1}) + alignment.unit - 1) & ~(alignment.unit - 1);

  const std::scoped_lock lock(lock_);
  if (const std::size_t lines = size / cache_line; lines < spares_.size() && !spares_[lines].empty()) {
    Allocation& reused = *spares_[lines].back();
    spares_[lines].pop_back();
    reused.spare = false;
    return reused.data;
  }
  std::optional<Offset> offset = take(size, alignment);
  for (; !offset; offset = take(size, alignment)) {
    if (warm_.total() > 0) {
      cool_down_to(0);  // lets warm and cold neighbours merge
    } else {
      add_segment(size + alignment.phase);
    }
  }
  std::byte* data = view_.at(*offset);
  allocations_.emplace(data, Allocation{data, size, false});
  return data;
}

bool Heap::release(const void* address) {
  const std::scoped_lock lock(lock_);
  const auto found = allocations_.find(address);
  if (found == allocations_.end() || found->second.spare) return false;
  Allocation& allocation = found->second;
  if (const std::size_t lines = allocation.size / cache_line;
      lines < spares_.size() && spares_[lines].size() < spares_of_a_size) {
    spares_[lines].push_back(&allocation);
    allocation.spare = true;
    return true;
  }
  warm_.add({view_.offset_of(address).value_or(0), allocation.size});
  allocations_.erase(found);
  cool_down_to(most_kept);
  return true;
}

std::optional<Offset> Heap::take(std::size_t size, FreeList::Alignment alignment) {
  const std::optional<Offset> warm = warm_.take(size, alignment);
  return warm ? warm : cold_.take(size, alignment);
}

void Heap::add_segment(std::size_t size) {
  int segment = std::max(HeapView::first_segment, static_cast<int>(std::bit_width(size - 1)));
  segment += std::countr_one(segments_in_use_ >> segment);
  if (segment >= HeapView::segment_limit) fail(Fault::no_memory, "no address space is left for {} bytes", size);

  const Offset start = Offset{1} << segment;
  if (start > segments_in_use_) grow_memory_file(file_, 2 * start, size);
  view_.at(start);  // maps it, or throws
  segments_in_use_ |= start;
  cold_.add({start, start});
}

void Heap::cool_down_to(std::size_t kept) {
  // The kernel's own size: it rounds a length up to that, and would zero the start of the next block.
  const auto page = static_cast<std::size_t>(getpagesize());
  while (warm_.total() > kept) {
    FreeList::Range range = warm_.take_largest();
    if (const std::size_t excess = (warm_.total() + range.size - kept + page - 1) / page * page; excess < range.size) {
      warm_.add({range.start, range.size - excess});
      range = {range.start + range.size - excess, excess};
    }
    // Through the mapping, not the file: in a forked child this fails, and the parent's pages stay.
    if (const FreeList::Range pages = cold_.add(range, page); pages.size > 0) {
      madvise(view_.at(pages.start), pages.size, MADV_REMOVE);
    }
  }
}

}  // namespace farside::fabric
