#include "mpi/collective_arguments.hpp"

#include <utility>

#include "mpi/communicators.hpp"

namespace farside::mpi {

void CollectiveArguments::Recycle::operator()(Lists* lists) const noexcept {
  delete (process.threaded ? lists : std::exchange(spare_lists_, lists));
}

CollectiveArguments::Lists& CollectiveArguments::lists() {
  if (lists_ != nullptr) return *lists_;
  lists_.reset(process.threaded || spare_lists_ == nullptr ? new Lists : std::exchange(spare_lists_, nullptr));
  const auto clear = [](auto&... each) { (each.clear(), ...); };
  clear(lists_->inputs, lists_->outputs, lists_->shares);
  return *lists_;
}

void CollectiveArguments::set_input(const void* buffer, std::int64_t count, MPI_Datatype type, int blocks) {
  Items{buffer, total_of(count, blocks), type}.place(call.input);
}

void CollectiveArguments::set_output(const void* buffer, std::int64_t count, MPI_Datatype type, int blocks) {
  Items{buffer, total_of(count, blocks), type}.place(call.output);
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

const Neighbourhood& CollectiveArguments::neighbourhood() const {
  std::unique_ptr<const Neighbourhood>& known = tracked_comms.find(comm_)->neighbourhood;
  if (known == nullptr) known = std::make_unique<const Neighbourhood>(comm_, rank());
  return *known;
}

}  // namespace farside::mpi
