#include "mpi/host_requests.hpp"

#include <vector>

#include "mpi/polling.hpp"
#include "mpi/request_pool.hpp"

namespace farside::mpi {
namespace {

/// A host makes progress once a call, so a long array in one piece would cost time in the square of its length.
constexpr int batch_size = 64;

/// Completes an array through MPI_Testsome. MPI_Testall will not do: MPICH's fails on partitioned requests and on
/// persistent collectives. Nor will one request after another: those of file operations advance only while tested.
class Countdown {
 public:
  Countdown(int count, MPI_Request* handles, MPI_Status* statuses)
      : handles_(handles),
        statuses_(statuses),
        long_(count > batch_size ? count : 0),
        pending_(long_.empty() ? short_.data() : long_.data(), count) {
    std::copy_n(handles, count, pending_.begin());
    if (statuses != MPI_STATUSES_IGNORE) std::fill_n(statuses, count, empty_status());
  }

  int test(int* done) {
    *done = 1;
    for (int first = unfinished_; first < std::ssize(pending_); first += batch_size) {
      const std::span batch = pending_.subspan(first, std::min<int>(batch_size, pending_.size() - first));
      if (const int code = test_batch(first, batch); code != MPI_SUCCESS) return code;
      if (std::any_of(batch.begin(), batch.end(), [](MPI_Request left) { return left != MPI_REQUEST_NULL; })) *done = 0;
      if (*done != 0) unfinished_ = first + batch_size;
    }
    return MPI_SUCCESS;
  }

  /// After a failure. Only a test of its own tells an inactive request from a pending one.
  void mark_pending() {
    for (int i = 0; i < std::ssize(pending_) && statuses_ != MPI_STATUSES_IGNORE; ++i) {
      if (pending_[i] != MPI_REQUEST_NULL) test_batch(i, pending_.subspan(i, 1));
      if (pending_[i] != MPI_REQUEST_NULL) statuses_[i].MPI_ERROR = MPI_ERR_PENDING;
    }
  }

 private:
  int test_batch(int first, std::span<MPI_Request> batch) {
    const bool wanted = statuses_ != MPI_STATUSES_IGNORE;
    std::array<int, batch_size> indices;
    std::array<MPI_Status, batch_size> ended;
    if (wanted) std::fill_n(ended.begin(), batch.size(), empty_status());
    int found = 0;
    const int code = HOST(Testsome)(static_cast<int>(batch.size()), batch.data(), &found, indices.data(),
                                    wanted ? ended.data() : MPI_STATUSES_IGNORE);
    if (code != MPI_SUCCESS && !is_in_status(code)) return code;
    if (found == MPI_UNDEFINED) std::fill(batch.begin(), batch.end(), MPI_REQUEST_NULL);  // inactive ones
    for (int i = 0; i < found; ++i) {
      // A persistent request must leave the batch too: MPICH 4 would report a collective again and again.
      handles_[first + indices[i]] = std::exchange(batch[indices[i]], MPI_REQUEST_NULL);
      if (wanted) statuses_[first + indices[i]] = ended[i];
    }
    return code;
  }

  MPI_Request* handles_;
  MPI_Status* statuses_;
  std::array<MPI_Request, batch_size> short_;
  std::vector<MPI_Request> long_;
  std::span<MPI_Request> pending_;  ///< in one of those two
  int unfinished_ = 0;              ///< where the first batch with a pending request starts
};

}  // namespace

EndlessRequest::EndlessRequest() {
  const auto query = [](void*, MPI_Status*) { return MPI_SUCCESS; };
  const auto release = [](void*) { return MPI_SUCCESS; };
  const auto cancel = [](void*, int) { return MPI_SUCCESS; };
  expect_success(HOST(Grequest_start)(query, release, cancel, nullptr, &handle_), "make a generalized request");
}

EndlessRequest::~EndlessRequest() {
  HOST(Grequest_complete)(handle_);
  HOST(Request_free)(&handle_);
}

bool is_in_status(int code) {
  int error_class = MPI_SUCCESS;
  if (code != MPI_SUCCESS) HOST(Error_class)(code, &error_class);
  return error_class == MPI_ERR_IN_STATUS;
}

int wait_for_all_of_host(int count, MPI_Request* handles, MPI_Status* statuses) {
  if (open_mpi_family && count <= batch_size) {
    return poll_until([&](int* done) { return HOST(Testall)(count, handles, done, statuses); });
  }
  Countdown countdown(count, handles, statuses);
  const int code = poll_until([&](int* done) { return countdown.test(done); });
  if (is_in_status(code)) countdown.mark_pending();
  return code;
}

}  // namespace farside::mpi
