#pragma once

#include "layout/layout.hpp"

namespace farside::layout {

/// What a reduction works on. A pair is its value and then its index, with no padding, as in a packed stream.
/// The numbers are part of the wire format.
enum class Element : std::uint8_t {
  int8,
  uint8,
  int16,
  uint16,
  int32,
  uint32,
  int64,
  uint64,
  int128,
  float32,
  float64,
  long_double,
  float128,
  complex_float32,
  complex_float64,
  complex_long_double,
  complex_float128,
  short_int,
  int_int,
  long_int,
  float_int,
  double_int,
  long_double_int,
  float_float,
  double_double,
};
inline constexpr int element_kinds = static_cast<int>(Element::double_double) + 1;

/// The numbers are part of the wire format.
enum class Op : std::uint8_t { no_op, replace, sum, prod, min, max, land, lor, lxor, band, bor, bxor, minloc, maxloc };
inline constexpr int op_kinds = static_cast<int>(Op::maxloc) + 1;

/// The packed size of an element.
Bytes size_of(Element element) noexcept;

/// out[i] = a[i] op b[i], over `size` bytes of packed elements at any alignment. `out` may be `a` or `b`.
/// `replace` gives b, and `no_op` gives a. The result does not depend on the SIMD target or on where a stream is cut.
using Combiner = void (*)(std::byte* out, const std::byte* a, const std::byte* b, Bytes size) noexcept;

/// Null where the element has no such operation.
Combiner combiner(Op op, Element element) noexcept;

namespace detail {
void reduce_scattered(Op op, Element element, std::span<const std::byte> packed, const Destination& to,
                      Bytes offset) noexcept;
void reduce_scattered(Op op, Element element, const Source& from, const Destination& to, Bytes offset,
                      Bytes size) noexcept;
}  // namespace detail

/// to = to op packed, for part of `to`'s stream that starts and ends on whole elements. The operation must exist,
/// unless the part is empty.
inline void reduce(Op op, Element element, std::span<const std::byte> packed, const Destination& to,
                   Bytes offset) noexcept {
  if (packed.empty()) return;
  if (!to.array.dense()) return detail::reduce_scattered(op, element, packed, to, offset);
  std::byte* place = to.first_byte() + offset;
  combiner(op, element)(place, place, packed.data(), std::ssize(packed));
}

inline void reduce(Op op, Element element, const Source& from, const Destination& to, Bytes offset,
                   Bytes size) noexcept {
  if (!from.array.dense()) return detail::reduce_scattered(op, element, from, to, offset, size);
  reduce(op, element, {from.first_byte() + offset, static_cast<std::size_t>(size)}, to, offset);
}

}  // namespace farside::layout
