#include "collective/plan.hpp"

#include "collective/algorithms.hpp"

namespace farside::collective {
namespace {

void plan_reduction(Builder& builder, const Call& call, Block input) {
  const Vector vector{input.place, {output_buffer}, input.size, layout::size_of(call.element)};
  switch (call.kind) {
    case Kind::reduce:
      return reduce(builder, vector, call.root);
    case Kind::allreduce:
      return allreduce(builder, vector);
    case Kind::reduce_scatter:
      return reduce_scatter(builder, vector, Blocks(input, builder.ranks()));
    case Kind::reduce_scatterv: {
      std::vector<Block> shares;
      shares.reserve(call.shares.size());
      for (Place next = input.place; const Bytes size : call.shares) {
        shares.push_back({next, size});
        next = next + size;
      }
      return reduce_scatter(builder, vector, Blocks(shares));
    }
    default:
      return scan(builder, vector, call.kind == Kind::scan);
  }
}

/// The blocks of a Call's `inputs`, then of its `outputs`.
std::vector<Block> listed_blocks(const Call& call) {
  std::vector<Block> blocks;
  blocks.reserve(call.inputs.size() + call.outputs.size());
  std::uint32_t buffer = first_block_buffer;
  for (const auto& block : call.inputs) blocks.push_back({{buffer++}, block.array.size()});
  for (const auto& block : call.outputs) blocks.push_back({{buffer++}, block.array.size()});
  return blocks;
}

}  // namespace

void plan(const Call& call, const Topology& topology, int rank, const Thresholds& thresholds, Schedule& schedule) {
  Builder builder(schedule, topology, rank, thresholds);
  const Block input{{input_buffer}, call.input_size()};
  const Block output{{output_buffer}, call.output_size()};
  const std::vector<Block> listed = listed_blocks(call);
  const bool regular = is_regular(call.kind);
  const Blocks inputs = regular ? Blocks(input, builder.ranks()) : Blocks(std::span(listed).first(call.inputs.size()));
  const Blocks outputs =
      regular ? Blocks(output, builder.ranks()) : Blocks(std::span(listed).last(call.outputs.size()));
  const auto contribution = [&] { return call.in_place ? outputs[rank] : input; };
  const auto portion = [&] { return call.in_place ? inputs[rank] : output; };

  switch (call.kind) {
    case Kind::barrier:
      return barrier(builder);
    case Kind::broadcast:
      return broadcast(builder, rank == call.root ? input : output, call.root);
    case Kind::gather:
      return gather(builder, contribution(), outputs, call.root);
    case Kind::gatherv:
      return gather_directly(builder, contribution(), outputs, call.root);
    case Kind::scatter:
      return scatter(builder, inputs, portion(), call.root);
    case Kind::scatterv:
      return scatter_directly(builder, inputs, portion(), call.root);
    case Kind::allgather:
    case Kind::allgatherv:
      return allgather(builder, contribution(), outputs);
    case Kind::alltoall:
      return alltoall(builder, call.in_place ? outputs : inputs, outputs, call.in_place);
    case Kind::alltoallv:
      return alltoall_directly(builder, inputs, outputs, call.in_place);
    case Kind::neighbours:
      return exchange_with_neighbours(builder, inputs, call.targets, outputs, call.sources);
    case Kind::reduce:
    case Kind::allreduce:
    case Kind::reduce_scatter:
    case Kind::reduce_scatterv:
    case Kind::scan:
    case Kind::exscan:
      return plan_reduction(builder, call, call.in_place ? output : input);
  }
}

}  // namespace farside::collective
