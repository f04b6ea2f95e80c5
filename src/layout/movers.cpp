// Chooses a kernel for each batch that the walker finds. Highway compiles this file once for each target.
#include <bit>
#include <cstdlib>
#include <cstring>

#include "layout/kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "layout/movers.cpp"
#include <hwy/foreach_target.h>  // NOLINT(bugprone-suspicious-include)
#include <hwy/highway.h>

#include "layout/blocks-inl.hpp"
#include "layout/masks-inl.hpp"
#include "layout/shuffles-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace farside::layout::HWY_NAMESPACE {
namespace {

/// A grid of short runs that lie close together, on the sides that `direction` names.
template <Direction direction>
bool move_close_runs(std::byte* to, Steps to_steps, const std::byte* from, Steps from_steps, const Grid& grid) {
#if HWY_TARGET <= HWY_AVX3
  const Steps steps = direction == Direction::pack ? from_steps : to_steps;
  const Bytes other_row = direction == Direction::pack ? to_steps.row : from_steps.row;
  const bool rows_follow = other_row == (direction == Direction::mirror ? steps.row : grid.columns * grid.length);
  if ((grid.columns - 1) * steps.column + grid.length <= 64 && (rows_follow || grid.rows == 1)) {
    const std::uint64_t row_mask = repeat_mask(low_bits(grid.length), grid.columns, steps.column);
    if (move_masked<direction>(to, from, row_mask, grid.rows, steps.row)) return true;
  }
#endif
  if (grid.columns < 16) return false;
  for (std::int64_t row = 0; row < grid.rows; ++row, to += to_steps.row, from += from_steps.row) {
#if HWY_TARGET <= HWY_AVX3
    if (move_masked<direction>(to, from, low_bits(grid.length), grid.columns, steps.column)) continue;
#endif
    const std::int64_t done = direction == Direction::pack ? pick_interleaved(to, from, from_steps.column, grid) : 0;
    if (done == 0 && row == 0) return false;
    move_runs(to + done * to_steps.column, to_steps, from + done * from_steps.column, from_steps,
              {grid.length, grid.columns - done, 1});
  }
  return true;
}

void move_grid(std::byte* to, Steps to_steps, const std::byte* from, Steps from_steps, const Grid& grid) {
  const Bytes length = grid.length;
  if (grid.rows > 1) {
    const bool to_turned = std::abs(to_steps.row) < std::abs(to_steps.column);
    const bool from_turned = std::abs(from_steps.row) < std::abs(from_steps.column);
    if (to_turned && (from_turned || length < 128)) {
      return move_grid(to, turned(to_steps), from, turned(from_steps), turned(grid));
    }
    if (from_turned && length < 128) return transpose(to, to_steps, from, from_steps, grid);
  }
  if (to_steps.column == length && from_steps.column == length) {
    const Bytes row = grid.columns * length;
    if (to_steps.row == row && from_steps.row == row) return Huge{grid.rows * row}(to, from);
    return move_grid(to, {to_steps.row, 0}, from, {from_steps.row, 0}, {row, grid.rows, 1});
  }
  if (std::max(to_steps.column, from_steps.column) <= 32 && std::min(to_steps.column, from_steps.column) >= length) {
    if (to_steps.column == length) {
      if (move_close_runs<Direction::pack>(to, to_steps, from, from_steps, grid)) return;
    } else if (from_steps.column == length) {
      if (move_close_runs<Direction::unpack>(to, to_steps, from, from_steps, grid)) return;
    } else if (to_steps.column == from_steps.column) {
      if (move_close_runs<Direction::mirror>(to, to_steps, from, from_steps, grid)) return;
    }
  }
  move_runs(to, to_steps, from, from_steps, grid);
}

/// Where a byte lies on each side, given its place in the layout and in the stream.
template <Direction direction>
struct Sides {
  static HWY_INLINE Bytes to(Bytes place, Bytes packed) { return direction == Direction::pack ? packed : place; }
  static HWY_INLINE Bytes from(Bytes place, Bytes packed) { return direction == Direction::unpack ? packed : place; }
};

template <Direction direction>
void move_table(std::byte* to, const std::byte* from, const Form& table, std::int64_t first, std::int64_t last) {
  using Side = Sides<direction>;
  const Bytes* offsets = table.offsets.data();
#if HWY_TARGET <= HWY_AVX3
  if (!table.bitmap.empty() &&
      can_shuffle<direction>(table.summary.length_bits | table.offset_bits | leading_address<direction>(to, from))) {
    const Bytes start = offsets[first];
    return sweep<direction>(to + Side::to(start, 0), from + Side::from(start, 0),
                            offsets[last - 1] + run_length(table, last - 1) - start, BitmapMasks(table, start));
  }
#endif
  if (table.kind == Form::Kind::ragged) {
    const Bytes* starts = table.starts.data();
    for (Bytes packed = 0; first < last; ++first) {
      const Bytes length = starts[first + 1] - starts[first];
      move_any(to + Side::to(offsets[first], packed), from + Side::from(offsets[first], packed), length);
      packed += length;
    }
    return;
  }
  const Bytes length = table.item.size();
  with_move(length, [&](auto move) HWY_ATTR {
    Bytes packed = 0;
#pragma GCC unroll 2
    for (const Bytes* offset = offsets + first; offset != offsets + last; ++offset, packed += length) {
      const Bytes place = *offset;
      move(to + Side::to(place, packed), from + Side::from(place, packed));
    }
  });
}

template <Direction direction>
void move_records(std::byte* to, const std::byte* from, const Form& table, std::int64_t count, Bytes stride) {
  using Side = Sides<direction>;
#if HWY_TARGET <= HWY_AVX3
  if (table.summary.mask != 0 && move_masked<direction>(to, from, table.summary.mask, count, stride)) return;
#endif
  const Bytes size = table_size(table, 0, table.count);
  const Steps to_steps{Side::to(stride, size), 0};
  const Steps from_steps{Side::from(stride, size), 0};
  if (count < 8 || size > 512 || (table.count > 8 && table.kind == Form::Kind::list)) {
    for (std::int64_t i = 0; i < count; ++i) {
      move_table<direction>(to + i * to_steps.column, from + i * from_steps.column, table, 0, table.count);
    }
    return;
  }
  // Field by field, each with a loop for its own length, over as many records as stay in the nearest cache.
  const std::int64_t batch = std::abs(stride) <= 128 ? 64 : 32;
  for (std::int64_t done = 0; done < count; done += batch) {
    Bytes packed = done * size;
    for (std::int64_t field = 0; field < table.count; ++field) {
      const Bytes place = done * stride + table.offsets[field];
      const Grid column{run_length(table, field), std::min(batch, count - done), 1};
      move_runs(to + Side::to(place, packed), to_steps, from + Side::from(place, packed), from_steps, column);
      packed += column.length;
    }
  }
}

constexpr Movers kernels{
    move_grid,
    {move_table<Direction::pack>, move_table<Direction::unpack>, move_table<Direction::mirror>},
    {move_records<Direction::pack>, move_records<Direction::unpack>, move_records<Direction::mirror>}};

}  // namespace
}  // namespace farside::layout::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace farside::layout {
constinit const PerTarget<Movers> all_movers FARSIDE_PER_TARGET(kernels);
}
#endif
