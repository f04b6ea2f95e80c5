// Derived datatypes in point-to-point. Where Farside's layout engine packs faster than the host's, the host is given
// the packed bytes. On the wire that is the same message, so the other side may do either.
#pragma once

#include <cstddef>

#include "layout/layout.hpp"
#include "mpi/datatypes.hpp"
#include "mpi/process.hpp"
#include "mpi/staging.hpp"

namespace farside::mpi {

/// The buffer, count and datatype that the host is to see: the user's own, or a staged copy. Arguments that are wrong
/// are never staged, so the host reports them.
class Payload {
 public:
  Payload(const void* buffer, MPI_Count count, MPI_Datatype type);

  /// A quick test, for the path of plain messages.
  static bool may_be_staged(MPI_Datatype handle) noexcept {
    const Datatype* type = detail::datatypes.find(handle);
    if (type == nullptr) return job() != nullptr;
    return !type->layout.dense() || type->extent != type->layout.size();
  }

  [[nodiscard]] bool staged() const noexcept { return staging_.data() != nullptr; }
  [[nodiscard]] void* buffer() const noexcept { return staged() ? staging_.data() : user_buffer_; }
  [[nodiscard]] MPI_Count count() const noexcept { return staged() ? array_.get().size() : count_; }
  [[nodiscard]] MPI_Datatype type() const noexcept { return staged() ? MPI_BYTE : type_; }

  // These do nothing unless it is staged.
  /// Before a send.
  void pack() const noexcept;
  /// Before a receive. The payload must not move until unpack().
  void expect() {
    if (staged()) staging_.expect({user_buffer_, array_.get()});
  }
  /// After a receive that ended with this code and status.
  void unpack(int code, const MPI_Status& status) noexcept;

 private:
  std::byte* user_buffer_;
  MPI_Count count_;
  MPI_Datatype type_;
  layout::KeptArray array_;  // the datatype may be freed while the message is under way
  StagingBuffer staging_;
};

}  // namespace farside::mpi
