// One thread's loads and stores since its last event.
#pragma once

#include <array>
#include <vector>

#include "check/cursor.hpp"
#include "model/event.hpp"

namespace farside::check {

/// Bytes that one instruction has touched.
struct Run {
  std::uintptr_t site;
  Touch touch;
  model::Blocks blocks;

  /// Takes in the other's bytes, if it can.
  bool absorb(const Run& next) { return site == next.site && touch == next.touch && blocks.absorb(next.blocks); }
  // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 takes the implied comparison with 0 for a pointer
  friend auto operator<=>(const Run&, const Run&) = default;
};

class RunLog {
 public:
  [[nodiscard]] Cursor* cursors() { return cursors_.data(); }
  [[nodiscard]] bool empty() const { return open_.empty() && runs_.empty(); }
  [[nodiscard]] bool full() const { return runs_.size() >= capacity; }

  /// For an access that its cursor did not expect.
  void begin_run(std::uintptr_t address, std::size_t size, Touch touch, std::uintptr_t site);
  void add(const Run& run);

  /// Ends all runs, and returns them. The caller empties the list.
  std::vector<Run>& close();

 private:
  static constexpr std::size_t capacity = 1 << 15;

  struct Shape {
    std::uint8_t size;
    Touch touch;
    std::uint32_t latest;  ///< the index of the run that the site added last, if that is still there
  };

  void end_run(std::size_t index);

  std::array<Cursor, cursor_count> cursors_{};
  std::array<Shape, cursor_count> shapes_{};
  std::vector<std::uint16_t> open_;
  std::vector<Run> runs_;
};

}  // namespace farside::check
