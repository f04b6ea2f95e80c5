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
  const std::size_t count = call.inputs.size() + call.outputs.size();
  if (count == 0) return;
  blocks_ = std::make_unique<Buffer[]>(count);
  Buffer* next = blocks_.get();
  for (const layout::Source& block : call.inputs) (next++)->assign(block);
  for (const layout::Destination& block : call.outputs) (next++)->assign(block);
}

void Run::poll_briefly() {
  if (!done() && !schedule_->heavy()) engine_->fabric().poll_briefly([this] { return done(); });
}

void Run::wait_for_peers() {
  fabric::Fabric& fabric = engine_->fabric();
  if (!blocking_) {
    const auto guard = fabric.lock();
    poll_briefly();
  }
  fabric.wait_until([this] { return done(); });
}

void Run::report_truncation() { fail(Fault::truncation, "a rank sent more than this one had room for"); }

}  // namespace farside::collective
