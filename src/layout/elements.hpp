// What each operation does to one element. Private to this folder.
#pragma once

#include <cfloat>
#include <cstring>
#include <tuple>
#include <type_traits>

#include "layout/reduce.hpp"
#include "layout/transfer.hpp"

namespace farside::layout {

template <class Real>
struct Complex {
  Real real;
  Real imaginary;
};

template <class Value, class Index>
struct [[gnu::packed]] Pair {
  Value value;
  Index index;
};

#if LDBL_MANT_DIG == 113
using Float128 = long double;
#else
using Float128 = __float128;
#endif

/// In the order of Element.
using ElementTypes =
    std::tuple<std::int8_t, std::uint8_t, std::int16_t, std::uint16_t, std::int32_t, std::uint32_t, std::int64_t,
               std::uint64_t, __int128_t, float, double, long double, Float128, Complex<float>, Complex<double>,
               Complex<long double>, Complex<Float128>, Pair<short, int>, Pair<int, int>, Pair<long, int>,
               Pair<float, int>, Pair<double, int>, Pair<long double, int>, Pair<float, float>, Pair<double, double>>;
static_assert(std::tuple_size_v<ElementTypes> == element_kinds);

template <class T>
concept Integer = std::is_integral_v<T> || std::is_same_v<T, __int128_t>;
template <class T>
concept ComplexNumber = requires(T number) {
  number.imaginary;
};
template <class T>
concept Located = requires(T pair) {
  pair.index;
};

template <class T>
constexpr int long_doubles_in = std::is_same_v<T, Complex<long double>>                                       ? 2
                                : std::is_same_v<T, long double> || std::is_same_v<T, Pair<long double, int>> ? 1
                                                                                                              : 0;

constexpr bool is_logical(Op op) { return op == Op::land || op == Op::lor || op == Op::lxor; }
constexpr bool is_bitwise(Op op) { return op == Op::band || op == Op::bor || op == Op::bxor; }

/// Whether an operation that computes exists for an element. MPICH has the logical ones for real numbers too.
template <class T>
constexpr bool has_operation(Op op) {
  if (op == Op::minloc || op == Op::maxloc) return Located<T>;
  if (op == Op::no_op || op == Op::replace || Located<T>) return false;
  if (ComplexNumber<T>) return op == Op::sum || op == Op::prod;
  return Integer<T> || !is_bitwise(op);
}

/// Integers wrap round. Where a comparison has no answer (a NaN) or no winner (two zeros), `a` stays.
template <Op op, class T>
[[gnu::always_inline]] inline T apply(T a, T b) noexcept {
  if constexpr (Located<T>) {
    if (a.value == b.value) return {a.value, b.index < a.index ? b.index : a.index};
    return (op == Op::minloc ? b.value < a.value : a.value < b.value) ? b : a;
  } else if constexpr (ComplexNumber<T>) {
    if (op == Op::sum) return {a.real + b.real, a.imaginary + b.imaginary};
    return {a.real * b.real - a.imaginary * b.imaginary, a.real * b.imaginary + a.imaginary * b.real};
  } else if constexpr (op == Op::min || op == Op::max) {
    return (op == Op::min ? b < a : a < b) ? b : a;
  } else if constexpr (is_logical(op)) {
    const bool x = a != 0;
    const bool y = b != 0;
    return static_cast<T>(op == Op::land ? x && y : op == Op::lor ? x || y : x != y);
  } else if constexpr (is_bitwise(op)) {
    return static_cast<T>(op == Op::band ? a & b : op == Op::bor ? a | b : a ^ b);
  } else if constexpr (Integer<T>) {
    using Wide = std::conditional_t<sizeof(T) == 16, __uint128_t, std::uint64_t>;
    const auto x = static_cast<Wide>(a);
    const auto y = static_cast<Wide>(b);
    return static_cast<T>(op == Op::sum ? x + y : x * y);
  } else {
    return op == Op::sum ? a + b : a * b;
  }
}

/// A Combiner that takes one element at a time.
template <Op op, class T>
void combine_singly(std::byte* out, const std::byte* a, const std::byte* b, Bytes size) noexcept {
  for (Bytes at = 0; at < size; at += sizeof(T)) {
    T x;
    T y;
    std::memcpy(&x, a + at, sizeof x);
    std::memcpy(&y, b + at, sizeof y);
    x = apply<op>(x, y);
    std::memcpy(out + at, &x, sizeof x);
    // The x87 format fills 10 bytes of 16. The rest would be whatever lay on the stack.
    for (int i = 0; LDBL_MANT_DIG == 64 && i < long_doubles_in<T>; ++i) std::memset(out + at + 16 * i + 10, 0, 6);
  }
}

/// The Combiner of `replace` or `no_op`.
template <Op op>
void take_one(std::byte* out, const std::byte* a, const std::byte* b, Bytes size) noexcept {
  const std::byte* chosen = op == Op::replace ? b : a;
  if (out != chosen) copy_bytes(out, chosen, size);
}

}  // namespace farside::layout
