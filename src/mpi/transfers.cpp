// Put, get and the accumulate calls, with their request-based and large-count forms.
#include "mpi/datatypes.hpp"
#include "mpi/requests.hpp"
#include "mpi/shortcuts.hpp"
#include "mpi/windows.hpp"
#include "runtime/job.hpp"

namespace farside::mpi {
namespace {

using layout::Element;
using layout::Op;

/// What an element is made of, as far as a put or a get cares. Signedness does not matter, and bytes, characters and
/// mixed pairs go with anything.
std::optional<Element> scalar_of(Element element) {
  switch (element) {
    case Element::int16:
    case Element::uint16:
      return Element::int16;
    case Element::int32:
    case Element::uint32:
    case Element::int_int:
      return Element::int32;
    case Element::int64:
    case Element::uint64:
      return Element::int64;
    case Element::float32:
    case Element::complex_float32:
    case Element::float_float:
      return Element::float32;
    case Element::float64:
    case Element::complex_float64:
    case Element::double_double:
      return Element::float64;
    case Element::long_double:
    case Element::complex_long_double:
    case Element::float128:
    case Element::complex_float128:
      return Element::long_double;
    default:
      return std::nullopt;
  }
}

[[gnu::noinline]] void require_like_scalars(const Datatype& origin, const Datatype& target) {
  const std::optional<Element> ours = scalar_of(origin.element);
  const std::optional<Element> theirs = scalar_of(target.element);
  if (!ours || !theirs || ours == theirs) return;
  fail(Fault::type, "the origin's datatype holds {}, but the target's holds {}", name_of(origin.basic),
       name_of(target.basic));
}

/// The target's side of a call, checked.
class Target {
 public:
  Target(int rank, MPI_Aint displacement, MPI_Count count, MPI_Datatype handle)
      : handle_(handle), type_(find_datatype(handle)), where_{rank, displacement, type_.array(count)} {}

  [[nodiscard]] const Datatype& type() const noexcept { return type_; }
  [[nodiscard]] const rma::Where& where() const noexcept { return where_; }
  [[nodiscard]] bool exists() const noexcept { return where_.rank != MPI_PROC_NULL; }

  /// One of the caller's buffers, for a put or a get.
  [[gnu::always_inline]] layout::Destination copied(const void* buffer, MPI_Count count, MPI_Datatype handle) const {
    const Datatype& local = type_of(handle);
    if (local.element != type_.element && count != 0) require_like_scalars(local, type_);
    return place(buffer, local.array(count));
  }
  /// The same, for the accumulate calls.
  [[gnu::always_inline]] layout::Destination combined(const void* buffer, MPI_Count count, MPI_Datatype handle) const {
    const Datatype& local = type_of(handle);
    if (count != 0) require_same_elements(local, type_);
    return place(buffer, local.array(count));
  }

 private:
  [[nodiscard]] const Datatype& type_of(MPI_Datatype handle) const {
    return handle == handle_ ? type_ : find_datatype(handle);
  }
  [[nodiscard]] layout::Destination place(const void* buffer, const layout::Array& array) const {
    // MPI_BOTTOM is null too, but then the datatype holds the addresses.
    if (buffer == nullptr && exists() && array.size() > 0 && array.item->lowest() == 0) [[unlikely]] {
      fail(Fault::buffer, "a buffer for {} bytes is null", array.size());
    }
    return {static_cast<std::byte*>(const_cast<void*>(buffer)), array};
  }

  MPI_Datatype handle_;
  const Datatype& type_;
  rma::Where where_;
};

class Transfer final : public Operation {
 public:
  bool test() override { return completion.done(); }

  rma::Completion completion;
};

/// Most transfers end within their call, and leave their record for the next. Unused under MPI_THREAD_MULTIPLE.
constinit Transfer* spare_transfer = nullptr;

/// `operation(completion)` calls the core.
[[gnu::always_inline]] inline Outcome issue(const Target& target, auto operation) {
  if (target.exists()) operation(nullptr);
  return MPI_SUCCESS;
}

[[gnu::always_inline]] inline Outcome issue(const Target& target, auto operation, MPI_Request* request) {
  require_results(request);
  if (target.exists()) {
    // MPI wants a lock here, but hosts accept any epoch, and programs rely on that.
    std::unique_ptr<Transfer> transfer(process.threaded ? nullptr : std::exchange(spare_transfer, nullptr));
    if (transfer == nullptr) transfer = std::make_unique<Transfer>();
    operation(&transfer->completion);
    job()->fabric().tick();  // A program may spin on a request that is always complete.
    if (!transfer->test()) {
      *request = pending_request(std::move(transfer));
      return MPI_SUCCESS;
    }
    if (!process.threaded) spare_transfer = transfer.release();
  }
  *request = finished_request();
  return MPI_SUCCESS;
}

// In each of these, `Request` is nothing or MPI_Request*.

template <class Count, class... Request>
Outcome put(const void* buffer, Count count, MPI_Datatype type, int rank, MPI_Aint displacement, Count target_count,
            MPI_Datatype target_type, MPI_Win handle, Request... request) {
  Window* window = find_window(handle);
  if (window == nullptr) return forward_hosts_window();
  const Target target(rank, displacement, target_count, target_type);
  const layout::Source origin = target.copied(buffer, count, type);
  const auto operation = [&](rma::Completion* done) { window->core.put(origin, target.where(), done); };
  return issue(target, operation, request...);
}

template <class Count, class... Request>
Outcome get(void* buffer, Count count, MPI_Datatype type, int rank, MPI_Aint displacement, Count target_count,
            MPI_Datatype target_type, MPI_Win handle, Request... request) {
  Window* window = find_window(handle);
  if (window == nullptr) return forward_hosts_window();
  const Target target(rank, displacement, target_count, target_type);
  const layout::Destination origin = target.copied(buffer, count, type);
  const auto operation = [&](rma::Completion* done) { window->core.get(origin, target.where(), done); };
  return issue(target, operation, request...);
}

template <class Count, class... Request>
Outcome accumulate(const void* buffer, Count count, MPI_Datatype type, int rank, MPI_Aint displacement,
                   Count target_count, MPI_Datatype target_type, MPI_Op op, MPI_Win handle, Request... request) {
  Window* window = find_window(handle);
  if (window == nullptr) return forward_hosts_window();
  const Target target(rank, displacement, target_count, target_type);
  const rma::Reduction reduction{require_op(op, target.type()), target.type().element};
  if (reduction.op == Op::no_op) fail(Fault::operation, "MPI_NO_OP is only for the calls that fetch");
  const layout::Source origin = target.combined(buffer, count, type);
  const auto operation = [&](rma::Completion* done) {
    window->core.accumulate(reduction, origin, target.where(), done);
  };
  return issue(target, operation, request...);
}

template <class Count, class... Request>
Outcome get_accumulate(const void* buffer, Count count, MPI_Datatype type, void* result_buffer, Count result_count,
                       MPI_Datatype result_type, int rank, MPI_Aint displacement, Count target_count,
                       MPI_Datatype target_type, MPI_Op op, MPI_Win handle, Request... request) {
  Window* window = find_window(handle);
  if (window == nullptr) return forward_hosts_window();
  const Target target(rank, displacement, target_count, target_type);
  const rma::Reduction reduction{require_op(op, target.type()), target.type().element};
  const layout::Source origin =
      reduction.op == Op::no_op ? target.combined(nullptr, 0, target_type) : target.combined(buffer, count, type);
  const layout::Destination result = target.combined(result_buffer, result_count, result_type);
  const auto operation = [&](rma::Completion* done) {
    window->core.get_accumulate(reduction, origin, result, target.where(), done);
  };
  return issue(target, operation, request...);
}

Outcome fetch_and_op(const void* buffer, void* result_buffer, MPI_Datatype type, int rank, MPI_Aint displacement,
                     MPI_Op op, MPI_Win handle) {
  Window* window = find_window(handle);
  if (window == nullptr) return forward_hosts_window();
  const Target target(rank, displacement, 1, type);
  if (!target.type().predefined) fail(Fault::type, "the datatype must be a predefined one");
  const rma::Reduction reduction{require_op(op, target.type()), target.type().element};
  const layout::Source origin = target.combined(buffer, reduction.op == Op::no_op ? 0 : 1, type);
  const layout::Destination result = target.combined(result_buffer, 1, type);
  if (target.exists()) window->core.get_accumulate(reduction, origin, result, target.where());
  return MPI_SUCCESS;
}

Outcome compare_and_swap(const void* desired, const void* expected, void* result, MPI_Datatype type, int rank,
                         MPI_Aint displacement, MPI_Win handle) {
  Window* window = find_window(handle);
  if (window == nullptr) return forward_hosts_window();
  const Target target(rank, displacement, 1, type);
  if (!can_be_swapped(target.type())) {
    fail(Fault::type, "the datatype must be a predefined integer, logical or byte type");
  }
  const auto bytes = [&](const void* buffer) { return target.combined(buffer, 1, type).base; };
  if (target.exists()) window->core.compare_and_swap(bytes(desired), bytes(expected), bytes(result), target.where());
  return MPI_SUCCESS;
}

}  // namespace

#define FARSIDE_TRANSFER(name, requesting_name, arity, requesting_arity, function)                             \
  FARSIDE_ENTRY(name, arity, OnWindow<(arity)-1>, function<int>, shortcut::function<>)                         \
  FARSIDE_ENTRY(name##_c, arity, OnWindow<(arity)-1>, function<MPI_Count>, shortcut::function<>)               \
  FARSIDE_ENTRY(requesting_name, requesting_arity, OnWindow<(arity)-1>, function<int, MPI_Request*>,           \
                shortcut::function<MPI_Request*>)                                                              \
  FARSIDE_ENTRY(requesting_name##_c, requesting_arity, OnWindow<(arity)-1>, function<MPI_Count, MPI_Request*>, \
                shortcut::function<MPI_Request*>)

FARSIDE_TRANSFER(Put, Rput, 8, 9, put)
FARSIDE_TRANSFER(Get, Rget, 8, 9, get)
FARSIDE_TRANSFER(Accumulate, Raccumulate, 9, 10, accumulate)
FARSIDE_TRANSFER(Get_accumulate, Rget_accumulate, 12, 13, get_accumulate)
FARSIDE_ENTRY(Fetch_and_op, 7, OnWindow<6>, fetch_and_op, shortcut::fetch_and_op)
FARSIDE_ENTRY(Compare_and_swap, 7, OnWindow<6>, compare_and_swap, shortcut::compare_and_swap)

}  // namespace farside::mpi
