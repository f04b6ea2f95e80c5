// The calls of a window that take a few nanoseconds, and so are compiled into their callers. Part of window.hpp.
#pragma once

#include "rma/window.hpp"

namespace farside::rma {

/// If the epoch allows it, and all of `reach` from the displacement on is in the window and mapped here, calls
/// `access(target, start, there)`: the displacement is `start` bytes into the window, and `there` in this process.
template <class Access>
[[gnu::always_inline]] inline bool Window::reach_directly(int rank, std::int64_t displacement, packet::Reach reach,
                                                          Access access) noexcept {
  const Target* near = memory_.near(rank);
  Bytes start = 0;
  if (near == nullptr || (sweep() == Sweep::none && !near->open.load(std::memory_order_acquire)) ||
      __builtin_mul_overflow(displacement, near->unit, &start) || start < 0) [[unlikely]] {
    return false;
  }
  const Target::Direct& direct = near->direct;
  if (reach.first < direct.first - start || reach.end > direct.end - start) return false;
  auto* const there = reinterpret_cast<std::byte*>(direct.base + static_cast<std::uintptr_t>(start));
  if (direct.promotion == 0) {
    access(*near, start, there);
    load_fence();  // A read is complete now, and a request for it is not flushed.
    return true;
  }
  const fabric::Glance glance(*direct.visits);
  if (direct.current->load(std::memory_order_relaxed) != direct.promotion ||
      near->busy.load(std::memory_order_acquire)) {
    return false;
  }
  access(*near, start, there);
  load_fence();
  return true;
}

[[gnu::always_inline]] inline bool Window::try_put(const std::byte* origin, Spot spot) noexcept {
  const auto store = [=](const Target&, Bytes, std::byte* there) { layout::copy_bytes(there, origin, spot.size); };
  return spot.size < smallest_deferred_ && reach_directly(spot.rank, spot.displacement, {0, spot.size}, store);
}

[[gnu::always_inline]] inline bool Window::try_get(std::byte* origin, Spot spot) noexcept {
  const auto load = [=](const Target&, Bytes, std::byte* there) { layout::copy_bytes(origin, there, spot.size); };
  return spot.size < smallest_deferred_ && reach_directly(spot.rank, spot.displacement, {0, spot.size}, load);
}

[[gnu::always_inline]] inline bool Window::try_update(Reduction reduction, const std::byte* operand, std::byte* result,
                                                      Spot spot) noexcept {
  const auto update = [=](const Target& target, Bytes start, std::byte* there) __attribute__((always_inline)) {
    const layout::Combiner combine = layout::combiner(reduction.op, reduction.element);
    const auto guard = exclude_others(target, start, spot.size);
    if (result != nullptr) layout::copy_bytes(result, there, spot.size);
    if (reduction.op != layout::Op::no_op) combine(there, there, operand, spot.size);
  };
  if (spot.size > longest_exclusion || result == operand ||
      !reach_directly(spot.rank, spot.displacement, {0, spot.size}, update)) {
    return false;
  }
  if (result != nullptr) fabric_.tick();
  return true;
}

[[gnu::always_inline]] inline bool Window::try_swap(const std::byte* desired, const std::byte* expected,
                                                    std::byte* result, Spot spot) noexcept {
  const auto swap_as = [&]<class Word>(Word /*kind*/) {
    const auto load = [](const std::byte* from) {
      Word word;
      std::memcpy(&word, from, sizeof word);
      return word;
    };
    return reach_directly(spot.rank, spot.displacement, {0, sizeof(Word)},
                          [&](const Target& target, Bytes start, std::byte* there) {
                            const auto guard = exclude_others(target, start, sizeof(Word));
                            const Word found = load(there);
                            if (found == load(expected)) std::memcpy(there, desired, sizeof(Word));
                            std::memcpy(result, &found, sizeof(Word));
                          });
  };
  if (!(spot.size == 8 ? swap_as(std::uint64_t{}) : spot.size == 4 && swap_as(std::uint32_t{}))) return false;
  fabric_.tick();
  return true;
}

[[gnu::always_inline]] inline bool Window::try_flush(int rank, Until until) noexcept {
  if (!is_quiet(rank)) return false;
  if (until != Until::local) full_fence();
  load_fence();
  fabric_.tick();
  return true;
}

inline void Window::put(const layout::Source& origin, const Where& where, Completion* completion) {
  const Bytes size = origin.array.size();
  const auto store = [&](const Target&, Bytes, std::byte* there) {
    layout::copy(origin, {there, where.array}, 0, size);
  };
  if (size <= where.array.size() && size < smallest_deferred_ &&
      !((fenced_ || started_) && is_scattered(where.array)) &&
      reach_directly(where.rank, where.displacement, {where.array.lowest(), where.array.end()}, store)) {
    return;
  }
  issue({.kind = packet::Kind::put, .origin = origin, .target = where.array, .size = size, .completion = completion},
        where);
}

inline void Window::get(const layout::Destination& origin, const Where& where, Completion* completion) {
  const Bytes size = where.array.size();
  const auto load = [&](const Target&, Bytes, std::byte* there) {
    layout::copy({there, where.array}, origin, 0, size);
  };
  if (size <= origin.array.size() && size < smallest_deferred_ &&
      reach_directly(where.rank, where.displacement, {where.array.lowest(), where.array.end()}, load)) {
    return;
  }
  issue({.kind = packet::Kind::get, .result = origin, .target = where.array, .size = size, .completion = completion},
        where);
}

inline void Window::flush(int rank) {
  if (!is_quiet(rank)) complete_locked(rank, Until::remote);
  sync();
}

inline void Window::flush_all() {
  if (!is_all_locked() || !traffic_.idle()) complete_all_locked(Until::remote);
  sync();
}

inline void Window::flush_local(int rank) {
  if (!is_quiet(rank)) complete_locked(rank, Until::local);
  load_fence();
  fabric_.tick();
}

inline void Window::flush_local_all() {
  if (!is_all_locked() || !traffic_.idle()) complete_all_locked(Until::local);
  load_fence();
  fabric_.tick();
}

inline void Window::sync() {
  full_fence();
  fabric_.tick();
}

}  // namespace farside::rma
