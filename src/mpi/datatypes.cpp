// The table of compiled datatypes: filled on first use, emptied by MPI_Type_free.
#include "mpi/datatypes.hpp"

#include <map>
#include <memory>
#include <mutex>

#include "base/error.hpp"
#include "layout/recorder.hpp"
#include "mpi/process.hpp"
#include "mpi/type_contents.hpp"
#include "mpi/type_decoding.hpp"
#include "mpi/world.hpp"

namespace farside::mpi {
namespace {

using layout::Bytes;

constinit layout::Recorder* recorder = nullptr;

/// The standard has no call that asks whether a type is committed, but a send to nobody checks it.
void require_usable(MPI_Datatype handle) {
  if (handle == MPI_DATATYPE_NULL || handle == MPI_Datatype{}) fail(Fault::type, "the datatype is MPI_DATATYPE_NULL");
  if (HOST(Send)(&handle, 1, handle, MPI_PROC_NULL, 0, world().self()) != MPI_SUCCESS) {
    fail(Fault::type, "the datatype is not committed, or is no datatype");
  }
}

std::uint64_t count_limit_of(const Datatype& type) {
  if (!type.representable()) return 0;
  if (type.layout.size() == 0) return std::uint64_t{1} << 63U;
  const std::uint64_t reach = type.extent < 0 ? -static_cast<std::uint64_t>(type.extent) : type.extent;
  return std::max<std::uint64_t>(layout::max_bytes / std::max<std::uint64_t>(type.layout.size(), reach), 1) + 1;
}

/// MPICH's MPI_Type_get_contents hands out a part's own handle once more, to be freed once more. One thread may do
/// that while another uses the part, so there the compiled type must stay until the last holder frees it. The count
/// can only be too low, which costs a second compilation but never leaves a stale entry.
class Holders {
 public:
  static bool needed() { return !open_mpi_family && process.threaded; }

  void note_committed(MPI_Datatype handle) {
    const std::lock_guard lock(mutex_);
    counts_.try_emplace(handle, 1);
  }

  void add(MPI_Datatype handle) {
    const std::lock_guard lock(mutex_);
    ++counts_[handle];
  }

  /// Whether that was the last one.
  bool remove(MPI_Datatype handle) {
    const std::lock_guard lock(mutex_);
    const auto found = counts_.find(handle);
    if (found == counts_.end()) return true;
    if (--found->second > 0) return false;
    counts_.erase(found);
    return true;
  }

 private:
  std::mutex mutex_;
  std::map<MPI_Datatype, std::int64_t> counts_;
};

/// Never destroyed: a program may free its types in an exit handler.
Holders& holders() {
  static Holders& holders = *new Holders;
  return holders;
}

constexpr const char* host_keeps_types = "the host keeps the datatypes";

Outcome type_commit(MPI_Datatype* handle) {
  if (Holders::needed() && handle != nullptr) holders().note_committed(*handle);
  return forward(host_keeps_types);
}

Outcome type_free(MPI_Datatype* handle) {
  if (handle == nullptr || (Holders::needed() && !holders().remove(*handle))) return forward(host_keeps_types);
  // Freeing a predefined type is an error, which must leave it usable.
  const Datatype* type = detail::datatypes.find(*handle);
  if (type != nullptr && !type->predefined) delete detail::datatypes.erase(*handle);
  return forward(host_keeps_types);
}

/// Counts the handles that a successful MPI_Type_get_contents gave out.
Outcome note_parts(int code, MPI_Datatype whole, const MPI_Datatype* parts) {
  if (code == MPI_SUCCESS) {
    for (MPI_Datatype part : std::span(parts, Envelope(whole).types)) holders().add(part);
  }
  return forwarded(code, host_keeps_types);
}

Outcome type_get_contents(MPI_Datatype handle, int most_integers, int most_addresses, int most_types, int* integers,
                          MPI_Aint* addresses, MPI_Datatype* types) {
  if (!Holders::needed()) return forward(host_keeps_types);
  return note_parts(
      HOST(Type_get_contents)(handle, most_integers, most_addresses, most_types, integers, addresses, types), handle,
      types);
}

Outcome type_get_contents_c(MPI_Datatype handle, MPI_Count most_integers, MPI_Count most_addresses,
                            MPI_Count most_counts, MPI_Count most_types, int* integers, MPI_Aint* addresses,
                            MPI_Count* counts, MPI_Datatype* types) {
  if (!Holders::needed() || !HOST_HAS(Type_get_contents_c)) return forward(host_keeps_types);
  using Signature =
      int(MPI_Datatype, MPI_Count, MPI_Count, MPI_Count, MPI_Count, int*, MPI_Aint*, MPI_Count*, MPI_Datatype*);
  return note_parts(HOST_AS(Type_get_contents_c, Signature)(handle, most_integers, most_addresses, most_counts,
                                                            most_types, integers, addresses, counts, types),
                    handle, types);
}

}  // namespace

void Datatype::refuse_or_record(std::int64_t count) const {
  if (static_cast<std::uint64_t>(count) < count_limit_of(*this)) return recorder->record({&layout, count, extent});
  if (count < 0) fail(Fault::count, "the count, {}, is negative", count);
  if (!representable()) fail(Fault::type, "{}", refusal);
  fail(Fault::count, "{} of a datatype of size {} and extent {} exceed 2^60 bytes", count, layout.size(), extent);
}

const Datatype& detail::learn_datatype(MPI_Datatype handle) {
  require_usable(handle);
  auto type = std::make_unique<Datatype>(decode_datatype(handle));
  // Recording rides on the check of the count, and so costs nothing while it is off.
  type->count_limit = recorder != nullptr && !type->predefined ? 0 : count_limit_of(*type);
  const layout::Layout& item = type->layout;
  if (type->count_limit > 0 && item.dense() && item.lowest() == 0 && item.size() == type->extent && item.size() > 0) {
    type->plain_limit = type->count_limit - 1;
  }
  const Datatype* kept = datatypes.insert(handle, type.get());  // Another thread may have been quicker.
  return kept == type.get() ? *type.release() : *kept;
}

void record_layouts(layout::Recorder& to) noexcept { recorder = &to; }

void forget_datatypes() noexcept {
  detail::datatypes.delete_all();
  detail::predefined_ops.clear();
}

FARSIDE_ENTRY(Type_commit, 1, OnProcess, type_commit)
FARSIDE_ENTRY(Type_free, 1, OnProcess, type_free)
FARSIDE_ENTRY(Type_get_contents, 7, OnProcess, type_get_contents)
FARSIDE_ENTRY(Type_get_contents_c, 9, OnProcess, type_get_contents_c)

}  // namespace farside::mpi
