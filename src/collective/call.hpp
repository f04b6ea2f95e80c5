#pragma once

#include <span>

#include "layout/layout.hpp"
#include "layout/reduce.hpp"

namespace farside::collective {

using layout::Bytes;

/// The comments name the fields of a Call that each kind reads, beside `in_place`.
enum class Kind : std::uint8_t {
  barrier,
  broadcast,       ///< root; input at the root, output elsewhere
  gather,          ///< root, input; output at the root
  scatter,         ///< root, output; input at the root
  allgather,       ///< input, output
  alltoall,        ///< input, output
  reduce,          ///< root, op, element, input; output at the root
  allreduce,       ///< op, element, input, output
  reduce_scatter,  ///< op, element, input, output
  scan,            ///< op, element, input, output
  exscan,          ///< op, element, input, output
  // From here on, blocks differ in size.
  gatherv,          ///< root, input; outputs at the root
  scatterv,         ///< root, output; inputs at the root
  allgatherv,       ///< input, outputs
  alltoallv,        ///< inputs, outputs
  reduce_scatterv,  ///< op, element, input, output, shares
  neighbours,       ///< inputs, targets, outputs, sources
};

/// One rank's part in a collective. Only packed streams are matched, so layouts may differ between ranks.
/// A Call borrows its layouts and lists, which are needed only until the collective has been started or prepared.
struct Call {
  Kind kind = Kind::barrier;
  /// The input lies in the output, as MPI defines for each kind, and is not named again. A scatter has no output
  /// instead. For the rooted kinds only the root sets this.
  bool in_place = false;
  layout::Op op = layout::Op::no_op;
  layout::Element element = layout::Element::uint8;
  int root = 0;
  /// Whole buffers: one that holds a block for each rank is cut into equal parts. A buffer that this rank does not
  /// use keeps its null `array.item`.
  layout::Source input{};
  layout::Destination output{};
  /// A block for each rank, or for each target and source.
  std::span<const layout::Source> inputs{};
  std::span<const layout::Destination> outputs{};
  /// How many bytes of the result each rank gets.
  std::span<const Bytes> shares{};
  /// Several blocks between the same two ranks are matched in the order of these lists.
  std::span<const int> targets{};
  std::span<const int> sources{};

  [[nodiscard]] Bytes input_size() const noexcept { return input.array.item != nullptr ? input.array.size() : 0; }
  [[nodiscard]] Bytes output_size() const noexcept { return output.array.item != nullptr ? output.array.size() : 0; }
};

/// Whether the scalars of a Call and the sizes of its two whole buffers settle the schedule.
constexpr bool is_regular(Kind kind) noexcept { return kind < Kind::gatherv; }

}  // namespace farside::collective
