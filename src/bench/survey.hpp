// Where a launcher puts the ranks, and which of them to measure.
#pragma once

#include <map>

#include "bench/catalogue.hpp"
#include "bench/place.hpp"
#include "bench/protocol.hpp"

namespace farside::bench {

/// A part, and the placement that its ranks stand for.
struct PlacedPart {
  Part part;
  std::string placement;
};

struct Survey {
  std::string library{};
  std::vector<Place> places{};
  std::map<std::pair<int, int>, double> round_trips{};
  /// Hosts that count as DPUs because the user says so.
  std::vector<std::string> named_dpus{};

  /// A BlueField by its board's name, an Arm host in a job that also has x86 ones, or one that is named.
  [[nodiscard]] bool on_dpu(int rank) const;
  /// "same core", "same cache", "same host", "across hosts", "host to DPU", "DPU to DPU" or "inside a DPU".
  [[nodiscard]] std::string placement(int a, int b) const;

  /// The parts of the groups, with one pair of ranks for each placement. A group that needs ranks which the job lacks
  /// has none.
  [[nodiscard]] std::vector<PlacedPart> plan(const std::vector<Group>& groups,
                                             const std::vector<std::int64_t>& sizes) const;

  /// Adds the hosts' details and the placement matrix.
  void describe(report::Results& results) const;

 private:
  [[nodiscard]] std::vector<PlacedPart> ranks_for(Scope scope) const;
  [[nodiscard]] std::vector<PlacedPart> pairs() const;
  [[nodiscard]] std::vector<PlacedPart> trio() const;
  [[nodiscard]] int ranks() const { return static_cast<int>(places.size()); }
};

}  // namespace farside::bench
