#include "litmus/runner.hpp"

#include <sched.h>

#include <chrono>
#include <cinttypes>
#include <cstdio>
#include <map>
#include <random>

#include "base/error.hpp"

// The program's loads and stores are shown to the checker as a compiler would show them, so that `farside check` can
// judge a litmus program too.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" void __tsan_init();
extern "C" void __tsan_read8(const void* address);
extern "C" void __tsan_write8(const void* address);
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace farside::litmus {

Value load(const Value& cell) {
  __tsan_read8(&cell);
  return *static_cast<const volatile Value*>(&cell);
}

void store(Value& cell, Value value) {
  __tsan_write8(&cell);
  *static_cast<volatile Value*>(&cell) = value;
}

namespace {

using model::Verb;

class Runner {
 public:
  Runner(const model::Program& program, int rank)
      : program_(program), rank_(rank), library_(open_library(program)), random_(rank + 1) {}

  /// Returns the final values of this rank's cells, and zero for the others.
  model::Outcome run_once() {
    model::Outcome outcome(program_.cells.size());
    for_own_cells([&](int i) { store(cell(i), program_.cells[i].initial); });
    library_->settle();
    for (std::size_t i = 0; i < program_.steps.size(); ++i) {
      if (program_.steps[i].rank != rank_) continue;
      dawdle();
      execute(program_.steps[i], sums_[i]);
    }
    library_->settle();
    for_own_cells([&](int i) { outcome[i] = load(cell(i)); });
    return outcome;
  }

 private:
  Value& cell(int index) {
    return (program_.cells[index].in_window ? library_->variables() : registers_.data())[index].value;
  }

  void for_own_cells(auto visit) {
    for (int i = 0; i < std::ssize(program_.cells); ++i) {
      if (program_.cells[i].owner == rank_) visit(i);
    }
  }

  /// Pauses of many lengths, mostly none, make the ranks meet in many ways.
  void dawdle() {
    if (random_() % 64 == 0) sched_yield();
    if (random_() % 4 == 0) random_.discard(1U << random_() % 12);
  }

  void execute(const model::Step& step, Value& sum) {
    const bool direct = step.verb == Verb::load || step.verb == Verb::store;
    std::array<const Value*, 2> operands{};
    for (std::size_t i = 0; i < step.operands.size(); ++i) {
      const model::Operand& operand = step.operands[i];
      operands[i] = operand.cell < 0 ? &operand.constant : &sum;
      if (operand.is_buffer() && !direct) {
        operands[i] = &cell(operand.cell);
      } else if (operand.cell >= 0) {
        sum = static_cast<Value>(static_cast<std::uint64_t>(load(cell(operand.cell))) + operand.constant);
      }
    }
    if (step.verb == Verb::load) {
      store(cell(step.result), load(cell(step.variable)));
    } else if (step.verb == Verb::store) {
      store(cell(step.variable), *operands[0]);
    } else {
      library_->call(step, operands, step.result < 0 ? nullptr : &cell(step.result));
    }
  }

  std::array<Slot, model::max_cells> registers_{};
  std::array<Value, model::max_steps> sums_{};
  const model::Program& program_;
  int rank_;
  std::unique_ptr<Library> library_;
  std::minstd_rand random_;
};

/// Lets the command tell a slow job from a hung one. It goes by time, since a run may take a microsecond or a second.
class Heartbeat {
 public:
  void beat() {
    if (Clock::now() < next_) return;
    next_ = Clock::now() + std::chrono::milliseconds(200);
    std::puts("running");
    std::fflush(stdout);
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point next_;
};

void run_file(const std::string& file, std::int64_t runs, Job job) {
  constexpr int runs_per_batch = 256;
  const model::Program program = model::read_program(file);
  if (program.ranks != job.ranks) fail(Fault::argument, "{} needs {} ranks, not {}", file, program.ranks, job.ranks);
  Runner runner(program, job.rank);
  std::map<model::Outcome, std::int64_t> seen;
  Heartbeat heartbeat;
  const auto cells = std::ssize(program.cells);
  for (std::int64_t done = 0; done < runs;) {
    std::vector<Value> batch;
    int size = 0;
    for (; size < runs_per_batch && done < runs; ++size, ++done) {
      if (job.rank == 0) heartbeat.beat();
      const model::Outcome outcome = runner.run_once();
      batch.insert(batch.end(), outcome.begin(), outcome.end());
    }
    sum_over_ranks(batch);
    for (int i = 0; i < size; ++i) ++seen[{batch.begin() + i * cells, batch.begin() + (i + 1) * cells}];
  }
  if (job.rank != 0) return;
  for (const auto& [outcome, count] : seen) {
    std::printf("outcome %" PRId64, count);
    for (const Value value : outcome) std::printf(" %" PRId64, value);
    std::puts("");
  }
  std::puts("end");
  std::fflush(stdout);
}

}  // namespace
}  // namespace farside::litmus

int main(int argc, char** argv) {
  using namespace farside::litmus;
  if (argc < 3) farside::die("this program is a part of `farside litmus --run`");
  __tsan_init();
  const Job job = start_job();
  try {
    for (int i = 2; i < argc; ++i) run_file(argv[i], std::strtoll(argv[1], nullptr, 10), job);
  } catch (const std::exception& error) {
    farside::die(error.what());
  }
  end_job();
}
