// Farside's requests as the wait and test calls see them.
#pragma once

#include <atomic>

#include "base/error.hpp"
#include "base/handle_table.hpp"
#include "mpi/requests.hpp"

namespace farside::mpi {

/// The handle is a persistent receive of the host's that is never started. Language bindings may convert it and look
/// inside it, but no wait or test of the host's ever gets it. A generalized request would not do: Open MPI 5's Fortran
/// layer writes into an incomplete request that MPI_Ialltoallw returns.
struct PooledRequest {
  enum class State : std::uint8_t { unused, inactive, active };

  [[nodiscard]] bool active() const noexcept { return state == State::active; }
  [[nodiscard]] bool complete() const { return !active() || operation == nullptr || operation->test(); }
  void wait() const {
    if (active() && operation != nullptr) operation->wait();
  }
  /// For a complete request: fills the status, which may be MPI_STATUS_IGNORE, and returns the operation's code.
  int report(MPI_Status* status) const;
  /// As report(), and then makes the request inactive, or frees it and nulls the user's handle.
  int retire(MPI_Request& user_handle, MPI_Status* status);
  /// MPI_Request_free: an operation under way goes on.
  void abandon();

  MPI_Request handle{};
  State state = State::unused;
  bool persistent = false;
  std::unique_ptr<Operation> operation;
  PooledRequest* next_unused = nullptr;
};

inline constinit HandleTable<MPI_Request, PooledRequest> pooled_requests;
inline constinit std::atomic<int> pooled_requests_in_use{0};

/// Null for a request of the host's, or a null one.
inline PooledRequest* find_request(MPI_Request handle) {
  PooledRequest* request = pooled_requests.find(handle);
  if (request != nullptr && request->state == PooledRequest::State::unused) [[unlikely]] {
    fail(Fault::request, "the request has already been completed or freed");
  }
  return request;
}

/// An unused request, or null if one would have to be made, which can fail. Set its state, or give it back.
PooledRequest* take_spare_request() noexcept;
void give_back(PooledRequest& request) noexcept;

/// What a null request yields.
const MPI_Status& empty_status();

void close_request_pool();

}  // namespace farside::mpi
