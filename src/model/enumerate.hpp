// What the memory model says of a litmus program.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "model/execution.hpp"

namespace farside::model {

/// The most orders of locks and atomics that a program may have, counted before any is ruled out.
inline constexpr std::int64_t max_candidates = 500'000;

struct Verdict {
  /// The races of all executions, one for each pair of steps. A program with a race has no defined outcome.
  std::vector<Race> races;
  /// The outcomes of the executions without a race. With no race either, no execution runs to its end.
  std::vector<Outcome> outcomes;
  /// An execution with the first race; or else one that a claim is about, or any.
  std::optional<Execution> witness;

  [[nodiscard]] bool allows(const Outcome& outcome) const;
  [[nodiscard]] bool upholds(const Claim& claim) const;
};

/// Tries every order of conflicting locks and of each variable's atomics. Throws at once past max_candidates.
Verdict enumerate(const Program& program);

/// The verdict's witness, in Graphviz's DOT language.
std::string draw(const Program& program, const Verdict& verdict);

}  // namespace farside::model
