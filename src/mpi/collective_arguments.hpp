// From the arguments of an MPI collective to a collective::Call. Everything here throws an Error for bad input.
#pragma once

#include <memory>
#include <vector>

#include "base/error.hpp"
#include "base/group.hpp"
#include "collective/call.hpp"
#include "mpi/collective_blocks.hpp"
#include "mpi/topology.hpp"

namespace farside::mpi {

/// Gathers a Call, or the reason for which the host must serve it. All ranks come to the same decision.
class CollectiveArguments {
 public:
  CollectiveArguments(collective::Kind kind, MPI_Comm comm, const Group& group) : comm_(comm), group_(group) {
    call.kind = kind;
  }

  [[nodiscard]] int ranks() const noexcept { return group_.size(); }
  [[nodiscard]] int rank() const noexcept { return group_.self(); }

  /// Whether this rank is the root.
  bool set_root(int root) {
    if (root < 0 || root >= ranks()) fail(Fault::root, "the root, {}, is not one of {} ranks", root, ranks());
    call.root = root;
    return root == rank();
  }
  /// Whether the buffer is MPI_IN_PLACE.
  bool in_place(const void* buffer) noexcept { return call.in_place = buffer == MPI_IN_PLACE; }
  /// `blocks` times `count` items.
  void set_input(const void* buffer, std::int64_t count, MPI_Datatype type, int blocks = 1);
  void set_output(const void* buffer, std::int64_t count, MPI_Datatype type, int blocks = 1);
  /// False if the reduction is left to the host.
  bool set_operation(MPI_Op op, MPI_Datatype type);
  /// `input` may be MPI_IN_PLACE.
  void set_vectors(const void* input, std::int64_t input_count, void* output, std::int64_t output_count,
                   MPI_Datatype type);
  /// Returns their sum.
  std::int64_t set_shares(Numbers counts, MPI_Datatype type);

  /// A block for each rank.
  void set_inputs(const auto& blocks) { call.inputs = list(lists().inputs, blocks); }
  void set_outputs(const auto& blocks) { call.outputs = list(lists().outputs, blocks); }

  /// A block for each neighbour in the communicator's topology.
  void set_neighbours(const auto& inputs, const auto& outputs) {
    const Neighbourhood& around = neighbourhood();
    for (const int index : around.target_blocks) inputs[index].place(lists().inputs.emplace_back());
    for (const int index : around.source_blocks) outputs[index].place(lists().outputs.emplace_back());
    call.inputs = lists().inputs;
    call.outputs = lists().outputs;
    call.targets = around.targets;
    call.sources = around.sources;
  }

  collective::Call call;
  const char* why_forwarding = nullptr;

 private:
  struct Lists {
    std::vector<layout::Source> inputs;
    std::vector<layout::Destination> outputs;
    std::vector<layout::Bytes> shares;
  };

  /// Keeps the last call's lists for their memory.
  struct Recycle {
    void operator()(Lists* lists) const noexcept;
  };

  Lists& lists();
  template <class Placed>
  std::span<const Placed> list(std::vector<Placed>& listed, const auto& blocks) const {
    listed.resize(static_cast<std::size_t>(ranks()));
    for (int index = 0; index < ranks(); ++index) blocks[index].place(listed[index]);
    return listed;
  }
  [[nodiscard]] const Neighbourhood& neighbourhood() const;

  MPI_Comm comm_;
  const Group& group_;
  std::unique_ptr<Lists, Recycle> lists_;
  static inline constinit Lists* spare_lists_ = nullptr;
};

}  // namespace farside::mpi
