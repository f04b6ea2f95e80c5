// The reductions on packed elements. Highway compiles this file once for each target. The vector forms here must
// give what elements.hpp says, bit for bit; the elements that have none go one at a time.
#include <utility>

#include "layout/elements.hpp"
#include "layout/kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "layout/combiners.cpp"
#include <hwy/foreach_target.h>  // NOLINT(bugprone-suspicious-include)
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace farside::layout::HWY_NAMESPACE {
namespace {

#if HWY_TARGET != HWY_SCALAR
namespace hn = hwy::HWY_NAMESPACE;

/// The type of the lanes that hold an element, or void.
template <class T>
struct LaneOf {
  using type = std::conditional_t<sizeof(T) <= 8, T, void>;
};
template <class Real>
struct LaneOf<Complex<Real>> : LaneOf<Real> {};
template <class Value, class Index>
struct LaneOf<Pair<Value, Index>> : std::conditional<sizeof(Value) == sizeof(Index), Value, void> {};

/// There is no multiplication of bytes, so the even and the odd ones each go through one of 16 bits.
template <class D>
HWY_INLINE hn::Vec<D> multiply_bytes(D d, hn::Vec<D> a, hn::Vec<D> b) {
  const hn::Repartition<std::uint16_t, D> wide;
  const auto x = hn::BitCast(wide, a);
  const auto y = hn::BitCast(wide, b);
  const auto low = hn::Set(wide, 0xff);
  return hn::BitCast(d, hn::Or(hn::And(hn::Mul(x, y), low), hn::Mul(hn::ShiftRight<8>(x), hn::AndNot(low, y))));
}

template <class D>
HWY_INLINE hn::Vec<D> multiply_complex(D d, hn::Vec<D> a, hn::Vec<D> b) {
  const auto by_real = hn::Mul(hn::DupEven(a), b);
  const auto by_imaginary = hn::Mul(hn::DupOdd(a), hn::Reverse2(d, b));
  return hn::OddEven(hn::Add(by_real, by_imaginary), hn::Sub(by_real, by_imaginary));
}

template <Op op, class Index, class D>
HWY_INLINE hn::Vec<D> locate(D d, hn::Vec<D> a, hn::Vec<D> b) {
  const hn::Rebind<Index, D> indices;
  const auto x = hn::DupEven(a);
  const auto y = hn::DupEven(b);
  const auto earlier = hn::RebindMask(d, hn::Lt(hn::BitCast(indices, b), hn::BitCast(indices, a)));
  const auto on_tie = hn::OddEven(hn::IfThenElse(earlier, b, a), a);
  return hn::IfThenElse(hn::Eq(x, y), on_tie, hn::IfThenElse(op == Op::minloc ? hn::Lt(y, x) : hn::Lt(x, y), b, a));
}

template <Op op, class T, class D>
HWY_INLINE hn::Vec<D> apply_to_vectors(D d, hn::Vec<D> a, hn::Vec<D> b) {
  if constexpr (Located<T>) {
    return locate<op, decltype(T::index)>(d, a, b);
  } else if constexpr (op == Op::sum) {
    return hn::Add(a, b);
  } else if constexpr (op == Op::prod && ComplexNumber<T>) {
    return multiply_complex(d, a, b);
  } else if constexpr (op == Op::prod && sizeof(T) == 1) {
    return multiply_bytes(d, a, b);
  } else if constexpr (op == Op::prod) {
    return hn::Mul(a, b);
  } else if constexpr (op == Op::min || op == Op::max) {
    return hn::IfThenElse(op == Op::min ? hn::Lt(b, a) : hn::Lt(a, b), b, a);
  } else if constexpr (is_logical(op)) {
    const auto x = hn::IfThenZeroElse(hn::Eq(a, hn::Zero(d)), hn::Set(d, 1));
    const auto y = hn::IfThenZeroElse(hn::Eq(b, hn::Zero(d)), hn::Set(d, 1));
    return op == Op::land ? hn::And(x, y) : op == Op::lor ? hn::Or(x, y) : hn::Xor(x, y);
  } else {
    return op == Op::band ? hn::And(a, b) : op == Op::bor ? hn::Or(a, b) : hn::Xor(a, b);
  }
}

/// Combines as many whole vectors of this width as fit between `at` and `size`, and returns where they end.
template <Op op, class T, Bytes width>
HWY_INLINE Bytes combine_vectors(std::byte* out, const std::byte* a, const std::byte* b, Bytes at, Bytes size) {
  const hn::CappedTag<std::uint8_t, width> bytes;
  const hn::Repartition<typename LaneOf<T>::type, decltype(bytes)> d;
  for (; at + width <= size; at += width) {
    const auto x = hn::BitCast(d, hn::LoadU(bytes, reinterpret_cast<const std::uint8_t*>(a + at)));
    const auto y = hn::BitCast(d, hn::LoadU(bytes, reinterpret_cast<const std::uint8_t*>(b + at)));
    hn::StoreU(hn::BitCast(bytes, apply_to_vectors<op, T>(d, x, y)), bytes, reinterpret_cast<std::uint8_t*>(out + at));
  }
  return at;
}

template <Op op, class T>
void combine(std::byte* out, const std::byte* a, const std::byte* b, Bytes size) noexcept {
  Bytes at = 0;
  if (size >= 16) {
    // A store that straddles two cache lines costs two.
    const Bytes head = -reinterpret_cast<std::uintptr_t>(out) % HWY_MAX_BYTES;
    if (size >= 1024 && head % Bytes{sizeof(T)} == 0) {
      combine_singly<op, T>(out, a, b, head % 16);
      at = combine_vectors<op, T, 16>(out, a, b, head % 16, head);
    }
    at = combine_vectors<op, T, HWY_MAX_BYTES>(out, a, b, at, size);
    at = combine_vectors<op, T, 16>(out, a, b, at, size);
  }
  combine_singly<op, T>(out + at, a + at, b + at, size - at);
}
#endif

template <Op op, class T>
constexpr Combiner find_combiner() {
  if constexpr (op == Op::no_op || op == Op::replace) {
    return take_one<op>;
  } else if constexpr (!has_operation<T>(op)) {
    return nullptr;
  } else if constexpr (Integer<T> && std::is_signed_v<T> && sizeof(T) <= 8 && op != Op::min && op != Op::max) {
    return find_combiner<op, std::make_unsigned_t<T>>();
#if HWY_TARGET != HWY_SCALAR
  } else if constexpr (!std::is_void_v<typename LaneOf<T>::type>) {
    return combine<op, T>;
#endif
  } else {
    return combine_singly<op, T>;
  }
}

template <std::size_t... i>
constexpr Combiners list_combiners(std::index_sequence<i...> /*indices*/) {
  return {
      find_combiner<static_cast<Op>(i / element_kinds), std::tuple_element_t<i % element_kinds, ElementTypes>>()...};
}

constexpr Combiners combiners = list_combiners(std::make_index_sequence<std::tuple_size_v<Combiners>>());

}  // namespace
}  // namespace farside::layout::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace farside::layout {
constinit const PerTarget<Combiners> all_combiners FARSIDE_PER_TARGET(combiners);
}
#endif
