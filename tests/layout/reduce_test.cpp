// The reductions: known answers, the same bits on every target, and scattered targets against the naive map.
#include "layout/reduce.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <complex>
#include <cstring>

#include "layout/simd.hpp"
#include "support.hpp"

namespace farside::layout::test {
namespace {

template <class Value, class Index>
struct [[gnu::packed]] Pair {
  Value value;
  Index index;
  friend bool operator==(Pair a, Pair b) { return a.value == b.value && a.index == b.index; }
};

/// Whether a op b is `expected`, in every lane of a vector and in the tail.
template <class T>
bool gives(Op op, Element element, T a, T b, T expected) {
  std::vector<T> left(83, a);
  const std::vector<T> right(left.size(), b);
  const std::span out = std::as_writable_bytes(std::span(left));
  combiner(op, element)(out.data(), out.data(), std::as_bytes(std::span(right)).data(), std::ssize(out));
  return size_of(element) == sizeof(T) && left == std::vector<T>(left.size(), expected);
}

template <class T>
void check_number(Element element) {
  SCOPED_TRACE(static_cast<int>(element));
  const T low = T(-1) < T(0) ? T(-3) : T(3);
  const T high = T(-1) < T(0) ? T(5) : T(-5);
  EXPECT_TRUE(gives<T>(Op::sum, element, low, high, T(low + high)) && gives<T>(Op::prod, element, low, high, T(-15)));
  EXPECT_TRUE(gives<T>(Op::min, element, high, low, low) && gives<T>(Op::max, element, low, high, high));
  EXPECT_TRUE(gives<T>(Op::land, element, 2, 4, 1) && gives<T>(Op::land, element, 2, 0, 0));
  EXPECT_TRUE(gives<T>(Op::lor, element, 0, 4, 1) && gives<T>(Op::lor, element, 0, 0, 0));
  EXPECT_TRUE(gives<T>(Op::lxor, element, 2, 4, 0) && gives<T>(Op::lxor, element, 0, 4, 1));
  EXPECT_TRUE(gives<T>(Op::replace, element, 2, 4, 4) && gives<T>(Op::no_op, element, 2, 4, 2));
  EXPECT_EQ(combiner(Op::minloc, element), nullptr);
  EXPECT_TRUE(std::is_floating_point_v<T> ? combiner(Op::band, element) == nullptr
                                          : gives<T>(Op::band, element, 6, 3, 2) &&
                                                gives<T>(Op::bor, element, 6, 3, 7) &&
                                                gives<T>(Op::bxor, element, 6, 3, 5));
}

template <class Real>
void check_complex(Element element) {
  using T = std::complex<Real>;
  EXPECT_TRUE(gives<T>(Op::sum, element, {1, 2}, {3, 5}, {4, 7}) &&
              gives<T>(Op::prod, element, {1, 2}, {3, 5}, {-7, 11}));
  EXPECT_EQ(combiner(Op::min, element), nullptr);
}

template <class Value, class Index = int>
void check_pair(Element element) {
  using T = Pair<Value, Index>;
  SCOPED_TRACE(static_cast<int>(element));
  EXPECT_TRUE(gives<T>(Op::minloc, element, {2, 1}, {-1, 7}, {-1, 7}) &&
              gives<T>(Op::minloc, element, {-1, 7}, {2, 1}, {-1, 7}));
  EXPECT_TRUE(gives<T>(Op::maxloc, element, {2, 9}, {-1, 7}, {2, 9}) &&
              gives<T>(Op::maxloc, element, {-1, 7}, {2, 9}, {2, 9}));
  EXPECT_TRUE(gives<T>(Op::minloc, element, {2, 9}, {2, -7}, {2, -7}) &&
              gives<T>(Op::maxloc, element, {2, 7}, {2, 9}, {2, 7}));
  EXPECT_EQ(combiner(Op::sum, element), nullptr);
}

/// A random operation that exists, and operands for it.
struct Trial {
  explicit Trial(Dice& dice) {
    do {
      op = static_cast<Op>(dice.between(0, op_kinds - 1));
      element = static_cast<Element>(dice.between(0, element_kinds - 1));
    } while (combiner(op, element) == nullptr);
  }

  /// Many zeros and ties. No NaN where arithmetic would have to choose between two payloads.
  void fill(Dice& dice, std::span<std::byte> bytes) const {
    dice.fill(bytes);
    const bool arithmetic = (op == Op::sum || op == Op::prod) && element >= Element::float32;
    const bool sparse = dice.one_in(2);
    for (std::byte& byte : bytes) {
      if (sparse)
        byte = byte < std::byte{200} ? std::byte{0} : byte < std::byte{230} ? std::byte{0x80} : std::byte{0xff};
      if (arithmetic) byte &= std::byte{0xbf};
    }
  }

  [[nodiscard]] std::vector<std::byte> one_by_one(std::vector<std::byte> a, std::span<const std::byte> b) const {
    const std::string_view target = simd_target();
    choose_simd_target("scalar");
    const Bytes size = size_of(element);
    for (std::size_t at = 0; at < a.size(); at += size) combiner(op, element)(&a[at], &a[at], &b[at], size);
    choose_simd_target(target);
    return a;
  }

  Op op{};
  Element element{};
};

TEST(Reduce, GivesKnownAnswers) {
  on_every_target(1, [](Dice& /*dice*/) {
    check_number<std::int8_t>(Element::int8), check_number<std::uint8_t>(Element::uint8);
    check_number<std::int16_t>(Element::int16), check_number<std::uint16_t>(Element::uint16);
    check_number<std::int32_t>(Element::int32), check_number<std::uint32_t>(Element::uint32);
    check_number<std::int64_t>(Element::int64), check_number<std::uint64_t>(Element::uint64);
    check_number<__int128_t>(Element::int128), check_number<long double>(Element::long_double);
    check_number<float>(Element::float32), check_number<double>(Element::float64);
#ifdef __x86_64__
    check_number<__float128>(Element::float128), check_complex<__float128>(Element::complex_float128);
#endif
    check_complex<float>(Element::complex_float32), check_complex<double>(Element::complex_float64);
    check_complex<long double>(Element::complex_long_double);
    check_pair<short>(Element::short_int), check_pair<int>(Element::int_int), check_pair<long>(Element::long_int);
    check_pair<float>(Element::float_int), check_pair<double>(Element::double_int);
    check_pair<long double>(Element::long_double_int);
    check_pair<float, float>(Element::float_float), check_pair<double, double>(Element::double_double);
    EXPECT_TRUE(gives<double>(Op::min, Element::float64, 1, NAN, 1) &&
                gives<float>(Op::max, Element::float32, 1, NAN, 1));
    EXPECT_TRUE(gives<int>(Op::sum, Element::int32, INT32_MAX, 1, INT32_MIN));
  });
}

TEST(Reduce, GivesTheSameBitsOnEveryTargetAtAnyLengthAndAlignment) {
  on_every_target(3000, [](Dice& dice) {
    const Trial trial(dice);
    const Bytes size = dice.between(0, (dice.one_in(4) ? 2000 : 300) / size_of(trial.element)) * size_of(trial.element);
    const Guarded a(dice, size);
    const Guarded b(dice, size);
    const Guarded third(dice, size + dice.between(0, 15));
    trial.fill(dice, a.bytes());
    trial.fill(dice, b.bytes());
    const std::vector<std::byte> expected = trial.one_by_one(a.contents(), b.bytes());
    std::byte* out = std::array{&a, &b, &third}[dice.between(0, 2)]->bytes().data();
    combiner(trial.op, trial.element)(out, a.bytes().data(), b.bytes().data(), size);
    ASSERT_EQ(std::vector(out, out + size), expected)
        << static_cast<int>(trial.op) << " on " << static_cast<int>(trial.element);
  });
}

TEST(Reduce, CombinesAnyRangeOfTwoLayoutsInPlace) {
  on_every_target(800, [](Dice& dice) {
    const Trial trial(dice);
    const Bytes element = size_of(trial.element);
    // Elements that straddle a gap, as MPI_SHORT_INT's do, must work too.
    const SampleArray from(dice, {.size = 9000, .overlap = true, .element = dice.one_in(4) ? 0 : element});
    const SampleArray to(dice, {.size = 9000, .element = dice.one_in(4) ? 0 : element});
    const Buffer source(dice, from.array());
    const Buffer target(dice, to.array());
    trial.fill(dice, source.bytes());
    trial.fill(dice, target.bytes());
    const Cut cut(dice, std::min(from.array().size(), to.array().size()) / element * element, element);
    const std::vector<std::byte> result = trial.one_by_one(target.gathered(to.map, cut.offset, cut.size),
                                                           source.gathered(from.map, cut.offset, cut.size));
    const std::vector<std::byte> expected = target.scattered(to.map, cut.offset, result);
    reduce(trial.op, trial.element, source.placed(), target.placed(), cut.offset, cut.size);
    ASSERT_EQ(target.contents(), expected);
  });
}

}  // namespace
}  // namespace farside::layout::test
