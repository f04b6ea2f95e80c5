// The tables of kernels, one for each SIMD target. Private to this folder.
#pragma once

#include <array>
#include <atomic>

#include "layout/reduce.hpp"
#include "layout/walk.hpp"

namespace farside::layout {

/// Which sides of a move have the layout's shape; the other side is the packed stream.
enum class Direction : std::uint8_t { pack, unpack, mirror };

/// Kernels take the address of a form's lowest byte on a side that has its shape, and that of the first byte to be
/// moved on a packed side.
struct Movers {
  using Table = void(std::byte* to, const std::byte* from, const Form& table, std::int64_t first, std::int64_t last);
  using Records = void(std::byte* to, const std::byte* from, const Form& table, std::int64_t count, Bytes stride);

  /// Both addresses are those of the first run.
  void (*grid)(std::byte* to, Steps to_steps, const std::byte* from, Steps from_steps, const Grid& grid);
  std::array<Table*, 3> table;  ///< by Direction
  std::array<Records*, 3> records;
};

using Combiners = std::array<Combiner, std::size_t{op_kinds} * element_kinds>;

/// One entry for each target, null where the build has none.
template <class T>
using PerTarget = std::array<const T*, 5>;
#define FARSIDE_PER_TARGET(table)                                                                      \
  {                                                                                                    \
    HWY_CHOOSE_AVX3_DL(table), HWY_CHOOSE_AVX3(table), HWY_CHOOSE_AVX2(table), HWY_CHOOSE_NEON(table), \
        HWY_CHOOSE_FALLBACK(table)                                                                     \
  }

extern const PerTarget<Movers> all_movers;
extern const PerTarget<Combiners> all_combiners;

/// An index into those; negative until the first use.
inline constinit std::atomic<int> chosen_target{-1};
int choose_default_target() noexcept;

inline int target_index() noexcept {
  const int index = chosen_target.load(std::memory_order_relaxed);
  return index >= 0 ? index : choose_default_target();
}

inline const Movers& movers() noexcept { return *all_movers[target_index()]; }

/// The mean length of an array's runs is at least `length`.
inline bool has_runs_of(const Array& array, Bytes length) noexcept {
  const Layout& item = *array.item;
  return item.size() / length >= (item.dense() ? 1 : item.form()->summary.runs);
}

}  // namespace farside::layout
