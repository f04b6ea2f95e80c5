// Atomic memory operations. Floating-point values are only ever moved, so every type is handled as an unsigned word.
#pragma once

#include <bit>
#include <cstring>

#include "layout/reduce.hpp"
#include "shmem/shortcuts.hpp"

namespace farside::shmem {

class World;
struct Place;
using layout::Op;

struct Update {
  /// no_op, replace, sum, band, bor or bxor.
  Op op;
  /// Four or eight bytes.
  std::size_t width;
  /// Needed only during the call, like `expected`.
  const void* operand;
  /// If given, the replacement happens only where this is the old value.
  const void* expected = nullptr;
  /// If given, receives the old value.
  void* result = nullptr;
  Waits waits = Waits::yes;
};

/// Any atomic, by any route: as a call asks for it, and on a place that has been checked, at a world PE.
void perform(const Update& update, const void* dest, int pe, shmem_ctx_t ctx) noexcept;
void apply(World& world, const Update& update, const Place& place, int pe);

/// Returns the old value.
template <class Word>
[[gnu::always_inline]] inline Word apply_by_cpu(Op op, Word* word, Word operand, const Word* expected) noexcept {
  if (expected != nullptr) return __sync_val_compare_and_swap(word, *expected, operand);
  if (op == Op::replace) return __atomic_exchange_n(word, operand, __ATOMIC_ACQ_REL);
  if (op == Op::sum) return __atomic_fetch_add(word, operand, __ATOMIC_ACQ_REL);
  if (op == Op::band) return __atomic_fetch_and(word, operand, __ATOMIC_ACQ_REL);
  if (op == Op::bor) return __atomic_fetch_or(word, operand, __ATOMIC_ACQ_REL);
  if (op == Op::bxor) return __atomic_fetch_xor(word, operand, __ATOMIC_ACQ_REL);
  return __atomic_load_n(word, __ATOMIC_ACQUIRE);
}

template <class Word>
[[gnu::always_inline]] inline Word* find_word(const void* address, int pe, shmem_ctx_t ctx) noexcept {
  return reinterpret_cast<Word*>(shortcuts.find<true>(address, sizeof(Word), pe, ctx));
}

template <class Word>
[[gnu::noinline]] void update_the_long_way(void* dest, Word operand, int pe, shmem_ctx_t ctx, Op op) noexcept {
  perform({op, sizeof(Word), &operand}, dest, pe, ctx);
}

template <Op op, class Word>
[[gnu::noinline]] void update(void* dest, Word operand, int pe, shmem_ctx_t ctx) noexcept {
  Word* word = find_word<Word>(dest, pe, ctx);
  if (word == nullptr) [[unlikely]] {
    return update_the_long_way(dest, operand, pe, ctx, op);
  }
  if (op == Op::replace) return __atomic_store_n(word, operand, __ATOMIC_RELEASE);
  apply_by_cpu<Word>(op, word, operand, nullptr);
}

template <Op op, bool compares, class Word>
[[gnu::noinline]] Word fetch_the_long_way(const void* dest, Word expected, Word operand, int pe,
                                          shmem_ctx_t ctx) noexcept {
  Word old = 0;
  perform({op, sizeof(Word), &operand, compares ? &expected : nullptr, &old}, dest, pe, ctx);
  return old;
}

template <Op op, bool compares, class Word>
[[gnu::noinline]] Word fetch(const void* dest, Word expected, Word operand, int pe, shmem_ctx_t ctx) noexcept {
  Word* word = find_word<Word>(dest, pe, ctx);
  if (word == nullptr || !Shortcuts::tick()) [[unlikely]] {
    return fetch_the_long_way<op, compares>(dest, expected, operand, pe, ctx);
  }
  return apply_by_cpu(op, word, operand, compares ? &expected : nullptr);
}

template <Op op, bool compares, class Word>
[[gnu::noinline]] void fetch_later(void* result, const void* dest, Word expected, Word operand, int pe,
                                   shmem_ctx_t ctx) noexcept {
  Word* word = find_word<Word>(dest, pe, ctx);
  if (word == nullptr || result == nullptr) [[unlikely]] {
    return perform({op, sizeof(Word), &operand, compares ? &expected : nullptr, result, Waits::no}, dest, pe, ctx);
  }
  const Word old = apply_by_cpu(op, word, operand, compares ? &expected : nullptr);
  std::memcpy(result, &old, sizeof old);
}

/// The forms of one operation on one type.
template <class T, Op op>
struct Atomic {
  using Word = std::conditional_t<sizeof(T) == sizeof(std::uint64_t), std::uint64_t, std::uint32_t>;
  static constexpr Word unused = 0;
  static constexpr Word one = 1;

  static void plain(T* dest, T value, int pe, shmem_ctx_t ctx) noexcept {
    update<op>(dest, std::bit_cast<Word>(value), pe, ctx);
  }
  static T fetching(T* dest, T value, int pe, shmem_ctx_t ctx) noexcept {
    return std::bit_cast<T>(fetch<op, false>(dest, unused, std::bit_cast<Word>(value), pe, ctx));
  }
  static void nonblocking(T* result, T* dest, T value, int pe, shmem_ctx_t ctx) noexcept {
    fetch_later<op, false>(result, dest, unused, std::bit_cast<Word>(value), pe, ctx);
  }

  // Increments and reads have no operand.
  static void plain_unary(T* dest, int pe, shmem_ctx_t ctx) noexcept { update<op>(dest, one, pe, ctx); }
  static T fetching_unary(const T* dest, int pe, shmem_ctx_t ctx) noexcept {
    return std::bit_cast<T>(fetch<op, false>(dest, unused, one, pe, ctx));
  }
  static void nonblocking_unary(T* result, const T* dest, int pe, shmem_ctx_t ctx) noexcept {
    fetch_later<op, false>(result, dest, unused, one, pe, ctx);
  }

  static T comparing(T* dest, T expected, T value, int pe, shmem_ctx_t ctx) noexcept {
    return static_cast<T>(fetch<op, true, Word>(dest, expected, value, pe, ctx));
  }
  static void nonblocking_comparing(T* result, T* dest, T expected, T value, int pe, shmem_ctx_t ctx) noexcept {
    fetch_later<op, true, Word>(result, dest, expected, value, pe, ctx);
  }
};

// The operations of the table of routines.
// clang-format off
template <class T> constexpr auto& do_atomic_fetch = Atomic<T, Op::no_op>::fetching_unary;
template <class T> constexpr auto& do_atomic_fetch_nbi = Atomic<T, Op::no_op>::nonblocking_unary;
template <class T> constexpr auto& do_atomic_set = Atomic<T, Op::replace>::plain;
template <class T> constexpr auto& do_atomic_swap = Atomic<T, Op::replace>::fetching;
template <class T> constexpr auto& do_atomic_swap_nbi = Atomic<T, Op::replace>::nonblocking;
template <class T> constexpr auto& do_atomic_compare_swap = Atomic<T, Op::replace>::comparing;
template <class T> constexpr auto& do_atomic_compare_swap_nbi = Atomic<T, Op::replace>::nonblocking_comparing;
template <class T> constexpr auto& do_atomic_inc = Atomic<T, Op::sum>::plain_unary;
template <class T> constexpr auto& do_atomic_fetch_inc = Atomic<T, Op::sum>::fetching_unary;
template <class T> constexpr auto& do_atomic_fetch_inc_nbi = Atomic<T, Op::sum>::nonblocking_unary;
template <class T> constexpr auto& do_atomic_add = Atomic<T, Op::sum>::plain;
template <class T> constexpr auto& do_atomic_fetch_add = Atomic<T, Op::sum>::fetching;
template <class T> constexpr auto& do_atomic_fetch_add_nbi = Atomic<T, Op::sum>::nonblocking;
template <class T> constexpr auto& do_atomic_and = Atomic<T, Op::band>::plain;
template <class T> constexpr auto& do_atomic_fetch_and = Atomic<T, Op::band>::fetching;
template <class T> constexpr auto& do_atomic_fetch_and_nbi = Atomic<T, Op::band>::nonblocking;
template <class T> constexpr auto& do_atomic_or = Atomic<T, Op::bor>::plain;
template <class T> constexpr auto& do_atomic_fetch_or = Atomic<T, Op::bor>::fetching;
template <class T> constexpr auto& do_atomic_fetch_or_nbi = Atomic<T, Op::bor>::nonblocking;
template <class T> constexpr auto& do_atomic_xor = Atomic<T, Op::bxor>::plain;
template <class T> constexpr auto& do_atomic_fetch_xor = Atomic<T, Op::bxor>::fetching;
template <class T> constexpr auto& do_atomic_fetch_xor_nbi = Atomic<T, Op::bxor>::nonblocking;
// clang-format on
inline constexpr auto& do_signal_set = do_atomic_set<std::uint64_t>;
inline constexpr auto& do_signal_add = do_atomic_add<std::uint64_t>;

}  // namespace farside::shmem
