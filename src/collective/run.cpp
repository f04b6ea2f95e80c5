#include "collective/run.hpp"

#include "base/error.hpp"
#include "collective/engine.hpp"

namespace farside::collective {

void Run::bind(const Call& call) {
  kind_ = call.kind;
  whole_[input_buffer].assign(call.input);
  whole_[output_buffer].assign(call.output);
  if (call.op != layout::Op::no_op) {
    operator_.combine = layout::combiner(call.op, call.element);
    operator_.element_size = layout::size_of(call.element);
    if (operator_.combine == nullptr) fail(Fault::operation, "the operation is not defined for this type");
  }
  if (is_regular(call.kind)) return;
  blocks_.reserve(call.inputs.size() + call.outputs.size());
  for (const layout::Source& block : call.inputs) blocks_.emplace_back().assign(block);
  for (const layout::Destination& block : call.outputs) blocks_.emplace_back().assign(block);
}

void Run::wait_for_peers() {
  // Most waits are over in a few polls, and announcing one costs as much as those. It is needed only where others
  // act on the news: by waking the agent, or by taking another route to a window.
  constexpr int unannounced_polls = 32;
  fabric::Fabric& fabric = engine_->fabric();
  if (!fabric.crowded() && !fabric.wants_polling() &&
      !fabric.self().mailbox().listening.load(std::memory_order_relaxed) && engine_->within_host()) {
    for (int poll = 0; poll < unannounced_polls; ++poll) {
      fabric.poll();
      if (done()) return;
      relax_cpu();
    }
  }
  fabric.wait_until([this] { return done(); });
}

void Run::report_truncation() { fail(Fault::truncation, "a rank sent more than this one had room for"); }

}  // namespace farside::collective
