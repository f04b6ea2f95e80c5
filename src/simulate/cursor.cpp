#include "simulate/cursor.hpp"

#include <utility>

#include "layout/form.hpp"

namespace farside::simulate {
namespace {

using layout::Form;
using layout::Layout;

/// Every kind of form is a series of entries, each some copies of an item, the form's stride apart.
struct Entry {
  const Layout* item;
  Bytes offset;
  std::int64_t copies;
  bool one_run;  ///< the copies touch
};

Entry entry_of(const Form& form, std::int64_t index) {
  if (form.kind == Form::Kind::stride) return {&form.item, 0, form.count, false};
  if (form.kind == Form::Kind::sequence) return {&form.parts[index], 0, 1, false};
  if (form.kind == Form::Kind::list) return {&form.item, form.offsets[index], 1, false};
  return {&form.item, form.offsets[index], (form.starts[index + 1] - form.starts[index]) / form.item.size(),
          form.item.dense() && form.stride == form.item.size()};
}

/// Returns the quotient, and leaves the remainder in `skip`.
std::int64_t divide(Bytes& skip, Bytes unit, Work& work) {
  if (skip < unit) return 0;
  ++work.divisions;
  return std::exchange(skip, skip % unit) / unit;
}

}  // namespace

Cursor::Cursor(const Layout& layout, Bytes offset, Work& work) : position_(offset) { descend(layout, 0, offset, work); }

Bytes Cursor::footprint() const {
  return static_cast<Bytes>(stack_.size() * sizeof(Frame) + sizeof rest_ + sizeof position_);
}

void Cursor::descend(const Layout& layout, Bytes origin, Bytes skip, Work& work) {
  if (layout.dense()) {
    rest_ = {origin + layout.lowest() + skip, layout.size() - skip};
    return;
  }
  const Form& form = *layout.form();
  Frame frame{&form, origin + layout.lowest(), 0, 0};
  if (form.kind == Form::Kind::list) {
    frame.entry = divide(skip, form.item.size(), work);
  } else if (form.kind != Form::Kind::stride && skip > 0) {
    frame.entry = search(form.starts, skip, work);
    skip -= form.starts[frame.entry];
  }
  if (const Entry entry = entry_of(form, frame.entry); !entry.one_run)
    frame.copy = divide(skip, entry.item->size(), work);
  stack_.push_back(frame);
  enter(frame, skip, work);
}

void Cursor::enter(Frame frame, Bytes skip, Work& work) {
  ++work.steps;
  if (frame.form->kind != Form::Kind::stride) ++work.reads;
  const Entry entry = entry_of(*frame.form, frame.entry);
  const Bytes origin = frame.origin + entry.offset + frame.copy * frame.form->stride;
  if (!entry.one_run) return descend(*entry.item, origin, skip, work);
  rest_ = {origin + entry.item->lowest() + skip, entry.copies * entry.item->size() - skip};
}

void Cursor::next_run(Work& work) {
  for (;; stack_.pop_back(), ++work.steps) {
    Frame& top = stack_.back();
    const Entry entry = entry_of(*top.form, top.entry);
    if (!entry.one_run && ++top.copy < entry.copies) return enter(top, 0, work);
    top.copy = 0;
    if (top.form->kind != Form::Kind::stride && ++top.entry < top.form->count) return enter(top, 0, work);
  }
}

layout::Run Cursor::take(Bytes most, Work& work) {
  if (rest_.length == 0) next_run(work);
  const layout::Run run{rest_.offset, std::min(most, rest_.length)};
  rest_ = {rest_.offset + run.length, rest_.length - run.length};
  position_ += run.length;
  return run;
}

void Cursor::catch_up(Bytes offset, Work& work) {
  while (position_ < offset) take(offset - position_, work);
}

Nest nest_of(const Layout& layout) {
  if (layout.dense() || layout.form()->kind != Form::Kind::stride) return {{}, layout};
  const Form& form = *layout.form();
  Nest nest = nest_of(form.item.shifted(layout.lowest()));
  nest.loops.push_back({form.count, form.stride});
  return nest;
}

}  // namespace farside::simulate
