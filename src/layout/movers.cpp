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
HWY_NOINLINE bool move_close_runs(std::byte* to, Steps to_steps, const std::byte* from, Steps from_steps,
                                  const Grid& grid) {
#if HWY_TARGET <= HWY_AVX3
  const Steps steps = direction == Direction::pack ? from_steps : to_steps;
  const Bytes other_row = direction == Direction::pack ? to_steps.row : from_steps.row;
  const bool rows_follow = other_row == (direction == Direction::mirror ? steps.row : grid.columns * grid.length);
  if ((grid.columns - 1) * steps.column + grid.length <= 64 && (rows_follow || grid.rows == 1)) {
    const std::uint64_t row_mask = repeat_mask(low_bits(grid.length), grid.columns, steps.column);
    if (move_masked<direction>(to, from, row_mask, {grid.rows, steps.row, nullptr})) return true;
  }
#endif
  if (grid.columns < 16) return false;
  for (std::int64_t row = 0; row < grid.rows; ++row, to += to_steps.row, from += from_steps.row) {
#if HWY_TARGET <= HWY_AVX3
    if (move_masked<direction>(to, from, low_bits(grid.length), {grid.columns, steps.column, nullptr})) continue;
#endif
    const std::int64_t done = direction == Direction::pack ? pick_interleaved(to, from, from_steps.column, grid) : 0;
    if (done == 0 && row == 0) return false;
    move_runs(to + done * to_steps.column, to_steps, from + done * from_steps.column, from_steps,
              {grid.length, grid.columns - done, 1});
  }
  return true;
}

void move_grid(std::byte* to, Steps to_steps, const std::byte* from, Steps from_steps, const Grid& grid);

/// The ways that pay only for a grid of some size.
HWY_NOINLINE void move_large_grid(std::byte* to, Steps to_steps, const std::byte* from, Steps from_steps,
                                  const Grid& grid) {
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
  if (grid.columns < 4 && grid.rows >= 8 && length <= 64) return move_tiles(to, to_steps, from, from_steps, grid);
  move_runs(to, to_steps, from, from_steps, grid);
}

void move_grid(std::byte* to, Steps to_steps, const std::byte* from, Steps from_steps, const Grid& grid) {
  if (grid.columns * grid.rows <= 32) return move_runs(to, to_steps, from, from_steps, grid);
  move_large_grid(to, to_steps, from, from_steps, grid);
}

template <Direction direction>
void move_table(std::byte* to, const std::byte* from, const RunTable& table) {
  using Side = Sides<direction>;
#if HWY_TARGET <= HWY_AVX3
  if (move_by_bitmap<direction>(to, from, table)) return;
#endif
  const std::span offsets(table.offsets, table.count);
  const Bytes* start = table.starts;
  if (start == nullptr) return move_listed<direction>(to, from, offsets, table.common_length, table.common_length);
  Bytes packed = 0;
  for (const Bytes place : offsets) {
    const Bytes length = start[1] - start[0];
    move_any(to + Side::to(place, packed), from + Side::from(place, packed), length);
    packed += length, ++start;
  }
}

template <Direction direction>
void move_records(std::byte* to, const std::byte* from, const RunTable& table, [[maybe_unused]] std::uint64_t mask,
                  const Copies& copies) {
  using Side = Sides<direction>;
#if HWY_TARGET <= HWY_AVX3
  if (mask != 0 && move_masked<direction>(to, from, mask, copies)) return;
#endif
  if (table.starts == nullptr && table.bitmap == nullptr && (table.count >= 4 || copies.count < 8)) {
    return move_listed<direction>(to, from, std::span(table.offsets, table.count), table.common_length,
                                  table.common_length, copies);
  }
  const Bytes size = table.size();
  if (copies.count < 8 || size > 512 || table.bitmap != nullptr) {
    for (std::int64_t i = 0; i < copies.count; ++i) {
      move_table<direction>(to + Side::to(copies[i], i * size), from + Side::from(copies[i], i * size), table);
    }
    return;
  }
  // Field by field, each with a loop for its own length, over as many records as stay in the nearest cache.
  const std::int64_t batch = table.count <= 4 ? 64 : 32;
  for (std::int64_t done = 0; done < copies.count; done += batch) {
    const std::int64_t count = std::min(batch, copies.count - done);
    Bytes packed = done * size;
    for (std::int64_t field = 0; field < table.count; packed += table.length(field++)) {
      const Bytes place = done * copies.stride + table.offsets[field];
      std::byte* out = to + Side::to(place, packed);
      const std::byte* in = from + Side::from(place, packed);
      if (copies.offsets != nullptr) {
        move_listed<direction>(out, in, std::span(copies.offsets + done, count), table.length(field), size);
      } else {
        move_runs(out, {Side::to(copies.stride, size), 0}, in, {Side::from(copies.stride, size), 0},
                  {table.length(field), count, 1});
      }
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
