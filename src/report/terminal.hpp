#pragma once

#include "report/results.hpp"

namespace farside::report {

/// The details, every table, and last the summaries. Control characters in labels do not reach the terminal.
std::string to_terminal_text(const Results& results);

}  // namespace farside::report
