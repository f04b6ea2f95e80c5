#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

namespace farside::layout {

using Bytes = std::int64_t;

struct Form;

/// No size, and no offset in either direction, may exceed this.
inline constexpr Bytes max_bytes = Bytes{1} << 60;
/// No normal form may nest deeper than this.
inline constexpr int max_depth = 128;

/// An ordered list of byte ranges, relative to a base address, in normal form. Reading the ranges in order gives
/// the *packed stream*. A layout is immutable, cheap to copy and safe to share between threads. The builders throw
/// an Error (Fault::type) past a limit of size or nesting.
class Layout {
 public:
  struct Block {
    Bytes offset;
    std::int64_t count;
  };

  /// The empty layout.
  constexpr Layout() = default;

  static const Layout one_byte;

  static Layout run(Bytes length);
  /// `count` copies of `item`, `stride` apart. The stride may be negative or zero.
  static Layout repeated(const Layout& item, std::int64_t count, Bytes stride);
  /// For each block, `count` copies of `item`, `stride` apart, starting at `offset`.
  static Layout indexed(const Layout& item, Bytes stride, std::span<const Block> blocks);
  /// The parts' streams, one after another.
  static Layout sequence(std::span<const Layout> parts);
  [[nodiscard]] Layout shifted(Bytes offset) const& { return Layout(*this).shifted(offset); }
  [[nodiscard]] Layout shifted(Bytes offset) &&;

  /// The length of the packed stream.
  [[nodiscard]] Bytes size() const noexcept { return size_; }
  /// Every byte lies in [lowest, end).
  [[nodiscard]] Bytes lowest() const noexcept { return lowest_; }
  [[nodiscard]] Bytes end() const noexcept { return end_; }
  /// Whether the packed stream is simply the bytes [lowest, end).
  [[nodiscard]] bool dense() const noexcept { return form_ == nullptr; }
  /// How many contiguous stretches the stream is made of.
  [[nodiscard]] std::int64_t runs() const noexcept;

  /// Equal for equal normal forms.
  [[nodiscard]] std::uint64_t hash() const noexcept;
  friend bool operator==(const Layout& a, const Layout& b) noexcept;

  /// The shape, wherever it lies; null for a dense layout. See form.hpp.
  [[nodiscard]] const Form* form() const noexcept { return form_.get(); }

 private:
  friend struct Form;
  constexpr explicit Layout(Bytes length) : size_(length), end_(length) {}

  Bytes size_ = 0;
  Bytes lowest_ = 0;
  Bytes end_ = 0;
  std::shared_ptr<const Form> form_;
};

/// `count` copies of a layout, `stride` apart: MPI's count and datatype. It borrows the layout. Whoever makes one
/// has checked that its size and bounds do not overflow.
struct Array {
  const Layout* item;
  std::int64_t count;
  Bytes stride;

  [[nodiscard]] Bytes size() const noexcept { return item->size() * count; }
  [[nodiscard]] bool dense() const noexcept { return item->dense() && (stride == item->size() || count <= 1); }
  /// The bounds of an array that is not empty.
  [[nodiscard]] Bytes lowest() const noexcept { return item->lowest() + (stride < 0 ? (count - 1) * stride : 0); }
  [[nodiscard]] Bytes end() const noexcept { return item->end() + (stride > 0 ? (count - 1) * stride : 0); }
};

/// An array whose layout lives as long as it does.
class KeptArray {
 public:
  KeptArray() = default;
  explicit KeptArray(const Array& array) : item_(*array.item), count_(array.count), stride_(array.stride) {}
  [[nodiscard]] Array get() const noexcept { return {&item_, count_, stride_}; }

 private:
  Layout item_;
  std::int64_t count_ = 0;
  Bytes stride_ = 0;
};

/// `size` contiguous bytes.
inline Array byte_array(Bytes size) noexcept { return {&Layout::one_byte, size, 1}; }

/// An array at an address. The base may be null, with absolute addresses in the layout.
template <class Byte>
struct Placed {
  Byte* base;
  Array array;

  /// Where the stream of a dense array starts.
  [[nodiscard]] Byte* first_byte() const noexcept {
    return reinterpret_cast<Byte*>(reinterpret_cast<std::intptr_t>(base) + array.item->lowest());
  }
  operator Placed<const Byte>() const noexcept { return {base, array}; }
};
using Source = Placed<const std::byte>;
using Destination = Placed<std::byte>;

}  // namespace farside::layout
