// Wait, test, start, cancel and free, for any mixture of Farside's requests and the host's.
#include <optional>
#include <vector>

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

/// The test calls pass their handles as changeable and retire what is complete. The get-status calls only look.
int conclude(PooledRequest& request, MPI_Request& handle, MPI_Status* status) { return request.retire(handle, status); }
int conclude(PooledRequest& request, const MPI_Request& /*handle*/, MPI_Status* status) {
  return request.report(status);
}

/// The statuses of a call that completes several requests, and its return code.
class Statuses {
 public:
  Statuses(MPI_Status* statuses, int hosts_code) : statuses_(statuses), code_(hosts_code) {}

  [[nodiscard]] MPI_Status* at(int index) const { return ignored() ? MPI_STATUS_IGNORE : statuses_ + index; }
  [[nodiscard]] int code() const { return code_; }

  /// Once any request has failed, all `filled` statuses must say how theirs went.
  void note(int index, int code, int filled) {
    if (code != MPI_SUCCESS && code_ == MPI_SUCCESS) {
      code_ = MPI_ERR_IN_STATUS;
      for (int i = 0; i < filled && !ignored(); ++i) statuses_[i].MPI_ERROR = MPI_SUCCESS;
    }
    if (code_ != MPI_SUCCESS && !ignored()) statuses_[index].MPI_ERROR = code;
  }

 private:
  [[nodiscard]] bool ignored() const { return statuses_ == MPI_STATUSES_IGNORE; }

  MPI_Status* statuses_;
  int code_;
};

/// An array with some requests of ours. The host gets a copy in which those are null. Each `host` below is the host's
/// function of the same kind.
template <class Handle>
class Mixture {
 public:
  Mixture(int count, Handle* handles) : count_(count), handles_(handles) {
    for (int i = 0; i < count; ++i) {
      if (ours(i) != nullptr || handles[i] == MPI_REQUEST_NULL) continue;
      if (hosts_.empty()) hosts_.assign(count, MPI_REQUEST_NULL);
      hosts_[i] = handles[i];
    }
  }

  /// The host's come first: some, such as those of file operations, advance only while they are tested.
  int wait_for_all(auto host, MPI_Status* out) {
    const int code = poll_until([&](int* done) {
      *done = 1;
      return ask(host, done, out);
    });
    wait_for_ours();
    return conclude_all(code, out);
  }

  int all(auto host, int* done, MPI_Status* out) {
    *done = std::all_of(handles_, handles_ + count_, [](MPI_Request handle) {
      const PooledRequest* request = find_request(handle);
      return request == nullptr || request->complete();
    });
    if (*done == 0) return MPI_SUCCESS;
    const int code = ask(host, done, out);
    return *done == 0 ? code : conclude_all(code, out);
  }

  int any(auto host, int* index, int* done, MPI_Status* status) {
    bool pending = false;
    *done = 1;
    for (*index = 0; *index < count_; ++*index) {
      PooledRequest* request = ours(*index);
      if (request == nullptr || !request->active()) continue;
      if (request->complete()) return conclude(*request, handles_[*index], status);
      pending = true;
    }
    *index = MPI_UNDEFINED;
    const int code = ask(host, index, done, status);
    if (*index == MPI_UNDEFINED && pending) *done = 0;
    if (*index == MPI_UNDEFINED && *done != 0 && status != MPI_STATUS_IGNORE) *status = empty_status();
    return code;
  }

  int some(auto host, int* found, int* indices, MPI_Status* out) {
    *found = MPI_UNDEFINED;
    Statuses statuses(out, ask(host, found, indices, out));
    for (int i = 0; i < count_; ++i) {
      PooledRequest* request = ours(i);
      if (request == nullptr || !request->active()) continue;
      if (*found == MPI_UNDEFINED) *found = 0;
      if (!request->complete()) continue;
      const int place = (*found)++;
      indices[place] = i;
      statuses.note(place, conclude(*request, handles_[i], statuses.at(place)), *found);
    }
    return statuses.code();
  }

 private:
  void wait_for_ours() const {
    std::optional<fabric::Fabric::Wait> throughout;  // Or the end of each wait would hand the rest to the agent.
    for (int i = 0; i < count_; ++i) {
      PooledRequest* request = ours(i);
      if (request == nullptr) continue;
      if (!throughout && i + 1 < count_ && !request->complete()) throughout.emplace(job()->fabric());
      request->wait();
    }
  }

  [[nodiscard]] PooledRequest* ours(int index) const { return find_request(handles_[index]); }

  int conclude_all(int hosts_code, MPI_Status* out) {
    Statuses statuses(out, hosts_code);
    for (int i = 0; i < count_; ++i) {
      if (PooledRequest* request = ours(i)) {
        statuses.note(i, conclude(*request, handles_[i], statuses.at(i)), count_);
      } else if (hosts_.empty() && out != MPI_STATUSES_IGNORE) {
        out[i] = empty_status();
      }
    }
    return statuses.code();
  }

  int ask(auto host, auto... results) {
    if (hosts_.empty()) return MPI_SUCCESS;
    if constexpr (!std::is_const_v<Handle>) {
      // Once the host has freed a handle, another thread may make it one of ours.
      for (int i = 0; i < count_; ++i) {
        if (hosts_[i] != MPI_REQUEST_NULL) handles_[i] = MPI_REQUEST_NULL;
      }
    }
    const int code = host(count_, hosts_.data(), results...);
    if constexpr (!std::is_const_v<Handle>) {
      for (int i = 0; i < count_; ++i) {
        if (hosts_[i] != MPI_REQUEST_NULL) handles_[i] = hosts_[i];
      }
    }
    return code;
  }

  int count_;
  Handle* handles_;
  std::vector<MPI_Request> hosts_;
};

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

Outcome wait_one(MPI_Request* handle, MPI_Status* status) {
  if (PooledRequest* request = find_request_at(handle)) {
    request->wait();
    return request->retire(*handle, status);
  }
  if (!should_poll()) return forward(hosts_request);
  return forwarded(wait_for_host(handle, status), hosts_request);
}

Outcome wait_all(int count, MPI_Request* handles, MPI_Status* statuses) {
  const auto host = host_call<"PMPI_Testall">;
  if (any_of_ours(count, handles)) return Mixture(count, handles).wait_for_all(host, statuses);
  if (!should_poll()) return forward(hosts_request);
  return forwarded(poll_until([&](int* done) { return host(count, handles, done, statuses); }), hosts_request);
}

Outcome wait_any(int count, MPI_Request* handles, int* index, MPI_Status* status) {
  const auto host = host_call<"PMPI_Testany">;
  if (!any_of_ours(count, handles)) {
    if (!should_poll()) return forward(hosts_request);
    return forwarded(poll_until([&](int* done) { return host(count, handles, index, done, status); }), hosts_request);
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

FARSIDE_ENTRY(Wait, 2, OnProcess, wait_one)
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
