// Findings in words.
#pragma once

#include <string>

#include "check/analyse/finding.hpp"

namespace farside::check {

struct Explanation {
  std::string kind;  ///< "race", "polling", "atomicity" or "epoch"
  std::string why;
  std::string remedy;
};

Explanation explain(const Finding& finding);

/// Such as "MPI_Put" or "store".
std::string name_of(const Party& party);
/// Such as "writes" or "reads its buffer".
std::string action_of(const Party& party);

}  // namespace farside::check
