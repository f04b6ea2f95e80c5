#include "layout/form.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "base/error.hpp"

namespace farside::layout {
namespace {

std::uint64_t mix(std::uint64_t hash, std::uint64_t value) noexcept {
  hash = (hash ^ value) * 0x9e3779b97f4a7c15U;
  return hash ^ (hash >> 29U);
}

/// Compares shapes. It remembers the pairs of large nodes that it found equal: a description that shares its
/// children can unfold into a tree of exponential size.
class Comparison {
 public:
  bool same_shape(const Layout& a, const Layout& b) {
    if (a.size() != b.size()) return false;
    if (a.form() == b.form()) return true;
    if (a.dense() || b.dense()) return false;
    const Form& x = *a.form();
    const Form& y = *b.form();
    if (x.summary.hash != y.summary.hash) return false;
    const bool worth_remembering = x.kind == Form::Kind::sequence && x.summary.entries > 256;
    if (worth_remembering && !seen_.emplace(&x, &y).second) return true;  // A difference ends the whole comparison.
    const auto equal = [this](const Layout& p, const Layout& q) {
      return p.lowest() == q.lowest() && same_shape(p, q);
    };
    return x.kind == y.kind && x.count == y.count && x.stride == y.stride && x.offsets == y.offsets &&
           x.starts == y.starts && equal(x.item, y.item) &&
           std::equal(x.parts.begin(), x.parts.end(), y.parts.begin(), y.parts.end(), equal);
  }

 private:
  std::set<std::pair<const Form*, const Form*>> seen_;
};

/// Gives a table of runs its bitmap, if taking 64 bytes at a time is the quicker way. That takes as long as three
/// runs of a known length, or one of an unknown.
void draw_bitmap(Form& table, Bytes span) {
  if (table.count < 32 || !is_run_table(table) || span / table.count > (table.kind == Form::Kind::list ? 20 : 64))
    return;
  for (std::int64_t i = 1; i < table.count; ++i) {
    if (table.offsets[i] < table.offsets[i - 1] + run_length(table, i - 1)) return;
  }
  table.bitmap.resize(span / 64 + 1);
  std::uint64_t bits = table.summary.length_bits;
  for (std::int64_t i = 0; i < table.count; ++i) {
    bits |= table.offsets[i];
    for (Bytes at = table.offsets[i], left = run_length(table, i); left > 0;) {
      const Bytes length = std::min(left, 64 - at % 64);
      table.bitmap[at / 64] |= low_bits(length) << (at % 64);
      at += length, left -= length;
    }
  }
  table.whole_words = bits % 4 == 0;
}

}  // namespace

/// Works out a new node's size, bounds and summary from its children, which it is shown in stream order.
class Form::Assembly {
 public:
  explicit Assembly(Kind kind) : form_(std::make_shared<Form>(kind)) {
    form_->summary.hash = static_cast<std::uint64_t>(kind) + 1;
  }

  Form& form() { return *form_; }
  [[nodiscard]] Bytes size() const { return size_; }
  [[nodiscard]] Bytes lowest() const { return lowest_; }

  /// Makes `child` the one that add() places.
  void choose(const Layout& child) {
    if (child.size() == 0) fail(Fault::type, "a part of a layout is empty");
    child_ = summary_of(child);
    child_size_ = child.size();
    child_span_ = child.end() - child.lowest();
    if (child_.depth >= max_depth) fail(Fault::type, "the datatype's layout nests deeper than {} levels", max_depth);
    Summary& summary = form_->summary;
    summary.depth = std::max(summary.depth, child_.depth + 1);
    summary.entries = std::min(summary.entries + child_.entries, max_bytes);
    summary.hash = mix(summary.hash, child_.hash);
  }

  /// Appends `count` copies of the chosen child, the first with its lowest byte at `at`.
  void add(Bytes at, std::int64_t count, Bytes stride) {
    if (count < 1) fail(Fault::type, "a part of a layout is empty");
    const Bytes reach = bounded_product(count - 1, bounded(stride));
    const Bytes size = bounded_product(count, child_size_);
    const bool one_run = child_.depth == 0 && stride == child_size_;
    Summary& summary = form_->summary;
    if (size_ == 0) origin_ = at, summary.first = at + child_.first;

    const bool ascends = child_.mask != 0 && (size_ == 0 || (summary.mask != 0 && at >= end_)) &&
                         (count == 1 || stride >= child_span_) && at + reach + child_span_ - origin_ <= 64;
    summary.mask = ascends ? summary.mask | repeat_mask(child_.mask, count, stride) << (at - origin_) : 0;
    summary.runs += one_run ? 1 : count * child_.runs;
    summary.length_bits |= one_run ? size : child_.length_bits;
    summary.past_last = at + reach + child_.past_last;
    summary.hash = mix(summary.hash, mix(at - origin_, mix(count, stride)));
    ++summary.entries;
    size_ = bounded(size_ + size);
    lowest_ = bounded(std::min(lowest_, at + std::min<Bytes>(reach, 0)));
    end_ = bounded(std::max(end_, at + std::max<Bytes>(reach, 0) + child_span_));
  }

  /// Appends blocks of the item, and keeps their offsets.
  void add_blocks(const Layout& item, Bytes stride, std::span<const Layout::Block> blocks) {
    choose(item);
    form_->item = item.shifted(-item.lowest());
    form_->count = std::ssize(blocks);
    form_->stride = stride;
    form_->offsets.reserve(blocks.size());
    for (const Layout::Block& block : blocks) {
      form_->offsets.push_back(bounded(block.offset) + item.lowest());
      add(form_->offsets.back(), form_->kind == Kind::list ? 1 : block.count, stride);
    }
    for (Bytes& offset : form_->offsets) offset -= lowest_;
  }

  Layout finish() {
    if (size_ == 0) fail(Fault::type, "a part of a layout is empty");
    draw_bitmap(*form_, bounded(end_ - lowest_));
    form_->summary.first -= lowest_;
    form_->summary.past_last -= lowest_;
    Layout layout;
    layout.size_ = size_;
    layout.lowest_ = lowest_;
    layout.end_ = end_;
    layout.form_ = std::move(form_);
    return layout;
  }

 private:
  std::shared_ptr<Form> form_;
  Summary child_{};
  Bytes child_size_ = 0;
  Bytes child_span_ = 0;
  Bytes origin_ = 0;
  Bytes size_ = 0;
  Bytes lowest_ = max_bytes;
  Bytes end_ = -max_bytes;
};

Layout Form::make_stride(Layout item, std::int64_t count, Bytes stride) {
  Assembly assembly(Kind::stride);
  assembly.choose(item);
  assembly.add(item.lowest(), count, stride);
  assembly.form().count = count;
  assembly.form().stride = stride;
  assembly.form().item = std::move(item).shifted(-assembly.lowest());
  return assembly.finish();
}

Layout Form::make_list(const Layout& item, std::span<const Layout::Block> blocks) {
  Assembly assembly(Kind::list);
  assembly.add_blocks(item, 0, blocks);
  return assembly.finish();
}

Layout Form::make_ragged(const Layout& item, Bytes stride, std::span<const Layout::Block> blocks) {
  Assembly assembly(Kind::ragged);
  assembly.add_blocks(item, stride, blocks);
  std::vector<Bytes>& starts = assembly.form().starts;
  starts.reserve(blocks.size() + 1);
  starts.push_back(0);
  for (const Layout::Block& block : blocks) starts.push_back(starts.back() + block.count * item.size());
  return assembly.finish();
}

Layout Form::make_sequence(std::vector<Layout> parts) {
  Assembly assembly(Kind::sequence);
  Form& form = assembly.form();
  form.starts.reserve(parts.size() + 1);
  form.starts.push_back(0);
  for (const Layout& part : parts) {
    assembly.choose(part);
    assembly.add(part.lowest(), 1, 0);
    form.starts.push_back(assembly.size());
  }
  for (Layout& part : parts) part = std::move(part).shifted(-assembly.lowest());
  form.count = std::ssize(parts);
  form.parts = std::move(parts);
  return assembly.finish();
}

Form::Summary summary_of(const Layout& layout) noexcept {
  if (!layout.dense()) return layout.form()->summary;
  const Bytes size = layout.size();
  const auto bits = static_cast<std::uint64_t>(size);
  return {.runs = 1,
          .first = 0,
          .past_last = size,
          .length_bits = bits,
          .mask = size <= 64 ? low_bits(size) : 0,
          .hash = bits << 3U,
          .entries = 1,
          .depth = 0};
}

bool same_shape(const Layout& a, const Layout& b) noexcept { return Comparison().same_shape(a, b); }

void fail_too_large() { fail(Fault::type, "the datatype's size or one of its offsets exceeds 2^60 bytes"); }

std::int64_t Layout::runs() const noexcept { return dense() ? 1 : form_->summary.runs; }

std::uint64_t Layout::hash() const noexcept { return size_ == 0 ? 0 : mix(mix(0, summary_of(*this).hash), lowest_); }

bool operator==(const Layout& a, const Layout& b) noexcept { return a.lowest_ == b.lowest_ && same_shape(a, b); }

}  // namespace farside::layout
