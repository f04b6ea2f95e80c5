#pragma once

#include <cstring>
#include <memory>

#include "layout/reduce.hpp"
#include "layout/transfer.hpp"

namespace farside::collective {

using layout::Bytes;

/// A buffer of a collective under way, addressed by offsets in its packed stream. It keeps its layout alive.
class Buffer {
 public:
  template <class Byte>
  [[gnu::always_inline]] void assign(const layout::Placed<Byte>& placed) {
    if (placed.array.item == nullptr) return;
    const bool is_dense = placed.array.dense();
    base_ = const_cast<std::byte*>(is_dense ? placed.first_byte() : placed.base);  // No schedule writes to an input.
    if (!is_dense) scattered_ = std::make_unique<layout::KeptArray>(placed.array);
  }
  void assign(std::byte* bytes) noexcept { base_ = bytes; }

  [[nodiscard]] bool dense() const noexcept { return scattered_ == nullptr; }
  /// For a dense buffer only.
  [[nodiscard]] std::byte* at(Bytes offset) const noexcept { return base_ + offset; }

  /// The sizes below are positive.
  void read(Bytes offset, std::byte* packed, Bytes size) const noexcept {
    if (dense()) {
      layout::copy_bytes(packed, at(offset), size);
    } else {
      layout::pack(placed(), offset, {packed, static_cast<std::size_t>(size)});
    }
  }
  void write(Bytes offset, const std::byte* packed, Bytes size) const noexcept {
    if (dense()) {
      layout::copy_bytes(at(offset), packed, size);
    } else {
      layout::unpack({packed, static_cast<std::size_t>(size)}, placed(), offset);
    }
  }

  /// Not for a dense buffer.
  [[nodiscard]] layout::Destination placed() const noexcept { return {base_, scattered_->get()}; }

 private:
  std::byte* base_ = nullptr;
  std::unique_ptr<layout::KeptArray> scattered_;
};

/// A position in a buffer.
struct Cursor {
  const Buffer* buffer;
  Bytes offset;

  [[nodiscard]] bool dense() const noexcept { return buffer->dense(); }
  [[nodiscard]] std::byte* address() const noexcept { return buffer->at(offset); }
};

void copy(Cursor to, Cursor from, Bytes size) noexcept;

/// A reduction's operation.
struct Operator {
  layout::Combiner combine = nullptr;
  Bytes element_size = 1;

  /// The most that is whole elements, and keeps what follows on a cache line if it can. Never zero.
  [[nodiscard]] Bytes round_down(Bytes size) const noexcept;
  /// to = own op packed, or with `packed_first` the other way round, over whole elements. `to` may be `own`.
  void fold(Cursor to, Cursor own, const std::byte* packed, Bytes size, bool packed_first) const noexcept {
    if (!to.dense() || !own.dense()) [[unlikely]] {
      return fold_with_gaps(to, own, packed, size, packed_first);
    }
    combine(to.address(), packed_first ? packed : own.address(), packed_first ? own.address() : packed, size);
  }
  /// to = to op from.
  void accumulate(Cursor to, Cursor from, Bytes size) const noexcept;

 private:
  void fold_with_gaps(Cursor to, Cursor own, const std::byte* packed, Bytes size, bool packed_first) const noexcept;
};

}  // namespace farside::collective
