// The builders, which bring every description into normal form. docs/datatypes.md states the rules.
#include "layout/layout.hpp"

#include <algorithm>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "base/error.hpp"
#include "layout/form.hpp"
#include "layout/walk.hpp"

namespace farside::layout {
namespace {

using Block = Layout::Block;
using Blocks = std::vector<Block>;

/// A description of `entries` entries is rebuilt from its runs, forgetting how it was written, if it has at most
/// this many. The limit keeps a form's size in proportion to its description.
std::int64_t flattening_limit(std::size_t entries) { return 64 + 4 * static_cast<std::int64_t>(entries); }

void check_count(std::int64_t count) {
  if (count < 0) fail(Fault::type, "the datatype has a negative count or length, {}", count);
}

bool is(Form::Kind kind, const Layout& layout) { return !layout.dense() && layout.form()->kind == kind; }

/// The first of the copies that make up a layout of kind `stride`.
Layout first_copy(const Layout& layout) { return layout.form()->item.shifted(layout.lowest()); }

/// Whether copies of `item`, `stride` apart, go on with the stride that `item` has inside.
bool continues(const Layout& item, Bytes stride) {
  return is(Form::Kind::stride, item) && item.form()->count * item.form()->stride == stride;
}

/// Repeats an item that is not empty, at least once, and joins levels where the stride allows.
Layout nest(const Layout& item, std::int64_t count, Bytes stride) {
  if (count == 1) return item;
  if (item.dense() && stride == item.size()) return Layout::run(bounded_product(count, stride)).shifted(item.lowest());
  if (!continues(item, stride)) return Form::make_stride(item, count, stride);
  return Form::make_stride(first_copy(item), bounded_product(count, item.form()->count), item.form()->stride);
}

/// Appends a block, or lengthens the last one if the new one goes on where that ends.
void append(Blocks& blocks, Block block, Bytes stride) {
  if (!blocks.empty()) {
    Block& last = blocks.back();
    if (bounded_product(last.count - 1, stride) + stride == block.offset - last.offset) {
      last.count = bounded(last.count + block.count);
      return;
    }
  }
  blocks.push_back(block);
}

/// Cuts blocks into pieces of equal length, unless that would more than double their number. Says whether it did.
bool equalise(Blocks& blocks, Bytes stride) {
  std::int64_t piece = blocks.front().count;
  std::int64_t total = 0;
  for (const Block& block : blocks) {
    if (block.count != piece && block.count % piece != 0) piece = std::gcd(piece, block.count);
    total = bounded(total + block.count);
  }
  const std::int64_t pieces = total / piece;
  if (pieces == std::ssize(blocks)) return true;
  if (pieces > 2 * std::ssize(blocks)) return false;
  Blocks cut;
  cut.reserve(pieces);
  for (const Block& block : blocks) {
    for (std::int64_t done = 0; done < block.count; done += piece) {
      cut.push_back({bounded(block.offset + bounded_product(done, stride)), piece});
    }
  }
  blocks = std::move(cut);
  return true;
}

bool has_period(const Blocks& blocks, std::size_t period) {
  const Bytes step = blocks[period].offset - blocks[0].offset;
  return std::equal(blocks.begin() + static_cast<std::ptrdiff_t>(period), blocks.end(), blocks.begin(),
                    [step](Block later, Block earlier) {
                      return later.count == earlier.count && later.offset - earlier.offset == step;
                    });
}

/// The fewest blocks of which the whole list is a regular repetition. Every other period that divides the list's
/// length is a multiple of this one, so prime factors can be taken out one at a time.
std::size_t shortest_period(const Blocks& blocks) {
  if (has_period(blocks, 1)) return 1;
  std::size_t period = blocks.size();
  for (std::size_t rest = period, factor = 2; rest > 1; ++factor) {
    if (factor * factor > rest) factor = rest;
    for (; rest % factor == 0; rest /= factor) {
      if (has_period(blocks, period / factor)) period /= factor;
    }
  }
  return period;
}

/// The normal form of blocks that came through append().
Layout from_blocks(const Layout& item, Bytes stride, Blocks blocks) {
  if (blocks.empty()) return {};
  if (blocks.size() == 1) return nest(item, blocks[0].count, stride).shifted(blocks[0].offset);
  const bool uniform = equalise(blocks, stride);
  const std::size_t period = shortest_period(blocks);
  if (period < blocks.size()) {
    Blocks first;
    for (const Block& block : std::span(blocks).first(period)) append(first, block, stride);
    return nest(from_blocks(item, stride, std::move(first)), static_cast<std::int64_t>(blocks.size() / period),
                blocks[period].offset - blocks[0].offset);
  }
  return uniform ? Form::make_list(nest(item, blocks[0].count, stride), blocks)
                 : Form::make_ragged(item, stride, blocks);
}

/// Collects runs, to build the one form that depends on nothing but them.
class Flattening {
 public:
  explicit Flattening(std::int64_t runs) { runs_.reserve(runs); }

  void add(const Array& array, Bytes shift) {
    if (array.count == 0) return;
    bounded_product(array.count - 1, array.stride);
    for_each_run(array, 0, bounded_product(array.count, array.item->size()), [&](Bytes at, Bytes length) {
      append(runs_, {bounded(at + shift), length}, 1);
      return true;
    });
  }

  Layout finish() { return from_blocks(Layout::one_byte, 1, std::exchange(runs_, {})); }

 private:
  Blocks runs_;
};

/// Whether `count` copies of `item`, `stride` apart, leave `budget` runs enough; if so, takes them out of it.
bool afford_runs(std::int64_t& budget, const Layout& item, std::int64_t count, Bytes stride) {
  if (item.dense() && stride == item.size()) count = std::min<std::int64_t>(count, 1);
  std::int64_t runs = 0;
  if (__builtin_mul_overflow(count, item.runs(), &runs) || runs > budget) return false;
  budget -= runs;
  return true;
}

/// The parts as one index list, if each is a copy of one item, or a row of copies with one stride.
std::optional<Layout> as_rows_of(const Layout& item, Bytes stride, std::span<const Layout> parts) {
  Blocks blocks;
  for (const Layout& part : parts) {
    if (same_shape(part, item)) {
      blocks.push_back({part.lowest() - item.lowest(), 1});
    } else if (is(Form::Kind::stride, part) && part.form()->stride == stride && same_shape(part.form()->item, item)) {
      blocks.push_back({part.lowest() + part.form()->item.lowest() - item.lowest(), part.form()->count});
    } else {
      return std::nullopt;
    }
  }
  return Layout::indexed(item, stride, blocks);
}

std::optional<Layout> as_rows(std::span<const Layout> parts) {
  const Layout& largest = *std::max_element(parts.begin(), parts.end(),
                                            [](const Layout& a, const Layout& b) { return a.size() < b.size(); });
  if (!is(Form::Kind::stride, largest)) return as_rows_of(largest, 0, parts);
  return as_rows_of(largest.form()->item, largest.form()->stride, parts);
}

/// The parts, with short sequences among them opened, and neighbours of few runs joined into lists.
std::vector<Layout> regroup(std::span<const Layout> parts) {
  std::vector<Layout> groups;
  Flattening pending(0);
  const auto close_pending = [&] {
    if (Layout list = pending.finish(); list.size() != 0) groups.push_back(std::move(list));
  };
  const auto add = [&](Layout part) {
    if (part.runs() > 2) {
      close_pending();
      groups.push_back(std::move(part));
      return;
    }
    pending.add({&part, 1, 0}, 0);
  };
  std::int64_t budget = flattening_limit(parts.size());
  for (const Layout& part : parts) {
    if (is(Form::Kind::sequence, part) && part.form()->count <= budget) {
      budget -= part.form()->count;
      for (const Layout& inner : part.form()->parts) add(inner.shifted(part.lowest()));
    } else {
      add(part);
    }
  }
  close_pending();
  return groups;
}

}  // namespace

constinit const Layout Layout::one_byte(1);

Layout Layout::run(Bytes length) {
  check_count(length);
  return Layout(bounded(length));
}

Layout Layout::shifted(Bytes offset) && {
  if (size_ != 0) {
    lowest_ = bounded(lowest_ + bounded(offset));
    end_ = bounded(end_ + offset);
  }
  return std::move(*this);
}

Layout Layout::repeated(const Layout& item, std::int64_t count, Bytes stride) {
  check_count(count);
  if (count == 0 || item.size() == 0) return {};
  // Where one copy runs into the next, the nest hides that two runs are one.
  const bool copies_touch = !item.dense() && item.form()->summary.past_last - item.form()->summary.first == stride;
  std::int64_t budget = flattening_limit(0);
  if (count == 1 || !copies_touch || !afford_runs(budget, item, count, stride)) return nest(item, count, stride);
  Flattening flattening(flattening_limit(0) - budget);
  flattening.add({&item, count, stride}, 0);
  return flattening.finish();
}

Layout Layout::indexed(const Layout& item, Bytes stride, std::span<const Block> blocks) {
  bounded(stride);
  std::int64_t budget = flattening_limit(blocks.size());
  bool few_runs = true;
  for (const Block& block : blocks) {
    check_count(block.count);
    if (block.count > 0) bounded(block.offset), bounded(block.count);
    few_runs = few_runs && afford_runs(budget, item, block.count, stride);
  }
  if (item.size() == 0) return {};
  if (few_runs) {
    Flattening flattening(flattening_limit(blocks.size()) - budget);
    for (const Block& block : blocks) flattening.add({&item, block.count, stride}, block.offset);
    return flattening.finish();
  }
  const bool unwrap = continues(item, stride);
  const std::int64_t copies = unwrap ? item.form()->count : 1;
  if (unwrap) stride = item.form()->stride;
  Blocks joined;
  joined.reserve(blocks.size());
  for (const Block& block : blocks) {
    if (block.count > 0) append(joined, {block.offset, bounded_product(block.count, copies)}, stride);
  }
  return from_blocks(unwrap ? first_copy(item) : item, stride, std::move(joined));
}

Layout Layout::sequence(std::span<const Layout> parts) {
  std::vector<Layout> filled;
  const auto empty = [](const Layout& part) { return part.size() == 0; };
  if (std::any_of(parts.begin(), parts.end(), empty)) {
    std::remove_copy_if(parts.begin(), parts.end(), std::back_inserter(filled), empty);
    parts = filled;
  }
  if (parts.size() == 1) return parts[0];
  std::int64_t budget = flattening_limit(parts.size());
  if (std::all_of(parts.begin(), parts.end(), [&](const Layout& part) { return afford_runs(budget, part, 1, 0); })) {
    Flattening flattening(flattening_limit(parts.size()) - budget);
    for (const Layout& part : parts) flattening.add({&part, 1, 0}, 0);
    return flattening.finish();
  }
  if (std::optional<Layout> rows = as_rows(parts)) return *rows;
  std::vector<Layout> groups = regroup(parts);
  return groups.size() == 1 ? groups[0] : Form::make_sequence(std::move(groups));
}

}  // namespace farside::layout
