// Timing and reporting, for MPI and OpenSHMEM alike. Every rank makes the same calls, in the same order.
#pragma once

#include <functional>
#include <span>

#include "bench/protocol.hpp"

namespace farside::bench {

using Samples = std::vector<double>;

struct Result {
  Samples samples;
  bool right;  ///< as far as this rank can tell
};

/// Nanoseconds on a steady clock.
double now();
void compute_for(double nanoseconds);
/// Leaves the core free, as a rank does while it waits for a GPU or a disk.
void idle_for(double nanoseconds);

/// Turns times in nanoseconds into `work` a nanosecond.
Result as_rate(double work, Result result);

/// All the ranks of a job.
struct Team {
  int rank;
  int size;
  void (*barrier)();
  double (*largest)(double);
};

class Harness {
 public:
  using Group = std::pair<std::string_view, std::function<void(Harness&)>>;

  /// Runs each part by the function for its group. An alarm then ends the process within a few seconds.
  static void run_parts(const Team& team, std::span<char*> parts, const std::vector<Group>& groups);

  const Team team;
  const Part part;

  [[nodiscard]] bool is_origin() const { return team.rank == part.origin; }
  [[nodiscard]] bool is_target() const { return team.rank == part.target; }
  [[nodiscard]] bool in_pair() const { return is_origin() || is_target(); }
  /// The other rank of the pair.
  [[nodiscard]] int partner() const { return is_origin() ? part.target : part.origin; }

  /// Measures and reports one case, unless it is to be skipped. The name has no space.
  void run(const std::string& name, std::int64_t bytes, const std::function<Result()>& measure);
  /// Rank 0 prints a line for the driver.
  void say(const char* word, const std::string& values = "") const;

  /// Samples of the time that one `step` takes on the slowest of the `active` ranks. Each is the mean over a round of a
  /// millisecond or more, after rounds that warm up.
  template <class Step>
  Samples time_of(bool active, Step step) {
    return time_of_batches([&](std::int64_t count) {
      for (std::int64_t i = 0; active && i < count; ++i) step();
    });
  }
  /// How often the last time_of called its step on an active rank.
  [[nodiscard]] std::int64_t steps() const { return steps_; }

  /// For what cannot be repeated back to back: samples of the largest time that `round` returns, with all ranks
  /// starting together. It is called `rounds` times, of which the first only warms up.
  Samples time_of_rounds(const std::function<double()>& round) const;
  static constexpr int rounds = 8;

 private:
  Harness(const Team& team, Part part) : team(team), part(std::move(part)) {}
  Samples time_of_batches(const std::function<void(std::int64_t)>& batch);

  int cases_ = 0;
  std::int64_t steps_ = 0;
};

}  // namespace farside::bench
