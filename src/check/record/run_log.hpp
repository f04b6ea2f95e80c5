// One thread's loads and stores since its last event.
#pragma once

#include <array>
#include <vector>

#include "check/cursor.hpp"
#include "model/event.hpp"

namespace farside::check {

/// Bytes that one instruction has touched: `count` pieces of `size`, `stride` apart.
struct Run {
  std::uintptr_t site;
  Touch touch;
  std::uintptr_t first;
  std::size_t size;
  std::uintptr_t stride = 0;
  std::size_t count = 1;

  [[nodiscard]] model::Range hull() const { return {first, first + (count - 1) * stride + size}; }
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
  };

  void end_run(std::size_t index);

  std::array<Cursor, cursor_count> cursors_{};
  std::array<Shape, cursor_count> shapes_{};
  std::vector<std::uint16_t> open_;
  std::vector<Run> runs_;
};

}  // namespace farside::check
