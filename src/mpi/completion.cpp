// Wait, test, start, cancel and free, for any mixture of Farside's requests and the host's.
#include "mpi/mixture.hpp"
#include "mpi/polling.hpp"
#include "mpi/request_pool.hpp"

namespace farside::mpi {
namespace {

constexpr const char* hosts_request = "the requests are the host's";

PooledRequest* find_request_at(const MPI_Request* handle) {
  return handle == nullptr ? nullptr : find_request(*handle);
}

bool any_of_ours(int count, const MPI_Request* handles) {
  if (pooled_requests_in_use.load(std::memory_order_relaxed) == 0 || handles == nullptr) return false;
  return std::any_of(handles, handles + std::max(count, 0), find_request);
}

/// Looks the function up only if it is called: most hosts have no get-status calls for arrays.
template <SymbolName name>
constexpr auto host_call =
    [](auto... arguments) { return host_function<name, int(decltype(arguments)...)>()(arguments...); };

Outcome test_in_host() {
  if (should_poll()) job()->fabric().poll_in_passing();
  return forward(hosts_request);
}

/// Runs `test`, and if that leaves `*found` zero, polls and runs it again.
int test_around_poll(const int* found, auto test) {
  const int code = test();
  if (code != MPI_SUCCESS || *found != 0) return code;
  poll_once();
  return test();
}

template <class Handle>
Outcome test_one(Handle* handle, int* done, MPI_Status* status) {
  PooledRequest* request = find_request_at(handle);
  if (request == nullptr) return test_in_host();
  require_results(done);
  return test_around_poll(done, [&] {
    *done = request->complete();
    return *done != 0 ? conclude(*request, *handle, status) : MPI_SUCCESS;
  });
}

Outcome get_status(MPI_Request handle, int* done, MPI_Status* status) {
  return test_one<const MPI_Request>(&handle, done, status);
}

template <SymbolName name, class Handle>
Outcome test_all(int count, Handle* handles, int* done, MPI_Status* statuses) {
  if (!any_of_ours(count, handles)) return test_in_host();
  require_results(done);
  Mixture mixture(count, handles);
  return test_around_poll(done, [&] { return mixture.all(host_call<name>, done, statuses); });
}

template <SymbolName name, class Handle>
Outcome test_any(int count, Handle* handles, int* index, int* done, MPI_Status* status) {
  if (!any_of_ours(count, handles)) return test_in_host();
  require_results(index, done);
  Mixture mixture(count, handles);
  return test_around_poll(done, [&] { return mixture.any(host_call<name>, index, done, status); });
}

template <SymbolName name, class Handle>
Outcome test_some(int count, Handle* handles, int* found, int* indices, MPI_Status* statuses) {
  if (!any_of_ours(count, handles)) return test_in_host();
  require_results(found, indices);
  Mixture mixture(count, handles);
  return test_around_poll(found, [&] { return mixture.some(host_call<name>, found, indices, statuses); });
}

Bypass bypass_wait(MPI_Request* /*handle*/, MPI_Status* /*status*/) noexcept {
  return {pooled_requests_in_use.load(std::memory_order_relaxed) == 0 && !should_poll()};
}

Outcome wait_one(MPI_Request* handle, MPI_Status* status) {
  if (PooledRequest* request = find_request_at(handle)) {
    request->wait();
    return request->retire(*handle, status);
  }
  if (!should_poll()) return forward(hosts_request);
  return forwarded(wait_for_host(handle, status), hosts_request);
}

Outcome wait_all(int count, MPI_Request* handles, MPI_Status* statuses) {
  const bool mixed = any_of_ours(count, handles);
  if (!mixed && (!should_poll() || count <= 0 || handles == nullptr)) return forward(hosts_request);
  if (statuses != MPI_STATUSES_IGNORE) require_results(statuses);
  if (mixed) return Mixture(count, handles).wait_for_all(statuses);
  return forwarded(wait_for_all_of_host(count, handles, statuses), hosts_request);
}

Outcome wait_any(int count, MPI_Request* handles, int* index, MPI_Status* status) {
  const auto host = host_call<"PMPI_Testany">;
  if (!any_of_ours(count, handles)) {
    if (!should_poll()) return forward(hosts_request);
    const int code = poll_until([&](int* done) { return host(count, handles, index, done, status); });
    // MPICH 4's MPI_Testany leaves the status alone if it finds only inactive requests.
    if (code == MPI_SUCCESS && *index == MPI_UNDEFINED && status != MPI_STATUS_IGNORE) *status = empty_status();
    return forwarded(code, hosts_request);
  }
  require_results(index);
  Mixture mixture(count, handles);
  return poll_until([&](int* done) { return mixture.any(host, index, done, status); });
}

Outcome wait_some(int count, MPI_Request* handles, int* found, int* indices, MPI_Status* statuses) {
  const auto host = host_call<"PMPI_Testsome">;
  const auto until_found = [found](auto test) {
    return poll_until([&](int* done) {
      const int code = test();
      *done = code != MPI_SUCCESS || *found != 0;
      return code;
    });
  };
  if (!any_of_ours(count, handles)) {
    if (!should_poll()) return forward(hosts_request);
    return forwarded(until_found([&] { return host(count, handles, found, indices, statuses); }), hosts_request);
  }
  require_results(found, indices);
  Mixture mixture(count, handles);
  return until_found([&] { return mixture.some(host, found, indices, statuses); });
}

void start(PooledRequest& request) {
  if (request.active()) fail(Fault::request, "the request is {}", request.persistent ? "active" : "not persistent");
  request.operation->start();
  request.state = PooledRequest::State::active;
}

Outcome start_one(MPI_Request* handle) {
  PooledRequest* request = find_request_at(handle);
  if (request == nullptr) return forward(hosts_request);
  start(*request);
  return MPI_SUCCESS;
}

Outcome start_all(int count, MPI_Request* handles) {
  if (!any_of_ours(count, handles)) return forward(hosts_request);
  for (MPI_Request& handle : std::span(handles, count)) {
    if (PooledRequest* request = find_request(handle)) {
      start(*request);
    } else if (const int code = HOST(Start)(&handle); code != MPI_SUCCESS) {
      return code;
    }
  }
  return MPI_SUCCESS;
}

Outcome cancel(MPI_Request* handle) {
  PooledRequest* request = find_request_at(handle);
  if (request == nullptr) return forward(hosts_request);
  if (request->active() && request->operation != nullptr) request->operation->cancel();
  return MPI_SUCCESS;
}

Outcome free_request(MPI_Request* handle) {
  PooledRequest* request = find_request_at(handle);
  if (request == nullptr) return forward(hosts_request);
  request->abandon();
  *handle = MPI_REQUEST_NULL;
  return MPI_SUCCESS;
}

}  // namespace

FARSIDE_ENTRY(Wait, 2, OnProcess, wait_one, bypass_wait)
FARSIDE_ENTRY(Waitall, 3, OnProcess, wait_all)
FARSIDE_ENTRY(Waitany, 4, OnProcess, wait_any)
FARSIDE_ENTRY(Waitsome, 5, OnProcess, wait_some)
FARSIDE_ENTRY(Test, 3, OnProcess, test_one<MPI_Request>)
FARSIDE_ENTRY(Testall, 4, OnProcess, test_all<"PMPI_Testall", MPI_Request>)
FARSIDE_ENTRY(Testany, 5, OnProcess, test_any<"PMPI_Testany", MPI_Request>)
FARSIDE_ENTRY(Testsome, 5, OnProcess, test_some<"PMPI_Testsome", MPI_Request>)
FARSIDE_ENTRY(Request_get_status, 3, OnProcess, get_status)
FARSIDE_ENTRY(Request_get_status_all, 4, OnProcess, test_all<"PMPI_Request_get_status_all", const MPI_Request>)
FARSIDE_ENTRY(Request_get_status_any, 5, OnProcess, test_any<"PMPI_Request_get_status_any", const MPI_Request>)
FARSIDE_ENTRY(Request_get_status_some, 5, OnProcess, test_some<"PMPI_Request_get_status_some", const MPI_Request>)
FARSIDE_ENTRY(Start, 1, OnProcess, start_one)
FARSIDE_ENTRY(Startall, 2, OnProcess, start_all)
FARSIDE_ENTRY(Cancel, 1, OnProcess, cancel)
FARSIDE_ENTRY(Request_free, 1, OnProcess, free_request)

}  // namespace farside::mpi
