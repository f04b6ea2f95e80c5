// A litmus program's steps as OpenSHMEM calls.
#include <shmem.h>

#include <algorithm>

#include "base/error.hpp"
#include "litmus/runner.hpp"

namespace farside::litmus {
namespace {

using model::Verb;

long the_lock = 0;

class OpenShmem final : public Library {
 public:
  explicit OpenShmem(const model::Program& program)
      : program_(program), variables_(static_cast<Slot*>(shmem_calloc(model::max_cells, sizeof(Slot)))) {}
  OpenShmem(const OpenShmem&) = delete;
  OpenShmem& operator=(const OpenShmem&) = delete;
  ~OpenShmem() override { shmem_free(variables_); }

  Slot* variables() override { return variables_; }
  void settle() override { shmem_barrier_all(); }

  void call(const model::Step& step, const std::array<const Value*, 2>& operands, Value* result) override {
    if (step.variable < 0) return synchronise(step.verb);
    // The operands that a call takes by value are loaded by its caller.
    const auto operand = [&](int index) { return load(*operands[index]); };
    const int pe = program_.cells[step.variable].owner;
    Value* variable = &variables_[step.variable].value;
    switch (step.verb) {
      case Verb::put:
        return shmem_int64_put(variable, operands[0], 1, pe);
      case Verb::get:
        return shmem_int64_get(result, variable, 1, pe);
      case Verb::get_nbi:
        return shmem_int64_get_nbi(result, variable, 1, pe);
      case Verb::put_signal:
        return shmem_int64_put_signal(variable, operands[0], 1,
                                      reinterpret_cast<std::uint64_t*>(&variables_[step.signal].value), *operands[1],
                                      SHMEM_SIGNAL_SET, pe);
      case Verb::replace:
        return shmem_int64_atomic_set(variable, operand(0), pe);
      case Verb::add:
        return shmem_int64_atomic_add(variable, operand(0), pe);
      case Verb::fetch:
        return store(*result, shmem_int64_atomic_fetch(variable, pe));
      case Verb::swap:
        return store(*result, shmem_int64_atomic_swap(variable, operand(0), pe));
      case Verb::fetch_add:
        return store(*result, shmem_int64_atomic_fetch_add(variable, operand(0), pe));
      case Verb::cas:
        return store(*result, shmem_int64_atomic_compare_swap(variable, *operands[0], operand(1), pe));
      case Verb::wait_until:
        return shmem_int64_wait_until(variable, SHMEM_CMP_EQ, *operands[0]);
      case Verb::await:
        while (shmem_int64_atomic_fetch(variable, pe) != *operands[0]) continue;
        return;
      default:
        while (shmem_int64_atomic_compare_swap(variable, *operands[0], *operands[1], pe) != *operands[0]) continue;
    }
  }

 private:
  static void synchronise(Verb verb) {
    switch (verb) {
      case Verb::quiet:
        return shmem_quiet();
      case Verb::shmem_fence:
        return shmem_fence();
      case Verb::sync_all:
        return shmem_sync_all();
      case Verb::set_lock:
        return shmem_set_lock(&the_lock);
      case Verb::clear_lock:
        return shmem_clear_lock(&the_lock);
      default:
        return shmem_barrier_all();
    }
  }

  const model::Program& program_;
  Slot* variables_;
};

}  // namespace

Job start_job() {
  shmem_init();
  return {shmem_my_pe(), shmem_n_pes()};
}

void end_job() { shmem_finalize(); }

void sum_over_ranks(std::vector<Value>& values) {
  auto* symmetric = static_cast<Value*>(shmem_calloc(values.size() + 1, sizeof(Value)));
  std::copy(values.begin(), values.end(), symmetric);
  shmem_sync_all();
  shmem_int64_sum_reduce(SHMEM_TEAM_WORLD, symmetric, symmetric, values.size());
  std::copy_n(symmetric, values.size(), values.begin());
  shmem_free(symmetric);
}

std::unique_ptr<Library> open_library(const model::Program& program) {
  if (program.api != model::Api::openshmem) fail(Fault::argument, "{} is not an OpenSHMEM program", program.file);
  return std::make_unique<OpenShmem>(program);
}

}  // namespace farside::litmus
