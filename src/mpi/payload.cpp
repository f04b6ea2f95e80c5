#include "mpi/payload.hpp"

#include "layout/transfer.hpp"

namespace farside::mpi {
namespace {

using layout::Bytes;

constexpr Bytes largest_message = Bytes{64} << 20;
constexpr std::int64_t fewest_runs = 4;

/// Staging pays where the host spends more on each run than Farside does, up to this mean length of a run. Open MPI
/// packs a small message straight into the receiver's queue, and all hosts pipeline one that outgrows the caches.
Bytes longest_run(Bytes message_size) {
  constexpr Bytes cached = Bytes{4} << 20;
  const bool small = message_size < Bytes{StagingBuffer::smallest_fetched};
  return (small && open_mpi_family) || message_size > cached ? 64 : 1024;
}

/// A host packs and unpacks at once, on two cores, and staging does one after the other. That loses where both wait
/// for memory: on any large grid under Open MPI, whose loops for those are good, and on a very sparse one elsewhere.
bool is_bound_by_memory(const layout::Array& array) {
  constexpr Bytes cached = Bytes{3} << 19;
  if (array.end() - array.lowest() <= cached) return false;
  const Bytes footprint = layout::footprint_of_grid(array).value_or(0);
  return footprint > cached && (open_mpi_family || footprint / 256 >= array.size());
}

bool worth_staging(const layout::Array& array) {
  if (array.dense() || array.size() == 0 || array.size() > largest_message) return false;
  const std::int64_t runs = array.item->runs() * array.count;
  return runs >= fewest_runs && array.size() <= longest_run(array.size()) * runs && !is_bound_by_memory(array);
}

}  // namespace

Payload::Payload(const void* buffer, MPI_Count count, MPI_Datatype type)
    : user_buffer_(static_cast<std::byte*>(const_cast<void*>(buffer))), count_(count), type_(type) {
  if (!may_be_staged(type)) return;
  try {
    const Datatype& datatype = find_datatype(type);
    if (static_cast<std::uint64_t>(count) >= datatype.count_limit) return;
    const layout::Array array = datatype.array(count);
    if (!worth_staging(array) || (buffer == nullptr && datatype.layout.lowest() == 0)) return;
    array_ = layout::KeptArray(array);
    staging_ = StagingBuffer(array.size());
  } catch (const Error&) {
    return;  // The host will say what is wrong with the datatype.
  }
}

void Payload::pack() const noexcept {
  if (staged()) staging_.fill({user_buffer_, array_.get()});
}

void Payload::unpack(int code, const MPI_Status& status) noexcept {
  if (!staged()) return;
  const auto in_place = static_cast<Bytes>(staging_.stop_expecting());
  // Open MPI delivers what fits of a message that is too long. MPICH may deliver nothing, and leaves no valid count.
  if (code != MPI_SUCCESS && !(open_mpi_family && code == MPI_ERR_TRUNCATE)) return;
  int cancelled = 0;
  int received = 0;
  HOST(Test_cancelled)(&status, &cancelled);
  HOST(Get_count)(&status, MPI_BYTE, &received);
  const Bytes end = std::min<Bytes>(received, count());
  if (cancelled != 0 || end <= in_place) return;
  layout::unpack({staging_.data() + in_place, staging_.data() + end}, {user_buffer_, array_.get()}, in_place);
}

}  // namespace farside::mpi
