// How `farside bench` starts its workers on an MPI that the user names.
#pragma once

#include "bench/session.hpp"
#include "cli/command_line.hpp"

namespace farside::cli {

struct BenchJob {
  int ranks = 0;
  Words hosts;
  std::string ssh;
  std::string bind;
  int patience = 20;
  Words launcher_options;

  void declare(CommandLine& line);
  /// Checks the options, and settles those that were not given. `rest` holds the words that are not Farside's.
  void settle(const Words& rest);

  /// The ranks, their binding and the launcher's options, for the report.
  [[nodiscard]] std::string describe() const;

  /// `named` is [NAME=]mpich, [NAME=]openmpi or [NAME=]PREFIX.
  [[nodiscard]] bench::Mpi mpi(const std::string& named) const;
};

}  // namespace farside::cli
