// The tables of kernels, one for each SIMD target. Private to this folder.
#pragma once

#include <array>
#include <atomic>

#include "layout/reduce.hpp"
#include "layout/walk.hpp"

namespace farside::layout {

/// Which sides of a move have the layout's shape; the other side is the packed stream.
enum class Direction : std::uint8_t { pack, unpack, mirror };

/// A list of runs, borrowed.
struct RunTable {
  /// The runs [first, last) of a form that is a run table.
  static RunTable of(const Form& form, std::int64_t first, std::int64_t last) {
    return {.count = last - first,
            .offsets = &form.offsets[first],
            .starts = form.starts.empty() ? nullptr : &form.starts[first],
            .common_length = form.item.size(),
            .bitmap = form.bitmap.empty() ? nullptr : form.bitmap.data(),
            .whole_words = form.whole_words};
  }

  [[nodiscard]] Bytes length(std::int64_t i) const {
    return starts != nullptr ? starts[i + 1] - starts[i] : common_length;
  }
  [[nodiscard]] Bytes size() const { return starts != nullptr ? starts[count] - starts[0] : count * common_length; }

  std::int64_t count;
  const Bytes* offsets;
  const Bytes* starts;  ///< null if all runs have the common length
  Bytes common_length;
  const std::uint64_t* bitmap = nullptr;
  bool whole_words = false;
};

/// Kernels take the address that offsets count from on a side that has the shape, and that of the first byte to be
/// moved on a packed side.
struct Movers {
  using Table = void(std::byte* to, const std::byte* from, const RunTable& table);
  /// `mask` is that of the table's summary.
  using Records = void(std::byte* to, const std::byte* from, const RunTable& table, std::uint64_t mask,
                       const Copies& copies);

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
  return array.item->size() / length >= array.item->runs();
}

}  // namespace farside::layout
