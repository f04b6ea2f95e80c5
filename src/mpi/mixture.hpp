// Completing an array of requests of which some are Farside's and some the host's.
#pragma once

#include <optional>
#include <vector>

#include "mpi/host_requests.hpp"
#include "mpi/polling.hpp"
#include "mpi/request_pool.hpp"

namespace farside::mpi {

/// The test calls pass their handles as changeable and retire what is complete. The get-status calls only look.
inline int conclude(PooledRequest& request, MPI_Request& handle, MPI_Status* status) {
  return request.retire(handle, status);
}
inline int conclude(PooledRequest& request, const MPI_Request& /*handle*/, MPI_Status* status) {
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
  int wait_for_all(MPI_Status* out) {
    const int code = ask(wait_for_all_of_host, out);
    wait_for_ours();
    return conclude_all(code, out);
  }

  int all(auto host, int* done, MPI_Status* out) {
    *done = std::all_of(handles_, handles_ + count_, [](MPI_Request handle) {
      const PooledRequest* request = find_request(handle);
      return request == nullptr || request->complete();
    });
    const int code = *done != 0 ? ask(host, done, out) : ask(advance_only(host), out);
    return *done != 0 || is_in_status(code) ? conclude_all(code, out) : code;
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
  /// Tests the host's requests beside one that never completes, so that they advance but stay, unless one has failed.
  static auto advance_only(auto test_all) {
    return [test_all](int count, MPI_Request* handles, MPI_Status* out) {
      const EndlessRequest endless;
      std::vector<MPI_Request> longer(count + 1, endless.handle());
      std::copy_n(handles, count, longer.begin());
      std::vector<MPI_Status> statuses(longer.size());
      int done = 0;
      const int code = test_all(count + 1, longer.data(), &done, statuses.data());
      std::copy_n(longer.begin(), count, handles);
      if (is_in_status(code) && out != MPI_STATUSES_IGNORE) std::copy_n(statuses.begin(), count, out);
      return code;
    };
  }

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
        statuses.note(i, request->complete() ? conclude(*request, handles_[i], statuses.at(i)) : MPI_ERR_PENDING,
                      count_);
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

}  // namespace farside::mpi
