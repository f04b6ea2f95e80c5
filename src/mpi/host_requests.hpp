// Advancing the host's requests without blocking in the host.
#pragma once

#include "mpi/host.hpp"

namespace farside::mpi {

/// A request of the host's that stays pending for as long as this lives. No two threads may test it at once.
class EndlessRequest {
 public:
  EndlessRequest();
  EndlessRequest(const EndlessRequest&) = delete;
  EndlessRequest& operator=(const EndlessRequest&) = delete;
  ~EndlessRequest();

  [[nodiscard]] MPI_Request handle() const noexcept { return handle_; }

 private:
  MPI_Request handle_{};
};

/// Whether a code is of the class MPI_ERR_IN_STATUS.
bool is_in_status(int code);

/// MPI_Waitall around a poll. It may return at the first failure, with MPI_ERR_PENDING for what is not complete.
/// Like every host's, and unlike the standard's, it sets the statuses' error fields on success too.
int wait_for_all_of_host(int count, MPI_Request* handles, MPI_Status* statuses);

}  // namespace farside::mpi
