// Runs litmus programs for real. `farside litmus --run` launches it as: RUNNER RUNS FILE...
// For each file, rank 0 prints "running" now and then while runs keep ending, then "outcome COUNT VALUE..." for each
// outcome that it has seen, and "end".
#pragma once

#include <array>
#include <memory>

#include "model/program.hpp"

namespace farside::litmus {

using model::Value;

/// One rank's cells. Each has a cache line to itself, so that the hardware is free to reorder accesses to them.
struct Slot {
  Value value;
  std::array<Value, 7> padding;
};

/// Accesses that the checker sees.
Value load(const Value& cell);
void store(Value& cell, Value value);

/// A communication library, with a window of model::max_cells slots on each rank.
class Library {
 public:
  virtual ~Library() = default;

  [[nodiscard]] virtual Slot* variables() = 0;
  /// Collective. Completes everything, and orders all that came before it, loads and stores too, before all after it.
  virtual void settle() = 0;
  /// Makes a call other than a load or store. The buffers stay valid until the next settle().
  virtual void call(const model::Step& step, const std::array<const Value*, 2>& operands, Value* result) = 0;
};

// Each runner is built with one library, which gives it these.

struct Job {
  int rank;
  int ranks;
};
Job start_job();
void end_job();
/// Collective: adds up the ranks' values, on all of them.
void sum_over_ranks(std::vector<Value>& values);
/// Collective. The program must outlive the result.
std::unique_ptr<Library> open_library(const model::Program& program);

}  // namespace farside::litmus
