#include "bench/worker/harness.hpp"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <thread>

namespace farside::bench {

using Nanoseconds = std::chrono::duration<double, std::nano>;

double now() {
  // A double has too few digits for the nanoseconds since a machine started.
  static const auto start = std::chrono::steady_clock::now();
  return Nanoseconds(std::chrono::steady_clock::now() - start).count();
}

void compute_for(double nanoseconds) {
  for (const double end = now() + nanoseconds; now() < end;) {
  }
}

void idle_for(double nanoseconds) { std::this_thread::sleep_for(Nanoseconds(nanoseconds)); }

Result as_rate(double work, Result result) {
  for (double& sample : result.samples) sample = work / sample;
  return result;
}

void Harness::run_parts(const Team& team, std::span<char*> parts, const std::vector<Group>& groups) {
  for (const char* text : parts) {
    Harness harness(team, Part::parse(text));
    // No rank may fail in the new part before the driver has heard of it.
    team.barrier();
    harness.say(word::part);
    team.barrier();
    for (const auto& [name, run] : groups) {
      if (name == harness.part.group) run(harness);
    }
  }
  team.barrier();
  Harness(team, {}).say(word::done);
  // Over TCP, MPICH 4.0 often hangs in MPI_Finalize. Nothing is left that would be worth the wait.
  constexpr unsigned seconds_to_end = 3;
  alarm(seconds_to_end);
}

void Harness::run(const std::string& name, std::int64_t bytes, const std::function<Result()>& measure) {
  const int number = cases_++;
  if (part.skipped.contains(number)) return;
  say(word::begin, std::to_string(number) + ' ' + name + ' ' + std::to_string(bytes));
  team.barrier();
  const Result result = measure();
  if (team.largest(result.right ? 0 : 1) > 0) return say(word::wrong);
  std::ostringstream values;
  for (const double sample : result.samples) values << sample << ' ';
  say(word::samples, values.str());
}

void Harness::say(const char* word, const std::string& values) const {
  if (team.rank != 0) return;
  std::printf("%s%s %s\n", word::mark, word, values.c_str());
  std::fflush(stdout);
}

Samples Harness::time_of_batches(const std::function<void(std::int64_t)>& batch) {
  constexpr double shortest_round = 1e6;
  constexpr std::int64_t largest_batch = 1 << 22;
  steps_ = 0;
  const auto round = [&](std::int64_t count) {
    steps_ += count;
    team.barrier();
    const double start = now();
    batch(count);
    return team.largest(now() - start);
  };
  // A round may be long by chance, so it takes two long ones in a row to settle the count.
  std::int64_t count = 1;
  for (int long_rounds = 0; long_rounds < 2 && count < largest_batch;) {
    const double time = round(count);
    long_rounds = time < shortest_round ? 0 : long_rounds + 1;
    if (long_rounds == 0)
      count = 1 + static_cast<std::int64_t>(static_cast<double>(count) * std::min(16.0, 1.2 * shortest_round / time));
  }
  Samples samples(5);
  for (double& sample : samples) sample = round(count) / static_cast<double>(count);
  return samples;
}

Samples Harness::time_of_rounds(const std::function<double()>& round) const {
  Samples samples(rounds);
  for (double& sample : samples) {
    team.barrier();
    sample = team.largest(round());
  }
  return {samples.begin() + 1, samples.end()};
}

}  // namespace farside::bench
