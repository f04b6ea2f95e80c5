#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>

#include "packet/format.hpp"

namespace farside::rma {

using layout::Bytes;
using layout::KeptArray;

/// The target's side of an operation.
struct Where {
  int rank;
  std::int64_t displacement;
  layout::Array array;
};

/// The same, for contiguous bytes.
struct Spot {
  int rank;
  std::int64_t displacement;
  Bytes size;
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

/// A checked operation, as every route takes it. It borrows its layouts.
struct Operation {
  packet::Kind kind;
  Reduction reduction{};
  layout::Source origin = no_buffer();
  layout::Destination result = no_buffer();
  layout::Array target;
  Bytes start = 0;  ///< of the target array, from the window's base
  Bytes size = 0;   ///< how much of the target's stream it covers
  Completion* completion = nullptr;

  /// How many of the origin's bytes go with a piece of the target's stream.
  [[nodiscard]] Bytes payload_size(Bytes offset, Bytes length) const noexcept {
    if (kind == packet::Kind::compare_and_swap) return 2 * length;
    return std::clamp(origin.array.size() - offset, Bytes{0}, length);
  }
  /// The length of the piece at `offset`: whole elements, and at most `limit` bytes.
  [[nodiscard]] Bytes piece_size(Bytes offset, Bytes limit) const noexcept {
    if (size - offset <= limit) return size - offset;
    return packet::is_atomic(kind) ? limit - limit % layout::size_of(reduction.element) : limit;
  }
  [[nodiscard]] packet::Header header(Bytes length) const noexcept {
    return {.kind = kind, .op = reduction.op, .element = reduction.element, .argument = start, .size = length};
  }

  static layout::Destination no_buffer() noexcept { return {nullptr, layout::byte_array(0)}; }
};

/// An operation that outlives its call. The program may free its datatypes meanwhile.
class KeptOperation {
 public:
  explicit KeptOperation(const Operation& operation)
      : origin_(operation.origin.array), result_(operation.result.array), target_(operation.target), kept_(operation) {
    kept_.origin.array = origin_.get();
    kept_.result.array = result_.get();
    kept_.target = target_.get();
    // The operands of a swap, and of OpenSHMEM's atomics, lie on the caller's stack.
    if (const Bytes size = operation.origin.array.size();
        packet::is_atomic(operation.kind) && operation.origin.array.dense() && size <= std::ssize(values_)) {
      std::copy_n(operation.origin.first_byte(), size, values_.begin());
      kept_.origin = {values_.data(), layout::byte_array(size)};
    }
  }
  KeptOperation(const KeptOperation&) = delete;
  KeptOperation& operator=(const KeptOperation&) = delete;

  [[nodiscard]] const Operation& get() const noexcept { return kept_; }

 private:
  KeptArray origin_;
  KeptArray result_;
  KeptArray target_;
  std::array<std::byte, 2 * packet::largest_swap> values_{};
  Operation kept_;
};

}  // namespace farside::rma
