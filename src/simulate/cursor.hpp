#pragma once

#include <vector>

#include "layout/transfer.hpp"
#include "simulate/work.hpp"

namespace farside::simulate {

/// A place in a layout's packed stream, as a handler would keep it: a stack with a frame for each level of nesting.
/// Unlike the layout engine's walker, it goes one run at a time and counts its work. It borrows the layout.
class Cursor {
 public:
  /// Descends straight to `offset`, which must lie inside the stream. The paper's handlers only ever start at zero.
  Cursor(const layout::Layout& layout, Bytes offset, Work& work);

  [[nodiscard]] Bytes position() const { return position_; }
  /// What a copy takes of the card's memory.
  [[nodiscard]] Bytes footprint() const;

  /// Moves over the next run, or over its first `most` bytes. The stream must not be at its end.
  layout::Run take(Bytes most, Work& work);
  /// Moves forward to `offset`, run by run.
  void catch_up(Bytes offset, Work& work);

 private:
  struct Frame {
    const layout::Form* form;
    Bytes origin;
    std::int64_t entry;
    std::int64_t copy;
  };

  void descend(const layout::Layout& layout, Bytes origin, Bytes skip, Work& work);
  void enter(Frame frame, Bytes skip, Work& work);
  void next_run(Work& work);

  std::vector<Frame> stack_;
  layout::Run rest_{};  ///< of the current run
  Bytes position_;
};

/// A layout as loops of constant stride around an item.
struct Nest {
  struct Loop {
    std::int64_t count;
    Bytes stride;
  };

  std::vector<Loop> loops;  ///< the innermost first
  layout::Layout item;
};

Nest nest_of(const layout::Layout& layout);

}  // namespace farside::simulate
