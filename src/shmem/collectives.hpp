// Collectives, on teams and on active sets.
#pragma once

#include <shmem.h>

#include <bit>
#include <cstddef>
#include <type_traits>

#include "layout/reduce.hpp"

namespace farside::shmem {

struct ActiveSet {
  int start;
  int log_stride;
  int size;
  const long* sync;
};

/// Who takes part.
struct Members {
  Members(shmem_team_t handle) noexcept : team(handle) {}
  Members(const ActiveSet& members) noexcept : set(&members) {}

  shmem_team_t team = SHMEM_TEAM_INVALID;
  const ActiveSet* set = nullptr;
};

/// `count` elements of `size` bytes, from or for each member.
struct Buffers {
  void* dest;
  const void* source;
  std::size_t count;
  std::size_t size;
};

enum class Combination : std::uint8_t { reduce, inclusive_scan, exclusive_scan };

// These return zero, for success. A failure ends the job.
int do_sync(Members members) noexcept;
int do_barrier(Members members) noexcept;
int broadcast(Members members, const Buffers& buffers, int root) noexcept;
int collect(Members members, const Buffers& buffers, bool equal_counts) noexcept;
int alltoall(Members members, const Buffers& buffers, std::ptrdiff_t dest_stride,
             std::ptrdiff_t source_stride) noexcept;
int combine(Members members, const Buffers& buffers, Combination how, layout::Op op, layout::Element element) noexcept;

template <class T>
constexpr layout::Element element_of() noexcept {
  using layout::Element;
  if (std::is_same_v<T, float>) return Element::float32;
  if (std::is_same_v<T, double>) return Element::float64;
  if (std::is_same_v<T, long double>) return Element::long_double;
  if (std::is_same_v<T, farside_complexf>) return Element::complex_float32;
  if (std::is_same_v<T, farside_complexd>) return Element::complex_float64;
  // Integers come by rising size, each signed and then unsigned.
  return static_cast<Element>(2 * std::countr_zero(sizeof(T)) + (std::is_signed_v<T> ? 0 : 1));
}
static_assert(element_of<std::int8_t>() == layout::Element::int8);
static_assert(element_of<std::uint64_t>() == layout::Element::uint64);

// The operations of the table of routines.

template <class T>
int do_broadcast(Members members, void* dest, const void* source, std::size_t count, int root) noexcept {
  return broadcast(members, {dest, source, count, sizeof(T)}, root);
}

template <class T, bool equal_counts = false>
int do_collect(Members members, void* dest, const void* source, std::size_t count) noexcept {
  return collect(members, {dest, source, count, sizeof(T)}, equal_counts);
}

template <class T>
int do_alltoalls(Members members, void* dest, const void* source, std::ptrdiff_t dst, std::ptrdiff_t sst,
                 std::size_t count) noexcept {
  return alltoall(members, {dest, source, count, sizeof(T)}, dst, sst);
}

template <class T>
int do_alltoall(Members members, void* dest, const void* source, std::size_t count) noexcept {
  return do_alltoalls<T>(members, dest, source, 1, 1, count);
}

template <class T, layout::Op op, Combination how = Combination::reduce>
int reduce(Members members, T* dest, const T* source, std::size_t count) noexcept {
  return combine(members, {dest, source, count, sizeof(T)}, how, op, element_of<T>());
}

// clang-format off
template <class T> constexpr auto& do_fcollect = do_collect<T, true>;
template <class T> constexpr auto& do_and_reduce = reduce<T, layout::Op::band>;
template <class T> constexpr auto& do_or_reduce = reduce<T, layout::Op::bor>;
template <class T> constexpr auto& do_xor_reduce = reduce<T, layout::Op::bxor>;
template <class T> constexpr auto& do_min_reduce = reduce<T, layout::Op::min>;
template <class T> constexpr auto& do_max_reduce = reduce<T, layout::Op::max>;
template <class T> constexpr auto& do_sum_reduce = reduce<T, layout::Op::sum>;
template <class T> constexpr auto& do_prod_reduce = reduce<T, layout::Op::prod>;
template <class T> constexpr auto& do_sum_inscan = reduce<T, layout::Op::sum, Combination::inclusive_scan>;
template <class T> constexpr auto& do_sum_exscan = reduce<T, layout::Op::sum, Combination::exclusive_scan>;
// clang-format on

}  // namespace farside::shmem
