#pragma once

#include "cli/command_line.hpp"
#include "report/results.hpp"

namespace farside::cli {

/// Where `bench` and `simulate` put their results.
struct Output {
  std::string json;
  std::string html;

  void declare(CommandLine& line);
  /// Finds out now, not after a long run, that a file cannot be written.
  void check() const;
  /// Prints the tables, and writes the files.
  void write(const report::Results& results) const;
};

}  // namespace farside::cli
