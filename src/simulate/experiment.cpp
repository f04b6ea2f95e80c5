#include "simulate/experiment.hpp"

#include <random>

#include "base/error.hpp"
#include "simulate/card.hpp"
#include "simulate/cursor.hpp"

namespace farside::simulate {
namespace {

using report::Status;

Status verdict(bool right) { return right ? Status::right : Status::wrong; }

}  // namespace

Experiment::Experiment(layout::Layout layout, const Parameters& parameters)
    : layout_(std::move(layout)), parameters_(parameters) {
  const Bytes size = layout_.size();
  if (size == 0 || size > largest_message) fail(Fault::size, "it has {} bytes, not 1 to {}", size, largest_message);
  stream_.resize(size);
  std::minstd_rand dice;
  for (std::byte& byte : stream_) byte = static_cast<std::byte>(1 + dice() % 255);

  std::array<layout::Run, 256> room{};
  for (Bytes done = 0; done < size;) {
    for (const layout::Run& run : layout::list_runs({&layout_, 1, 0}, done, size - done, room)) {
      expected_.write(run.offset, std::span(stream_).subspan(done, run.length));
      done += run.length;
    }
  }
  if (expected_.written_twice()) fail(Fault::type, "it names a byte twice, so nothing can be received into it");
}

Outcome Experiment::run(Strategy strategy) const {
  if (has_checkpoints(strategy) && parameters_.checkpoint_interval == 0) return run_at_best_interval(strategy);
  return run(strategy, parameters_.checkpoint_interval);
}

Outcome Experiment::run_at_best_interval(Strategy strategy) const {
  // Each doubling halves the checkpoints' memory, which is taken to be worth up to 1% of the time.
  constexpr double tolerance = 1.01;
  Outcome chosen;
  double shortest = std::numeric_limits<double>::infinity();
  for (std::int64_t interval = 1; interval / 2 * parameters_.packet < layout_.size(); interval *= 2) {
    const Outcome outcome = run(strategy, interval);
    if (outcome.status == Status::wrong) return outcome;
    if (outcome.status == Status::no_room) continue;
    if (outcome.nanoseconds > tolerance * shortest) break;
    shortest = std::min(shortest, outcome.nanoseconds);
    chosen = outcome;
  }
  return chosen;
}

Outcome Experiment::run(Strategy strategy, std::int64_t interval) const {
  const std::unique_ptr<Handler> handler = make_handler(strategy, layout_, parameters_, interval);
  Memory memory;
  const std::optional<double> nanoseconds = receive(parameters_, *handler, stream_, memory);
  if (!nanoseconds) return {};

  const auto [card_memory, runs_walked] = handler->preparation();
  const Memory::Lines lines = memory.lines();
  Outcome outcome{
      .status = verdict(memory == expected_),
      .nanoseconds = *nanoseconds,
      .preparation_nanoseconds =
          static_cast<double>(runs_walked) * parameters_.host_run_time + bus_nanoseconds(parameters_, card_memory),
      .card_memory = card_memory,
      // A line that the card writes only in part is read first.
      .host_traffic = (lines.touched + lines.partly) * Memory::line,
  };
  if (strategy == Strategy::host && !layout_.dense()) unpack_on_host(memory, outcome);
  return outcome;
}

void Experiment::unpack_on_host(const Memory& staged, Outcome& outcome) const {
  Memory intact;
  intact.write(0, stream_);
  Memory memory;
  Work unused;
  std::int64_t runs = 0;
  for (Cursor cursor(layout_, 0, unused); cursor.position() < layout_.size(); ++runs) {
    const Bytes from = cursor.position();
    const layout::Run run = cursor.take(layout_.size(), unused);
    memory.write(run.offset, std::span(stream_).subspan(from, run.length));
  }
  // The CPU reads the staging buffer, and fetches each line that it writes.
  const Bytes traffic = (staged.lines().touched + 2 * memory.lines().touched) * Memory::line;
  outcome.status = verdict(staged == intact && memory == expected_);
  outcome.host_traffic += traffic;
  outcome.nanoseconds += std::max(static_cast<double>(runs) * parameters_.host_run_time,
                                  static_cast<double>(traffic) / parameters_.host_bandwidth);
}

}  // namespace farside::simulate
