// What a running program does, in the model's terms. MPI's and OpenSHMEM's calls map onto the same events.
#pragma once

#include <algorithm>
#include <cstdint>

#include "model/rules.hpp"

namespace farside::model {

/// The bytes [begin, end).
struct Range {
  std::uint64_t begin;
  std::uint64_t end;

  [[nodiscard]] constexpr bool overlaps(Range other) const { return begin < other.end && other.begin < end; }
  // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 takes the implied comparison with 0 for a pointer
  friend constexpr auto operator<=>(const Range&, const Range&) = default;
};

/// `count` ranges of `size` bytes, each `stride` after the last, with gaps between them.
struct Blocks {
  std::uint64_t first;
  std::uint64_t size;
  std::uint64_t stride = 0;
  std::uint64_t count = 1;

  [[nodiscard]] constexpr Range operator[](std::uint64_t i) const {
    return {first + i * stride, first + i * stride + size};
  }
  [[nodiscard]] constexpr Range hull() const { return {first, (*this)[count - 1].end}; }

  /// Takes in the other's bytes, if the union has this form too and is quick to see.
  constexpr bool absorb(const Blocks& next) {
    if (next.count == count && next.stride == stride && next.first >= first && next.first <= first + size) {
      size = std::max(size, next.first + next.size - first);
      if (size >= stride) *this = {first, hull().end - first};
      return true;
    }
    if (next.count != 1 || next.size != size || next.first <= first) return false;
    if (count > 1 && next.first != first + count * stride) return false;
    stride = (next.first - first) / count++;
    return true;
  }

  // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 takes the implied comparison with 0 for a pointer
  friend constexpr auto operator<=>(const Blocks&, const Blocks&) = default;
};

/// How a one-sided call is to be completed.
enum class Epoch : std::uint8_t { none, fence, start, lock, openshmem };

inline constexpr int every_peer = -1;

/// An event may be followed by ranges, blocks or text. Ranks are those of the whole job. A process records what a call
/// releases before making the call, and what it acquires afterwards.
struct Event {
  enum class Kind : std::uint8_t {
    end_of_chunk,
    begin,       ///< `value` processes take part; `scope` is 1 if this one is instrumented
    finish,      ///< the process has finalised
    site,        ///< defines `site`: the text is a call's name, a NUL and a file; `value` is the address in that file
    thread_end,  ///< the thread has ended
    misuse,      ///< the text says which rule of epochs the call broke

    expose,  ///< window `object` has its base at `value` here, and `scope` is its displacement unit
    attach,  ///< the range is part of window `object`
    detach,  ///< the range at `value` no longer is
    alias,   ///< the range maps the start of `peer`'s part of window `object`
    close,   ///< window or context `object` is freed
    forget,  ///< the range has been given back to the allocator

    access,    ///< the blocks are accessed; for a target, they count from displacement `value` in `object` on `peer`
    complete,  ///< `sync` is called for `peer` in window or context `scope`, or for `request`
    announce,  ///< the accesses that follow are complete once the flag at the range, as for a target, is seen
    signal,    ///< the flags in the range are about to be written
    observe,   ///< the flags in the range have been read

    lock,     ///< lock `object` on `peer` is held
    unlock,   ///< it is about to be released
    send,     ///< a message with tag `value` leaves for `peer` on communicator `object`
    receive,  ///< such a message has come; `scope` earlier ones belong to receives that are still pending
    arrive,   ///< the thread enters collective call number `value` on `object`, which has `peer` members
    leave,    ///< it has heard from all members or, with `listed`, from those whose ranks are in the ranges
    release,  ///< the thread passes what it knows to `object`, which belongs to this process
    acquire,  ///< it learns what `object` knows
  };

  enum Flag : std::uint16_t {
    continues = 1 << 0,  ///< part of the same call as the thread's last event
    blocking = 1 << 1,   ///< an access whose local stage is complete when its call returns
    flagged = 1 << 2,    ///< an access that the last `announce` applies to
    polls = 1 << 3,      ///< a volatile load
    exclusive = 1 << 4,
    deferred = 1 << 5,  ///< the grant of an epoch on window `object` that need not have come yet; see rules.hpp
    peeks = 1 << 6,     ///< a receive that leaves the message where it is
    listed = 1 << 7,
    forks = 1 << 8,  ///< a release to a thread that is yet to start, and that will acquire it once
  };

  Kind kind{};
  Access access{};
  Sync sync{};
  Epoch epoch{};
  std::uint16_t flags = 0;
  std::int32_t peer = every_peer;
  std::uint64_t object = 0;
  std::uint64_t scope = 0;
  std::uint64_t value = 0;
  std::uint64_t request = 0;

  // The recorder fills in the rest.
  /// Locks and flags on different processes are put in order by tickets, drawn from a counter that `counter` holds.
  /// They count from 1; 0 is for an event that needs none.
  std::uint64_t ticket = 0;
  std::int32_t counter = 0;
  std::uint32_t thread = 0;
  std::uint32_t site = 0;
  std::uint32_t extra_bytes = 0;

  [[nodiscard]] bool has(Flag flag) const { return (flags & flag) != 0; }
};

}  // namespace farside::model
