// The one walker. It seeks to a place in the packed stream, and hands what follows to a visitor in the largest
// regular batches that it can. Private to this folder.
#pragma once

#include <algorithm>

#include "layout/form.hpp"

namespace farside::layout {

/// Rows of equally long runs; the stream goes along each row in turn.
struct Grid {
  Bytes length;
  std::int64_t columns;
  std::int64_t rows;
};

/// How far apart the runs of a grid lie.
struct Steps {
  Bytes column;
  Bytes row;
};

/// The same runs, taken column by column.
inline Grid turned(const Grid& grid) noexcept { return {grid.length, grid.rows, grid.columns}; }
inline Steps turned(Steps steps) noexcept { return {steps.row, steps.column}; }

/// Where copies of something lie: at the offsets if there are any, else a stride apart.
struct Copies {
  std::int64_t count;
  Bytes stride;
  const Bytes* offsets;

  [[nodiscard]] Bytes operator[](std::int64_t i) const { return offsets != nullptr ? offsets[i] : i * stride; }
};

inline constexpr Copies one_copy{1, 0, nullptr};

/// Positions count from the array's base. The walk ends early once the visitor is done.
template <class V>
concept Visitor = requires(V visitor, Bytes at, std::int64_t index, const Form& table, const Layout& item) {
  visitor.run(at, Bytes{});
  visitor.grid(at, Grid{}, Steps{});
  visitor.table(at, table, index, index);  // the runs [first, last) of a run table
  visitor.records(at, item, Copies{});     // returns false to be shown the copies one by one
  visitor.done();
};

template <Visitor V>
class Walker {
 public:
  explicit Walker(V& visitor) : visitor_(visitor) {}

  /// Visits the bytes [offset, offset + size) of the array's stream.
  void walk(const Array& array, Bytes offset, Bytes size) {
    if (size == 0) return;
    if (size == array.size()) return copies(*array.item, 0, array.count, array.stride);
    part_of_copies(*array.item, 0, array.stride, offset, size);
  }

 private:
  // Below, `origin` is the position that a layout's own offsets count from, and no size or count is zero.

  void copies(const Layout& item, Bytes origin, std::int64_t count, Bytes stride) {
    const Bytes at = origin + item.lowest();
    if (item.dense()) {
      if (count == 1 || stride == item.size()) return visitor_.run(at, count * item.size());
      return visitor_.grid(at, {item.size(), count, 1}, {stride, 0});
    }
    const Form& form = *item.form();
    if (form.kind == Form::Kind::stride) {
      if (count == 1) return copies(form.item, at, form.count, form.stride);
      if (form.count * form.stride == stride) return copies(form.item, at, count * form.count, form.stride);
      if (form.item.dense()) {
        return visitor_.grid(at + form.item.lowest(), {form.item.size(), form.count, count}, {form.stride, stride});
      }
    } else if (count == 1 && is_run_table(form)) {
      return visitor_.table(at, form, 0, form.count);
    }
    records(item, origin, {count, stride, nullptr});
  }

  void records(const Layout& item, Bytes origin, const Copies& copies) {
    if (copies.count > 1 && visitor_.records(origin + item.lowest(), item, copies)) return;
    for (std::int64_t i = 0; i < copies.count && !visitor_.done(); ++i) part(item, origin + copies[i], 0, item.size());
  }

  void part_of_copies(const Layout& item, Bytes origin, Bytes stride, Bytes offset, Bytes size) {
    if (item.dense() && stride == item.size()) return visitor_.run(origin + item.lowest() + offset, size);
    cut(
        item.size(), offset, size,
        [&](std::int64_t index, Bytes skip, Bytes length) { part(item, origin + index * stride, skip, length); },
        [&](std::int64_t first, std::int64_t last) { copies(item, origin + first * stride, last - first, stride); });
  }

  void part(const Layout& layout, Bytes origin, Bytes offset, Bytes size) {
    const Bytes at = origin + layout.lowest();
    if (layout.dense()) return visitor_.run(at + offset, size);
    const Form& form = *layout.form();
    switch (form.kind) {
      case Form::Kind::stride:
        if (size == layout.size()) return copies(form.item, at, form.count, form.stride);
        return part_of_copies(form.item, at, form.stride, offset, size);
      case Form::Kind::list:
        if (size == layout.size()) return entries(form, at, 0, form.count);
        return cut(
            form.item.size(), offset, size,
            [&](std::int64_t index, Bytes skip, Bytes length) { entry(form, at, index, skip, length); },
            [&](std::int64_t first, std::int64_t last) { entries(form, at, first, last); });
      case Form::Kind::ragged:
      case Form::Kind::sequence:
        return part_of_uneven(form, at, offset, offset + size);
    }
  }

  /// Splits a range of equally long units into a partial head, whole units [first, last) and a partial tail.
  template <class Partial, class Whole>
  void cut(Bytes unit, Bytes offset, Bytes size, Partial partial, Whole whole) {
    std::int64_t first = offset / unit;
    if (const Bytes skip = offset % unit; skip != 0) {
      const Bytes head = std::min(size, unit - skip);
      partial(first++, skip, head);
      size -= head;
    }
    const std::int64_t last = first + size / unit;
    if (last > first && !visitor_.done()) whole(first, last);
    if (size % unit != 0 && !visitor_.done()) partial(last, 0, size % unit);
  }

  void part_of_uneven(const Form& form, Bytes at, Bytes offset, Bytes stop) {
    const std::vector<Bytes>& starts = form.starts;
    const auto holder = [&](Bytes place) {
      return std::upper_bound(starts.begin(), starts.end(), place) - starts.begin() - 1;
    };
    std::int64_t first = offset == 0 ? 0 : holder(offset);
    const std::int64_t last = stop == starts.back() ? form.count : holder(stop);
    if (offset > starts[first]) {
      entry(form, at, first, offset - starts[first], std::min(stop, starts[first + 1]) - offset);
      if (first++ == last) return;
    }
    if (last > first && !visitor_.done()) entries(form, at, first, last);
    if (stop > starts[last] && !visitor_.done()) entry(form, at, last, 0, stop - starts[last]);
  }

  /// Part of one block of a list, or of one part of a sequence.
  void entry(const Form& form, Bytes at, std::int64_t index, Bytes offset, Bytes size) {
    if (form.kind == Form::Kind::sequence) return part(form.parts[index], at, offset, size);
    if (form.kind == Form::Kind::list) return part(form.item, at + form.offsets[index], offset, size);
    part_of_copies(form.item, at + form.offsets[index], form.stride, offset, size);
  }

  void entries(const Form& form, Bytes at, std::int64_t first, std::int64_t last) {
    if (is_run_table(form)) return visitor_.table(at, form, first, last);
    if (form.kind == Form::Kind::list) return records(form.item, at, {last - first, 0, &form.offsets[first]});
    for (std::int64_t i = first; i < last && !visitor_.done(); ++i) {
      if (form.kind == Form::Kind::sequence) {
        copies(form.parts[i], at, 1, 0);
      } else {
        copies(form.item, at + form.offsets[i], (form.starts[i + 1] - form.starts[i]) / form.item.size(), form.stride);
      }
    }
  }

  V& visitor_;
};

/// A visitor that takes batches apart. `Take(position, length)` returns whether it wants more.
template <class Take>
class RunByRun {
 public:
  explicit RunByRun(Take take) : take_(take) {}

  [[nodiscard]] bool done() const { return done_; }
  void run(Bytes at, Bytes length) { done_ = !take_(at, length); }

  void grid(Bytes at, Grid grid, Steps steps) {
    for (std::int64_t row = 0; row < grid.rows && !done_; ++row) {
      for (std::int64_t column = 0; column < grid.columns && !done_; ++column) {
        run(at + row * steps.row + column * steps.column, grid.length);
      }
    }
  }

  void table(Bytes at, const Form& form, std::int64_t first, std::int64_t last) {
    for (std::int64_t i = first; i < last && !done_; ++i) run(at + form.offsets[i], run_length(form, i));
  }

  static bool records(Bytes /*at*/, const Layout& /*item*/, const Copies& /*copies*/) { return false; }

 private:
  Take take_;
  bool done_ = false;
};

template <class Take>
void for_each_run(const Array& array, Bytes offset, Bytes size, Take take) {
  RunByRun<Take> visitor(take);
  Walker(visitor).walk(array, offset, size);
}

/// `base + at`, for a base that may be null.
template <class Byte>
Byte* address(Byte* base, Bytes at) noexcept {
  return reinterpret_cast<Byte*>(reinterpret_cast<std::intptr_t>(base) + at);
}

}  // namespace farside::layout
