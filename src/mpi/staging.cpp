#include "mpi/staging.hpp"

#include <sys/uio.h>
#include <unistd.h>

#include <cstdlib>
#include <mutex>

#include "base/handle_table.hpp"
#include "fabric/free_list.hpp"
#include "layout/transfer.hpp"
#include "mpi/process.hpp"
#include "mpi/world.hpp"
#include "runtime/job.hpp"

namespace farside::mpi {
namespace {

/// Only the pages that get used take memory.
constexpr std::size_t arena_size = std::size_t{32} << 20;
constexpr std::size_t most_staged = std::size_t{256} << 20;

/// Where a rank's arena is, in its own address space and in its heap.
struct ArenaAddress {
  std::int64_t process;
  std::uintptr_t start;
  fabric::Offset offset;

  [[nodiscard]] bool holds(const void* address, std::size_t size) const noexcept {
    const std::uintptr_t position = reinterpret_cast<std::uintptr_t>(address) - start;
    return position < arena_size && size <= arena_size - position;
  }
};

/// The memory of large buffers: from the arena while that has room.
class Store {
 public:
  explicit Store(fabric::Heap& heap)
      : arena_(heap, arena_size), address_{getpid(), reinterpret_cast<std::uintptr_t>(arena_.data()), arena_.offset()} {
    unused_.add({0, arena_size});
  }

  [[nodiscard]] const ArenaAddress& address() const noexcept { return address_; }
  [[nodiscard]] bool in_use() const noexcept { return staged_ > 0; }

  std::byte* take(std::size_t size) {
    const std::lock_guard lock(lock_);
    if (staged_ + size > most_staged) return nullptr;
    const std::optional<std::uint64_t> position = unused_.take(size, {cache_line});
    auto* buffer = position ? arena_.data() + *position : static_cast<std::byte*>(std::malloc(size));
    if (buffer != nullptr) staged_ += size;
    return buffer;
  }

  void give_back(std::byte* buffer, std::size_t size) {
    const std::lock_guard lock(lock_);
    staged_ -= size;
    if (!address_.holds(buffer, size)) return std::free(buffer);
    unused_.add({static_cast<std::uint64_t>(buffer - arena_.data()), size});
  }

 private:
  fabric::Block arena_;
  ArenaAddress address_;
  std::mutex lock_;
  fabric::FreeList unused_;
  std::size_t staged_ = 0;
};

struct NeighboursArena {
  ArenaAddress address;
  fabric::Neighbour* owner;
};

constinit Store* store = nullptr;
constinit HandleTable<pid_t, NeighboursArena> arenas;
/// By the address at which the rest of the message is expected.
constinit HandleTable<const std::byte*, StagingBuffer> expecting_buffers;

/// False, and nothing done, unless `there` lies in a neighbour's arena.
bool read_from_arena(pid_t owner, const iovec& here, const iovec& there) noexcept try {
  const NeighboursArena* arena = arenas.find(owner);
  if (arena == nullptr || here.iov_len != there.iov_len || !arena->address.holds(there.iov_base, there.iov_len)) {
    return false;
  }
  const std::byte* start = arena->owner->heap().at(arena->address.offset);
  const std::uintptr_t position = reinterpret_cast<std::uintptr_t>(there.iov_base) - arena->address.start;
  StagingBuffer::deliver({start + position, there.iov_len}, static_cast<std::byte*>(here.iov_base));
  return true;
} catch (const std::exception&) {
  return false;  // The arena can't be mapped.
}

}  // namespace

StagingBuffer::StagingBuffer(std::size_t size) : size_((size + cache_line - 1) / cache_line * cache_line) {
  data_ = size_ < smallest_fetched ? static_cast<std::byte*>(std::malloc(size_)) : store->take(size_);
}

void StagingBuffer::release() noexcept {
  if (size_ < smallest_fetched) return std::free(data_);
  stop_expecting();
  store->give_back(data_, size_);
}

void StagingBuffer::fill(const layout::Source& from) const noexcept {
  const layout::Bytes size = from.array.size();
  if (size_ < smallest_fetched) return layout::pack(from, 0, {data_, data_ + size});
  // The last receiver's cache still holds these lines. Small stores would fetch each of them back, only to overwrite
  // it; a bulk copy does not. Between cores that share no cache, that halves the time of the whole message.
  alignas(cache_line) std::array<std::byte, std::size_t{16} << 10> piece;
  for (layout::Bytes done = 0; done < size; done += std::ssize(piece)) {
    const layout::Bytes length = std::min(size - done, std::ssize(piece));
    layout::pack(from, done, {piece.data(), piece.data() + length});
    layout::copy_bytes(data_ + done, piece.data(), length);
  }
}

void StagingBuffer::expect(const layout::Destination& to) {
  if (size_ < smallest_fetched) return;
  stop_expecting();
  destination_ = to;
  expecting_buffers.insert(data_, this);
  expecting_ = true;
}

std::size_t StagingBuffer::stop_expecting() noexcept {
  if (std::exchange(expecting_, false)) expecting_buffers.erase(data_ + delivered_);
  return std::exchange(delivered_, 0);
}

void StagingBuffer::deliver(std::span<const std::byte> from, std::byte* place) {
  StagingBuffer* buffer = expecting_buffers.erase(place);
  if (buffer != nullptr) buffer->expecting_ = false;
  const std::size_t room = buffer == nullptr ? 0 : buffer->destination_.array.size() - buffer->delivered_;
  if (buffer == nullptr || from.size() > room) return layout::copy_bytes(place, from.data(), std::ssize(from));

  layout::unpack(from, buffer->destination_, static_cast<layout::Bytes>(buffer->delivered_));
  buffer->delivered_ += from.size();
  if (from.size() == room) return;
  expecting_buffers.insert(place + from.size(), buffer);
  buffer->expecting_ = true;
}

void open_staging() {
  fabric::Fabric& fabric = job()->fabric();
  store = new Store(fabric.heap());
  const std::vector<ArenaAddress> all = world().gather_from(world().size(), store->address());
  for (int rank = 0; rank < world().size(); ++rank) {
    fabric::Neighbour* owner = fabric.neighbour(rank);
    if (owner == nullptr || rank == world().rank()) continue;
    arenas.insert(static_cast<pid_t>(all[rank].process), new NeighboursArena{all[rank], owner});
  }
}

bool close_staging() noexcept {
  if (store != nullptr && store->in_use()) return false;
  arenas.delete_all();
  expecting_buffers.clear();
  delete std::exchange(store, nullptr);
  return true;
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's names are reserved ones
FARSIDE_EXPORT ssize_t process_vm_readv(pid_t owner, const iovec* here, unsigned long parts_here, const iovec* there,
                                        unsigned long parts_there, unsigned long flags) noexcept {
  if (parts_here == 1 && parts_there == 1 && flags == 0 && read_from_arena(owner, *here, *there)) {
    return static_cast<ssize_t>(here->iov_len);
  }
  auto* next = cached_symbol<"process_vm_readv", find_loaded_symbol>();
  return reinterpret_cast<decltype(&process_vm_readv)>(next)(owner, here, parts_here, there, parts_there, flags);
}

}  // namespace farside::mpi
