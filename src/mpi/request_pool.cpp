#include "mpi/request_pool.hpp"

#include <mutex>
#include <vector>

#include "mpi/polling.hpp"
#include "mpi/world.hpp"

namespace farside::mpi {
namespace {

using State = PooledRequest::State;

constinit SpinLock pool_lock;
constinit PooledRequest* unused_requests = nullptr;

std::unique_lock<SpinLock> lock_pool() noexcept {
  return process.threaded ? std::unique_lock(pool_lock) : std::unique_lock<SpinLock>();
}

void count_in_use(int change) noexcept {
  pooled_requests_in_use.store(pooled_requests_in_use.load(std::memory_order_relaxed) + change,
                               std::memory_order_relaxed);
}

[[gnu::noinline]] PooledRequest* make_request() {
  auto request = std::make_unique<PooledRequest>();
  expect_success(HOST(Recv_init)(nullptr, 0, MPI_BYTE, 0, 0, world().self(), &request->handle), "make a request");
  pooled_requests.insert(request->handle, request.get());
  const auto lock = lock_pool();
  count_in_use(1);
  return request.release();
}

PooledRequest& take(State state) {
  PooledRequest* request = take_spare_request();
  if (request == nullptr) request = make_request();
  request->state = state;
  request->persistent = state == State::inactive;
  return *request;
}

/// Operations whose requests were freed before they completed.
class Orphans {
 public:
  void adopt(std::unique_ptr<Operation> operation) {
    const std::lock_guard lock(mutex_);
    if (operation->delivers_in_test()) {
      // The program may learn by any call that the message was sent, and then expect it in its buffer.
      delivering_.push_back(std::move(operation));
      after_every_call([] { orphans().deliver(); });
      return;
    }
    others_.push_back(std::move(operation));
    if (others_.size() <= 2 * survivors_) return;
    sweep(others_);
    survivors_ = others_.size();
  }

  void deliver() {
    const std::lock_guard lock(mutex_);
    sweep(delivering_);
    if (delivering_.empty()) after_every_call(nullptr);
  }

  /// Those that remain keep their buffers, which the host may still use.
  void close() {
    deliver();
    sweep(others_);
    after_every_call(nullptr);
  }

  static Orphans& orphans() {
    static auto* const all = new Orphans;
    return *all;
  }

 private:
  using List = std::vector<std::unique_ptr<Operation>>;

  void sweep(List& list) {
    if (std::exchange(sweeping_, true)) return;  // The host has called back in.
    List swept = std::exchange(list, {});
    for (auto& operation : swept) {
      if (!operation->test()) list.push_back(std::move(operation));
    }
    sweeping_ = false;
  }

  std::recursive_mutex mutex_;
  List delivering_;
  List others_;
  std::size_t survivors_ = 0;
  bool sweeping_ = false;
};

}  // namespace

PooledRequest* take_spare_request() noexcept {
  const auto lock = lock_pool();
  if (unused_requests == nullptr) return nullptr;
  count_in_use(1);
  return std::exchange(unused_requests, unused_requests->next_unused);
}

void give_back(PooledRequest& request) noexcept {
  request.operation.reset();
  request.state = State::unused;
  request.persistent = false;
  const auto lock = lock_pool();
  count_in_use(-1);
  request.next_unused = std::exchange(unused_requests, &request);
}

void Operation::wait() {
  job()->fabric().wait_until([this] { return test(); });
}

void Operation::cancel() { fail(Fault::request, "only a send or a receive can be cancelled"); }

MPI_Request finished_request() { return take(State::active).handle; }

MPI_Request pending_request(std::unique_ptr<Operation> operation) {
  Operation* const under_way = operation.release();  // It must live on even if there is no request for it.
  PooledRequest& request = take(State::active);
  request.operation.reset(under_way);
  return request.handle;
}

MPI_Request persistent_request(std::unique_ptr<Operation> operation) {
  PooledRequest& request = take(State::inactive);
  request.operation = std::move(operation);
  return request.handle;
}

const MPI_Status& empty_status() {
  static const MPI_Status empty = [] {
    MPI_Status status{};
    MPI_Request none = MPI_REQUEST_NULL;
    HOST(Wait)(&none, &status);
    return status;
  }();
  return empty;
}

int PooledRequest::report(MPI_Status* status) const {
  const bool has_result = active() && operation != nullptr;
  if (!has_result && status == MPI_STATUS_IGNORE) return MPI_SUCCESS;
  MPI_Status filled = empty_status();
  const int code = has_result ? operation->result(filled) : MPI_SUCCESS;
  if (status == MPI_STATUS_IGNORE) return code;
  if (active()) filled.MPI_ERROR = status->MPI_ERROR;  // That field changes only with MPI_ERR_IN_STATUS.
  *status = filled;
  return code;
}

int PooledRequest::retire(MPI_Request& user_handle, MPI_Status* status) {
  const int code = report(status);
  if (persistent) {
    state = State::inactive;
  } else {
    user_handle = MPI_REQUEST_NULL;
    give_back(*this);
  }
  return code;
}

void PooledRequest::abandon() {
  if (!complete()) Orphans::orphans().adopt(std::move(operation));
  give_back(*this);
}

void close_request_pool() {
  Orphans::orphans().close();
  pooled_requests.for_each([](PooledRequest* request) {
    HOST(Request_free)(&request->handle);
    if (!request->complete()) std::ignore = request->operation.release();
  });
  pooled_requests.delete_all();
  unused_requests = nullptr;
  pooled_requests_in_use = 0;
}

}  // namespace farside::mpi
