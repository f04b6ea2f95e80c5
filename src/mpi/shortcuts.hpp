// The commonest one-sided calls, with the same contiguous type and count on both sides, and a target that this
// process can load and store. Whatever is unusual or wrong is left to the general functions.
#pragma once

#include "mpi/datatypes.hpp"
#include "mpi/request_pool.hpp"
#include "mpi/windows.hpp"

namespace farside::mpi {

inline bool can_be_swapped(const Datatype& type) noexcept {
  return type.predefined && type.element <= layout::Element::int128 &&
         (type.allows(layout::Op::band) || type.allows(layout::Op::land));
}

namespace shortcut {

/// Calls `attempt(window, type, spot)` if the handles are known and the count of that type is plain bytes.
[[gnu::always_inline]] inline bool with_spot(MPI_Win handle, int rank, MPI_Aint displacement, MPI_Count count,
                                             MPI_Datatype type_handle, auto attempt) noexcept {
  Window* window = find_window(handle);
  const Datatype* type = detail::datatypes.find(type_handle);
  if (window == nullptr || type == nullptr || static_cast<std::uint64_t>(count - 1) >= type->plain_limit) return false;
  return attempt(window->core, *type, rma::Spot{rank, displacement, count * type->extent});
}

/// The same, for a call that returns a request.
[[gnu::always_inline]] inline bool with_spot(MPI_Win handle, int rank, MPI_Aint displacement, MPI_Count count,
                                             MPI_Datatype type_handle, auto attempt, MPI_Request* request) noexcept {
  return request != nullptr && with_spot(handle, rank, displacement, count, type_handle,
                                         [&](rma::Window& window, const Datatype& type, rma::Spot spot) {
                                           // The flush drives the host now and then, as a program may spin on these.
                                           if (!window.try_flush(rank, rma::Until::local)) return false;
                                           PooledRequest* spare = take_spare_request();
                                           if (spare == nullptr) return false;
                                           if (!attempt(window, type, spot)) return give_back(*spare), false;
                                           spare->state = PooledRequest::State::active;
                                           *request = spare->handle;
                                           return true;
                                         });
}

[[gnu::always_inline]] inline bool update(rma::Window& window, const Datatype& type, rma::Spot spot, MPI_Op handle,
                                          const void* operand, void* result) noexcept {
  const layout::Op* op = detail::predefined_ops.find(handle);
  if (op == nullptr || !type.allows(*op) || (*op == layout::Op::no_op ? result : operand) == nullptr) return false;
  return window.try_update({*op, type.element}, static_cast<const std::byte*>(operand), static_cast<std::byte*>(result),
                           spot);
}

// In each of these, `Request` is nothing or MPI_Request*.

template <class... Request>
[[gnu::always_inline]] inline bool put(const void* buffer, MPI_Count count, MPI_Datatype type, int rank,
                                       MPI_Aint displacement, MPI_Count target_count, MPI_Datatype target_type,
                                       MPI_Win handle, Request... request) noexcept {
  const auto attempt = [=](rma::Window& window, const Datatype&, rma::Spot spot) {
    return window.try_put(static_cast<const std::byte*>(buffer), spot);
  };
  return buffer != nullptr && count == target_count && type == target_type &&
         with_spot(handle, rank, displacement, count, type, attempt, request...);
}

template <class... Request>
[[gnu::always_inline]] inline bool get(void* buffer, MPI_Count count, MPI_Datatype type, int rank,
                                       MPI_Aint displacement, MPI_Count target_count, MPI_Datatype target_type,
                                       MPI_Win handle, Request... request) noexcept {
  const auto attempt = [=](rma::Window& window, const Datatype&, rma::Spot spot) {
    return window.try_get(static_cast<std::byte*>(buffer), spot);
  };
  return buffer != nullptr && count == target_count && type == target_type &&
         with_spot(handle, rank, displacement, count, type, attempt, request...);
}

template <class... Request>
[[gnu::always_inline]] inline bool accumulate(const void* buffer, MPI_Count count, MPI_Datatype type, int rank,
                                              MPI_Aint displacement, MPI_Count target_count, MPI_Datatype target_type,
                                              MPI_Op op, MPI_Win handle, Request... request) noexcept {
  const auto attempt = [=](rma::Window& window, const Datatype& found, rma::Spot spot) {
    return update(window, found, spot, op, buffer, nullptr);
  };
  return count == target_count && type == target_type &&
         with_spot(handle, rank, displacement, count, type, attempt, request...);
}

template <class... Request>
[[gnu::always_inline]] inline bool get_accumulate(const void* buffer, MPI_Count count, MPI_Datatype type, void* result,
                                                  MPI_Count result_count, MPI_Datatype result_type, int rank,
                                                  MPI_Aint displacement, MPI_Count target_count,
                                                  MPI_Datatype target_type, MPI_Op op, MPI_Win handle,
                                                  Request... request) noexcept {
  const bool has_operand = count == target_count && type == target_type;  // MPI_NO_OP needs none
  const auto attempt = [=](rma::Window& window, const Datatype& found, rma::Spot spot) {
    return update(window, found, spot, op, has_operand ? buffer : nullptr, result);
  };
  return result != nullptr && result_count == target_count && result_type == target_type &&
         with_spot(handle, rank, displacement, target_count, target_type, attempt, request...);
}

[[gnu::always_inline]] inline bool fetch_and_op(const void* buffer, void* result, MPI_Datatype type, int rank,
                                                MPI_Aint displacement, MPI_Op op, MPI_Win handle) noexcept {
  const auto attempt = [=](rma::Window& window, const Datatype& found, rma::Spot spot) {
    return found.predefined && update(window, found, spot, op, buffer, result);
  };
  return result != nullptr && with_spot(handle, rank, displacement, 1, type, attempt);
}

[[gnu::always_inline]] inline bool compare_and_swap(const void* desired, const void* expected, void* result,
                                                    MPI_Datatype type, int rank, MPI_Aint displacement,
                                                    MPI_Win handle) noexcept {
  const auto attempt = [=](rma::Window& window, const Datatype& found, rma::Spot spot) {
    return can_be_swapped(found) &&
           window.try_swap(static_cast<const std::byte*>(desired), static_cast<const std::byte*>(expected),
                           static_cast<std::byte*>(result), spot);
  };
  return desired != nullptr && expected != nullptr && result != nullptr &&
         with_spot(handle, rank, displacement, 1, type, attempt);
}

template <rma::Until until>
[[gnu::always_inline]] inline bool flush(int rank, MPI_Win handle) noexcept {
  Window* window = find_window(handle);
  return window != nullptr && window->core.try_flush(rank, until);
}

}  // namespace shortcut
}  // namespace farside::mpi
