// Feeds OpenSHMEM's calls to the race checker. Outside `farside check` each of these returns at once. They are
// called only where a call takes no shortcut, and with arguments that have been found valid.
#pragma once

#include "model/event.hpp"
#include "shmem/atomics.hpp"
#include "shmem/segments.hpp"
#include "shmem/transfers.hpp"

namespace farside::shmem::checked {

/// Collective: the segment has just been made, or is about to be closed.
void expose(Team& world, const Place& start);
void close(const Place& start);
/// The program has been given a pointer into another PE's segment.
void map(const Place& place, int pe);

/// Before the call is made. `pe` is a world PE; `there` and `here` are the symmetric and the local side.
void transfer(World& world, const Transfer& transfer, int pe, const Place& place, const layout::Array& there,
              const layout::Source& here);
void update(World& world, const Update& update, const Place& place, int pe, shmem_ctx_t ctx);

/// After the call has done its work.
void complete(model::Sync sync, shmem_ctx_t ctx, int pe = model::every_peer);
/// The standard's barrier completes only the default context. Programs expect more, and Farside's completes all.
void complete_for_barrier();
void destroy(shmem_ctx_t ctx);
void observe(World& world, const void* variables, std::size_t size, std::optional<int> pe = std::nullopt);
/// For a call that has acted as shmem_barrier_all.
void barrier(World& world);
void lock(const Place& lock);
/// Before the lock is cleared.
void unlock(const Place& lock);

/// One PE's part in a collective call, from construction to `leave`.
class Meeting {
 public:
  explicit Meeting(const Team& team);
  /// It has heard from one world PE, or from all members.
  void leave(int pe = model::every_peer) const;

 private:
  std::uint64_t team_ = 0;
  std::uint64_t number_ = 0;
};

/// A collective call reads or writes the caller's memory.
void touch(const layout::Source& buffer, bool writes);

}  // namespace farside::shmem::checked
