#pragma once

#include "bench/contender.hpp"

namespace farside::bench {

/// An MPI to be measured. It has a launch for each interface that it offers.
struct Mpi {
  std::string name;
  std::map<Interface, Launch> bare;
  std::map<Interface, Launch> under_farside;
};

struct Session {
  std::vector<Mpi> mpis;
  std::vector<Group> groups;
  std::vector<std::int64_t> sizes;
  std::vector<std::string> named_dpus;
  int runs = 1;
  /// Hears the share of the work that is done, and what comes next.
  std::function<void(double, const std::string&)> show_progress;

  /// Takes turns among the contenders, `runs` times, so that a slow minute of the machine hits them all.
  [[nodiscard]] report::Results run() const;
};

/// Whether Farside failed a case, or got one wrong.
bool farside_at_fault(const report::Results& results);

}  // namespace farside::bench
