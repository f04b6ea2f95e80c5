#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <variant>

#include "layout/layout.hpp"

namespace farside::simulate {

using layout::Bytes;

/// Below this, some built-in layouts would be empty.
inline constexpr Bytes smallest_message = 4096;
inline constexpr Bytes largest_message = Bytes{64} << 20;

/// The card, its bus and its host. parameters.cpp has the units and the ranges.
struct Parameters {
  Bytes message = Bytes{4} << 20;
  double line_rate = 200;
  Bytes packet = 2048;
  std::int64_t reorder = 1;

  std::int64_t cores = 16;
  double clock = 0.8;
  Bytes card_memory = Bytes{4} << 20;
  std::int64_t checkpoint_interval = 0;

  double start_cycles = 40;
  double write_cycles = 12;
  double step_cycles = 8;
  double read_cycles = 4;
  double divide_cycles = 20;

  double pcie_rate = 504;
  Bytes pcie_payload = 256;
  Bytes pcie_overhead = 24;
  double pcie_latency = 500;

  double host_run_time = 1;
  double host_bandwidth = 20;
};

/// How a user sets one of them.
struct Parameter {
  const char* option;
  std::variant<double Parameters::*, std::int64_t Parameters::*> member;
  const char* unit;  ///< "bytes" also takes suffixes such as KiB
  double least;
  double most;
  const char* help;

  /// Throws an Error that names the option, for a text that is no number or is out of range.
  void set(Parameters& parameters, const std::string& text) const;
  [[nodiscard]] std::string text(const Parameters& parameters) const;
};

std::span<const Parameter> all_parameters();

}  // namespace farside::simulate
