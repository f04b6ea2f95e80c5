#pragma once

#include <memory>
#include <vector>

#include "fabric/net/transport.hpp"
#include "fabric/ucx/library.hpp"

namespace farside::fabric::ucx {

/// A UCX context and worker of Farside's own, beside any that the host MPI has.
class Worker {
 public:
  /// Throws an Error.
  explicit Worker(const TransportSettings& settings);

  [[nodiscard]] const Library& ucx() const noexcept { return ucx_; }
  [[nodiscard]] ucp_context_h context() const noexcept { return context_.get(); }
  [[nodiscard]] ucp_worker_h handle() const noexcept { return worker_.get(); }
  [[nodiscard]] ByteSpan address() const noexcept { return address_; }
  /// The largest active message that arrives in one piece, and so is not copied again.
  [[nodiscard]] std::size_t largest_piece() const noexcept { return largest_piece_; }
  [[nodiscard]] int descriptor() const noexcept { return descriptor_; }
  [[nodiscard]] bool has_rdma() const noexcept { return has_rdma_; }

 private:
  template <class T>
  using Owned = std::unique_ptr<T, void (*)(T*)>;

  struct Transports {
    bool tcp;
    bool rdma;
    bool operator==(const Transports&) const = default;
  };

  /// Makes the context, and says what it found.
  Transports start(const std::string& devices, bool with_rdma, Transports expected);
  [[nodiscard]] Owned<ucp_config_t> configure(const std::string& devices, Transports expected) const;

  Library ucx_;
  Owned<ucp_context> context_;
  Owned<ucp_worker> worker_;
  std::vector<std::byte> address_;
  std::size_t largest_piece_ = 0;
  int descriptor_ = -1;
  bool has_rdma_ = false;
};

}  // namespace farside::fabric::ucx
