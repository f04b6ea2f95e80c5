#pragma once

#include "harness/check.hpp"

namespace test {

/// A window over one int of the program's own. While it lives, blocking calls poll.
class PrivateWindow {
 public:
  PrivateWindow() { MPI_Win_create(&cell_, sizeof cell_, sizeof cell_, MPI_INFO_NULL, MPI_COMM_WORLD, &handle_); }
  PrivateWindow(const PrivateWindow&) = delete;
  PrivateWindow& operator=(const PrivateWindow&) = delete;
  ~PrivateWindow() { MPI_Win_free(&handle_); }

  operator MPI_Win() const { return handle_; }

 private:
  int cell_ = 0;
  MPI_Win handle_ = MPI_WIN_NULL;
};

inline MPI_Datatype committed_vector(int count, int length, int stride, MPI_Datatype element) {
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_vector(count, length, stride, element, &type);
  MPI_Type_commit(&type);
  return type;
}

}  // namespace test
