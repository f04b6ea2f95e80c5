// The memory in which a load or store can race with a one-sided call.
#pragma once

#include <map>
#include <vector>

#include "check/record/run_log.hpp"

namespace farside::check {

/// A set of bytes.
class RangeSet {
 public:
  void add(model::Range range);
  [[nodiscard]] bool overlaps(model::Range range) const;
  void clear() { ends_.clear(); }

 private:
  std::map<std::uint64_t, std::uint64_t> ends_;
};

class Watch {
 public:
  /// Follows the events that add memory to a window or take it away.
  void follow(const model::Event& event, const model::Range* range);
  void add_buffer(model::Range range) { buffers_.add(range); }
  /// No one-sided call is pending any more.
  void drop_buffers() { buffers_.clear(); }

  [[nodiscard]] bool covers(model::Range range) const { return windows_.overlaps(range) || buffers_.overlaps(range); }

  /// Keeps the runs that are covered, and up to `others` that are not; sorted, and merged for each site.
  void select(std::vector<Run>& runs, std::size_t others) const;

 private:
  std::multimap<std::uint64_t, model::Range> regions_;  ///< by window
  RangeSet windows_;
  RangeSet buffers_;
};

}  // namespace farside::check
