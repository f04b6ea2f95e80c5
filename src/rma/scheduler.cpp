#include "rma/scheduler.hpp"

#include "rma/local_access.hpp"

namespace farside::rma {
namespace {

using namespace std::chrono_literals;

/// If the program makes no completing call for this long, it has gone to compute, and the agent starts copying.
constexpr auto grace = 200us;
constexpr Bytes slice = Bytes{1} << 20;

}  // namespace

void Scheduler::defer(Target& target, const Operation& operation, std::byte* there) {
  if (copies_.empty()) {
    fabric_.start(*this);
    due_ = Clock::now() + grace;
  }
  copies_.emplace_back(target, operation, there);
  ++target.deferred;
}

fabric::Task::State Scheduler::advance() noexcept {
  if (Clock::now() < due_) return State::blocked;
  Copy& copy = copies_.front();
  const Operation& operation = copy.operation.get();
  const Bytes size = operation.piece_size(copy.done, slice);
  access_mapped(copy.target, operation, copy.there, copy.done, copy.done + size);
  copy.done += size;
  if (copy.done == operation.size) {
    --copy.target.deferred;
    copies_.pop_front();
  }
  return copies_.empty() ? State::done : State::moved;
}

}  // namespace farside::rma
