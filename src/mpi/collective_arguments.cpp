#include "mpi/collective_arguments.hpp"

#include <utility>

#include "mpi/process.hpp"
#include "mpi/topology.hpp"

namespace farside::mpi {
namespace {

std::int64_t times(std::int64_t a, std::int64_t b) {
  std::int64_t product = 0;
  if (__builtin_mul_overflow(a, b, &product)) fail(Fault::count, "{} times {} is too large", a, b);
  return product;
}

/// Field by field: reading back in wider pieces what has just been written would stall the processor.
template <class Byte>
[[gnu::always_inline]] inline void place(layout::Placed<Byte>& placed, const void* buffer, std::int64_t count,
                                         MPI_Datatype type, layout::Bytes displacement) {
  if (count == 0) {
    placed = layout::Placed<Byte>{nullptr, layout::byte_array(0)};
    return;
  }
  const layout::Array array = find_datatype(type).array(count);
  const auto base = reinterpret_cast<std::intptr_t>(buffer) + displacement;
  if (buffer == MPI_IN_PLACE) fail(Fault::buffer, "MPI_IN_PLACE is not allowed for this buffer");
  if (base == 0 && array.item->lowest() == 0 && array.size() > 0) fail(Fault::buffer, "the buffer is null");
  placed.base = reinterpret_cast<Byte*>(base);
  placed.array.item = array.item;
  placed.array.count = array.count;
  placed.array.stride = array.stride;
}

/// `count` items, after `skipped` extents.
layout::Destination placed_after(const void* buffer, std::int64_t count, MPI_Datatype type, std::int64_t skipped) {
  return placed_at(buffer, count, type, count == 0 ? 0 : times(skipped, find_datatype(type).extent));
}

/// Drops MPI_PROC_NULL from `ranks`, and returns the block of each that remains. `flip` swaps them in pairs.
std::vector<int> keep_real(std::vector<int>& ranks, bool flip) {
  std::vector<int> blocks;
  std::vector<int> real;
  for (int position = 0; position < std::ssize(ranks); ++position) {
    const int block = flip ? position ^ 1 : position;
    if (ranks[block] == MPI_PROC_NULL) continue;
    blocks.push_back(block);
    real.push_back(ranks[block]);
  }
  ranks = std::move(real);
  return blocks;
}

}  // namespace

layout::Destination placed_at(const void* buffer, std::int64_t count, MPI_Datatype type, layout::Bytes displacement) {
  layout::Destination placed{};
  place(placed, buffer, count, type, displacement);
  return placed;
}

std::int64_t total_of(std::int64_t count, int blocks) {
  if (count < 0) fail(Fault::count, "the count, {}, is negative", count);
  return times(count, blocks);
}

layout::Destination EvenBlocks::operator[](int index) const {
  return placed_after(buffer, count, type, times(count, index));
}

layout::Destination VariedBlocks::operator[](int index) const {
  return placed_after(buffer, counts[index], type, displacements[index]);
}

layout::Destination TypedBlocks::operator[](int index) const {
  if (types == nullptr) fail(Fault::argument, "the list of datatypes is null");
  return placed_at(buffer, counts[index], types[index], displacements[index]);
}

void CollectiveArguments::Recycle::operator()(Lists* lists) const noexcept {
  delete (process.threaded ? lists : std::exchange(spare_lists_, lists));
}

CollectiveArguments::Lists& CollectiveArguments::lists() {
  if (lists_ != nullptr) return *lists_;
  lists_.reset(process.threaded || spare_lists_ == nullptr ? new Lists : std::exchange(spare_lists_, nullptr));
  const auto clear = [](auto&... each) { (each.clear(), ...); };
  clear(lists_->inputs, lists_->outputs, lists_->shares, lists_->targets, lists_->sources);
  return *lists_;
}

void CollectiveArguments::set_input(const void* buffer, std::int64_t count, MPI_Datatype type, int blocks) {
  place(call.input, buffer, total_of(count, blocks), type, 0);
}

void CollectiveArguments::set_output(const void* buffer, std::int64_t count, MPI_Datatype type, int blocks) {
  place(call.output, buffer, total_of(count, blocks), type, 0);
}

bool CollectiveArguments::set_operation(MPI_Op op, MPI_Datatype type) {
  const std::optional<layout::Op> known = find_op(op);
  if (!known) {
    why_forwarding = "the reduction is the user's own";
    return false;
  }
  // All ranks give the same kind of element. Hosts allow more than the standard, and refuse the rest themselves.
  const Datatype& items = find_datatype(type);
  if (*known == layout::Op::no_op || *known == layout::Op::replace || !items.allows(*known)) {
    why_forwarding = "the standard does not define the reduction for this type";
    return false;
  }
  call.op = *known;
  call.element = items.element;
  return true;
}

void CollectiveArguments::set_vectors(const void* input, std::int64_t input_count, void* output,
                                      std::int64_t output_count, MPI_Datatype type) {
  // The standard forbids one buffer for both. Open MPI lets programs get away with it, so some rely on that.
  const bool aliased = input == output && input != MPI_BOTTOM && output_count > 0;
  if (aliased && !open_mpi_family) fail(Fault::buffer, "the two buffers are the same; MPI_IN_PLACE says that");
  call.in_place = input == MPI_IN_PLACE || aliased;
  if (!call.in_place) set_input(input, input_count, type);
  set_output(output, call.in_place ? input_count : output_count, type);
}

std::int64_t CollectiveArguments::set_shares(Numbers counts, MPI_Datatype type) {
  const Datatype& items = find_datatype(type);
  std::vector<layout::Bytes>& shares = lists().shares;
  shares.reserve(static_cast<std::size_t>(ranks()));
  std::int64_t total = 0;
  for (int index = 0; index < ranks(); ++index) {
    shares.push_back(items.array(counts[index]).size());
    if (__builtin_add_overflow(total, counts[index], &total)) fail(Fault::count, "the counts' sum is too large");
  }
  call.shares = shares;
  return total;
}

void CollectiveArguments::find_neighbours() {
  Lists& found = lists();
  const int topology = query_neighbours(comm_, rank(), found.targets, found.sources);
  found.target_blocks = keep_real(found.targets, false);
  // What goes down a dimension comes from above. That matters in a ring of one or two, where both are the same rank.
  found.source_blocks = keep_real(found.sources, topology == MPI_CART);
  call.targets = found.targets;
  call.sources = found.sources;
}

}  // namespace farside::mpi
