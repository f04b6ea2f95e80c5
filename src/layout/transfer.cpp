#include "layout/transfer.hpp"

#include "layout/kernels.hpp"

namespace farside::layout {
namespace {

/// Hands the walker's batches to the kernels. On a side that has the layout's shape the address is the base; on a
/// packed side it moves on.
template <Direction direction>
class Mover {
 public:
  Mover(std::byte* to, const std::byte* from) : to_(to), from_(from) {}

  void move(const Array& array, Bytes offset, Bytes size) { Walker(*this).walk(array, offset, size); }
  static constexpr bool done() { return false; }

  void run(Bytes at, Bytes length) {
    copy_bytes(to(at), from(at), length);
    advance(length);
  }

  void grid(Bytes at, const Grid& grid, Steps steps) {
    const Steps packed{grid.length, grid.columns * grid.length};
    movers().grid(to(at), packs ? packed : steps, from(at), unpacks ? packed : steps, grid);
    advance(grid.rows * packed.row);
  }

  void table(Bytes at, const Form& form, std::int64_t first, std::int64_t last) {
    const RunTable table = RunTable::of(form, first, last);
    movers().table[static_cast<int>(direction)](to(at), from(at), table);
    advance(table.size());
  }

  bool records(Bytes at, const Layout& item, const Copies& copies) {
    const Form& form = *item.form();
    if (is_run_table(form)) {
      move_records(at, RunTable::of(form, 0, form.count), form, copies);
    } else if (copies.count >= 4 && form.summary.runs <= std::min(most_listed_runs, 8 * copies.count)) {
      list_and_move_records(at, item, copies);
    } else {
      return false;
    }
    return true;
  }

 private:
  static constexpr bool packs = direction == Direction::pack;
  static constexpr bool unpacks = direction == Direction::unpack;

  static constexpr std::int64_t most_listed_runs = 256;

  void move_records(Bytes at, const RunTable& table, const Form& form, const Copies& copies) {
    movers().records[static_cast<int>(direction)](to(at), from(at), table, form.summary.mask, copies);
    advance(copies.count * table.size());
  }

  /// Many copies of a small nested item: it is walked once, not once for each.
  [[gnu::noinline]] void list_and_move_records(Bytes at, const Layout& item, const Copies& copies) {
    std::array<Bytes, most_listed_runs> offsets;
    std::array<Bytes, most_listed_runs + 1> starts;
    starts[0] = 0;
    std::int64_t count = 0;
    bool uniform = true;
    for_each_run({&item, 1, 0}, 0, item.size(), [&](Bytes place, Bytes length) {
      offsets[count] = place - item.lowest();
      starts[count + 1] = starts[count] + length;
      uniform = uniform && length == starts[1];
      return ++count < most_listed_runs;
    });
    move_records(at, {count, offsets.data(), uniform ? nullptr : starts.data(), starts[1]}, *item.form(), copies);
  }

  [[nodiscard]] std::byte* to(Bytes at) const { return packs ? to_ : address(to_, at); }
  [[nodiscard]] const std::byte* from(Bytes at) const { return unpacks ? from_ : address(from_, at); }
  void advance(Bytes size) {
    if (packs) to_ += size;
    if (unpacks) from_ += size;
  }

  std::byte* to_;
  const std::byte* from_;
};

/// Whether one walk serves both arrays. Comparing two long lists is not worth it for a short copy.
bool alike(const Array& a, const Array& b, Bytes size) {
  if (a.stride != b.stride && a.count > 1 && b.count > 1) return false;
  const Layout& item = *a.item;
  if (&item == b.item) return true;
  if (!item.dense() && item.form() != b.item->form() && item.form()->summary.entries > 16 + size) return false;
  return same_shape(item, *b.item);
}

/// Part of a stream that is a single grid.
struct Patch {
  Bytes at;
  Grid grid;
  Steps steps;
};

/// Looks at the first batch of a walk.
class FirstBatch {
 public:
  static std::optional<Patch> as_patch(const Array& array, Bytes offset, Bytes size) {
    FirstBatch batch;
    Walker(batch).walk(array, offset, size);
    const Grid& grid = batch.patch_.grid;
    return grid.length * grid.columns * grid.rows == size ? std::optional(batch.patch_) : std::nullopt;
  }

  [[nodiscard]] bool done() const { return done_; }
  void grid(Bytes at, const Grid& grid, Steps steps) { patch_ = {at, grid, steps}, done_ = true; }
  void run(Bytes /*at*/, Bytes /*length*/) { done_ = true; }
  void table(Bytes /*at*/, const Form& /*form*/, std::int64_t /*first*/, std::int64_t /*last*/) { done_ = true; }
  bool records(Bytes /*at*/, const Layout& /*item*/, const Copies& /*copies*/) { return done_ = true; }

 private:
  Patch patch_{};
  bool done_ = false;
};

/// Copies between grids that differ only in their steps, such as equal patches of two matrices.
bool copy_patch(const Source& from, const Destination& to, Bytes offset, Bytes size) {
  const std::optional<Patch> in = FirstBatch::as_patch(from.array, offset, size);
  const std::optional<Patch> out = in ? FirstBatch::as_patch(to.array, offset, size) : std::nullopt;
  if (!in || !out || in->grid.length != out->grid.length || in->grid.columns != out->grid.columns) return false;
  movers().grid(address(to.base, out->at), out->steps, address(from.base, in->at), in->steps, in->grid);
  return true;
}

/// Unlike shapes of short runs meet in a buffer that stays in the nearest cache, so that each has its own kernel.
[[gnu::noinline]] void copy_through_tile(const Source& from, const Destination& to, Bytes offset, Bytes size) {
  alignas(64) std::array<std::byte, 12288> room;
  for (const Bytes stop = offset + size; offset < stop; offset += std::ssize(room)) {
    const std::span tile(room.data(), std::min(std::ssize(room), stop - offset));
    pack(from, offset, tile);
    unpack(tile, to, offset);
  }
}

}  // namespace

void detail::pack_scattered(const Source& from, Bytes offset, std::span<std::byte> packed) noexcept {
  Mover<Direction::pack>(packed.data(), from.base).move(from.array, offset, std::ssize(packed));
}

void detail::unpack_scattered(std::span<const std::byte> packed, const Destination& to, Bytes offset) noexcept {
  Mover<Direction::unpack>(to.base, packed.data()).move(to.array, offset, std::ssize(packed));
}

void detail::copy_scattered(const Source& from, const Destination& to, Bytes offset, Bytes size) noexcept {
  if (size == 0) return;
  if (from.array.dense()) return unpack_scattered(std::span(from.first_byte() + offset, size), to, offset);
  if (to.array.dense()) return pack_scattered(from, offset, std::span(to.first_byte() + offset, size));
  if (alike(from.array, to.array, size)) {
    const Bytes shift = from.array.item->lowest() - to.array.item->lowest();
    return Mover<Direction::mirror>(to.base, address(from.base, shift)).move(to.array, offset, size);
  }
  if (copy_patch(from, to, offset, size)) return;
  // A run that is long enough to pay for a seek on the other side serves as that side's packed buffer.
  constexpr Bytes long_run = 1024;
  const bool into_runs = has_runs_of(to.array, long_run);
  if (!into_runs && !has_runs_of(from.array, long_run)) return copy_through_tile(from, to, offset, size);
  for_each_run(into_runs ? to.array : from.array, offset, size, [&](Bytes at, Bytes length) {
    if (into_runs) {
      pack(from, offset, std::span(address(to.base, at), length));
    } else {
      unpack(std::span(address(from.base, at), length), to, offset);
    }
    offset += length;
    return true;
  });
}

std::optional<Bytes> footprint_of_grid(const Array& array) noexcept {
  const std::optional<Patch> patch = FirstBatch::as_patch(array, 0, array.size());
  if (!patch) return std::nullopt;
  // Runs whose distance is a multiple of a large power of two leave the cache's sets between them unused.
  const Bytes step = patch->steps.column;
  const Bytes each = std::max({patch->grid.length, Bytes{64}, std::min<Bytes>(step & -step, 4096)});
  return std::min(array.size() / patch->grid.length, (array.end() - array.lowest()) / each + 1) * each;
}

std::span<Run> list_runs(const Array& array, Bytes offset, Bytes size, std::span<Run> room) noexcept {
  std::size_t used = 0;
  for_each_run(array, offset, size, [&](Bytes at, Bytes length) {
    if (used > 0 && room[used - 1].offset + room[used - 1].length == at) {
      room[used - 1].length += length;
      return true;
    }
    if (used == room.size()) return false;
    room[used++] = {at, length};
    return true;
  });
  return room.first(used);
}

void detail::copy_long(std::byte* to, const std::byte* from, Bytes size) noexcept {
  // From the size of the second-level cache on, glibc leaves `rep movsb` for loops that take a tenth to a quarter
  // longer, even with streaming stores.
  for (Bytes done = 0; done < size; done += longest_memcpy) {
    std::memcpy(to + done, from + done, static_cast<std::size_t>(std::min(longest_memcpy, size - done)));
  }
}

}  // namespace farside::layout
