// Tells the checker when requests start and complete.
#include <mutex>
#include <unordered_map>

#include "mpi/checked_call.hpp"

namespace farside::mpi {
namespace {

struct Request {
  Followed followed;
  bool active;
  std::uint64_t age;
};

/// A host may give one handle to all requests that are complete from the start, so a handle can stand for several.
struct Requests {
  std::mutex mutex;
  std::unordered_multimap<MPI_Request, std::shared_ptr<Request>> by_handle;
  std::uint64_t made = 0;
};

Requests& requests() {
  static auto* const instance = new Requests;
  return *instance;
}

/// Takes out what has ended, but nothing newer than `age`: another thread may have been given the handle since.
std::vector<std::shared_ptr<Request>> take(MPI_Request handle, std::uint64_t age, bool persistent_too) {
  std::vector<std::shared_ptr<Request>> found;
  const std::lock_guard lock(requests().mutex);
  auto& all = requests().by_handle;
  for (auto [entry, end] = all.equal_range(handle); entry != end;) {
    const bool older = entry->second->age <= age;
    if (older) found.push_back(entry->second);
    entry = older && (persistent_too || !entry->second->followed.start) ? all.erase(entry) : std::next(entry);
  }
  return found;
}

constexpr std::uint64_t any_age = ~std::uint64_t{0};

/// Where a call that completes requests has its arguments. Its statuses come last.
struct Completing {
  bool many = false;      ///< a count and an array, in place of one request
  bool by_value = false;  ///< the one request is not passed by pointer
  std::size_t flag = 0;   ///< 0 for each of these that it lacks
  std::size_t index = 0;
  std::size_t outcount = 0;  ///< followed by the indices

  void before(CheckedCall& call) const {
    call.requests.clear();
    const auto* handles = call.at<const MPI_Request*>(many ? 1 : 0);
    if (by_value) {
      call.requests.push_back(call.at<MPI_Request>(0));
    } else if (const int count = many ? call.at<int>(0) : 1; handles != nullptr && count > 0) {
      call.requests.assign(handles, handles + count);
    }
    if (call.at<MPI_Status*>(call.words.size() - 1) == (many && index == 0 ? MPI_STATUSES_IGNORE : MPI_STATUS_IGNORE)) {
      call.statuses.resize(call.requests.size() + 1);
      call.words.back() = reinterpret_cast<std::intptr_t>(call.statuses.data());
    }
    const std::lock_guard lock(requests().mutex);
    call.note = requests().made;
  }

  void after(const CheckedCall& call) const {
    if (flag != 0 && *call.at<int*>(flag) == 0) return;
    const auto* statuses = call.at<const MPI_Status*>(call.words.size() - 1);
    const int* indices = index != 0 ? call.at<int*>(index) : outcount != 0 ? call.at<int*>(outcount + 1) : nullptr;
    int count = outcount != 0 ? *call.at<int*>(outcount) : static_cast<int>(call.requests.size());
    if (index != 0) count = *indices == MPI_UNDEFINED ? 0 : 1;

    // Receives are recorded in the order of their posting, in which they were matched.
    std::map<std::uint64_t, std::pair<std::shared_ptr<Request>, const MPI_Status*>> ended;
    for (int i = 0; i < count; ++i) {
      for (const auto& request : take(call.requests[indices != nullptr ? indices[i] : i], call.note, false)) {
        if (std::exchange(request->active, false)) ended[request->age] = {request, &statuses[i]};
      }
    }
    for (const auto& [age, end] : ended) end.first->followed.finish(*end.second);
  }

  operator Hook() const {
    return {[self = *this](CheckedCall& call) { self.before(call); },
            [self = *this](CheckedCall& call) { self.after(call); }};
  }
};

void start(const MPI_Request* handles, int count) {
  for (int i = 0; handles != nullptr && i < count; ++i) {
    for (const auto& request : take(handles[i], any_age, false)) {
      if (!request->followed.start) continue;
      {
        const std::lock_guard lock(requests().mutex);
        request->age = ++requests().made;
      }
      request->active = true;
      request->followed.start();
    }
  }
}

/// A receive that is freed while active is never heard of again.
void free_request(CheckedCall& call) {
  const auto* handle = call.at<const MPI_Request*>(0);
  if (handle == nullptr) return;
  MPI_Status nothing{};
  nothing.MPI_SOURCE = MPI_PROC_NULL;
  for (const auto& request : take(*handle, any_age, true)) {
    if (request->active && request->followed.is_receive) request->followed.finish(nothing);
  }
}

}  // namespace

void follow_request(MPI_Request request, Followed followed) {
  const bool active = !followed.start;
  const std::lock_guard lock(requests().mutex);
  requests().by_handle.emplace(request,
                               std::make_shared<Request>(Request{std::move(followed), active, ++requests().made}));
}

void add_request_hooks(Hooks& hooks) {
  hooks["Wait"] = Completing{};
  hooks["Test"] = Completing{.flag = 1};
  hooks["Request_get_status"] = Completing{.by_value = true, .flag = 1};
  hooks["Waitall"] = Completing{.many = true};
  hooks["Testall"] = hooks["Request_get_status_all"] = Completing{.many = true, .flag = 2};
  hooks["Waitany"] = Completing{.many = true, .index = 2};
  hooks["Testany"] = hooks["Request_get_status_any"] = Completing{.many = true, .flag = 3, .index = 2};
  hooks["Waitsome"] = hooks["Testsome"] = hooks["Request_get_status_some"] = Completing{.many = true, .outcount = 2};
  hooks["Start"] = {[](CheckedCall& call) { start(call.at<MPI_Request*>(0), 1); }, {}};
  hooks["Startall"] = {[](CheckedCall& call) { start(call.at<MPI_Request*>(1), call.at<int>(0)); }, {}};
  hooks["Request_free"] = {free_request, {}};
}

}  // namespace farside::mpi
