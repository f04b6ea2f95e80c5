#pragma once

#include <atomic>
#include <cstdint>

#include "layout/layout.hpp"
#include "layout/reduce.hpp"

namespace farside::rma {

using layout::Bytes;

/// The target's side of an operation.
struct Where {
  int rank;
  std::int64_t displacement;
  layout::Array array;
};

/// An operation that exists for the element. `replace` and `no_op` exist for all.
struct Reduction {
  layout::Op op;
  layout::Element element;
};

/// Tells when an operation's own buffers are free again. It must live until then.
class Completion {
 public:
  [[nodiscard]] bool done() const noexcept { return pending_.load(std::memory_order_acquire) == 0; }

  /// Only under the fabric's lock.
  void add(int parts) noexcept {
    pending_.store(pending_.load(std::memory_order_relaxed) + parts, std::memory_order_release);
  }

 private:
  std::atomic<int> pending_{0};
};

}  // namespace farside::rma
