#pragma once

#include <string>

#include "check/analyse/reader.hpp"

namespace farside::check {

struct Report {
  std::size_t findings = 0;
  std::string text;
  std::string json;
};

/// Findings between the same two source lines are folded into one.
Report make_report(const Analysis& analysis, int job_exit_code);

}  // namespace farside::check
