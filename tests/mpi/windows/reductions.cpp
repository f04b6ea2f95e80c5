// Each reduction, and each kind of element.

#include <complex>
#include <cstdint>

#include "window.hpp"

namespace test {
namespace {

/// Accumulates `operand` on three elements that hold `held`, at an offset that misaligns wide types.
template <class T>
void check_reduction(const Window& window, MPI_Datatype type, MPI_Op operation, T held, T operand, T expected) {
  const std::array<T, 3> before = {held, held, held};
  const std::array<T, 3> operands = {operand, operand, operand};
  std::array<T, 3> fetched{};
  std::array<T, 3> after{};
  const MPI_Aint at = window.at(next(), 1);
  {
    const Lock lock(window, next());
    MPI_Accumulate(before.data(), 3, type, next(), at, 3, type, MPI_REPLACE, window);
    MPI_Get_accumulate(operands.data(), 3, type, fetched.data(), 3, type, next(), at, 3, type, operation, window);
    MPI_Get_accumulate(nullptr, 0, MPI_DATATYPE_NULL, after.data(), 3, type, next(), at, 3, type, MPI_NO_OP, window);
  }
  CHECK(fetched == before);
  for (const T& value : after) CHECK_EQ(value, expected);
}

template <class T>
struct Located {
  T value;
  int index;
  bool operator==(const Located&) const = default;
};

template <class T>
void check_pair(const Window& window, MPI_Datatype type) {
  check_reduction<Located<T>>(window, type, MPI_MINLOC, {5, 1}, {-3, 8}, {-3, 8});
  check_reduction<Located<T>>(window, type, MPI_MAXLOC, {5, 1}, {-3, 8}, {5, 1});
  check_reduction<Located<T>>(window, type, MPI_MINLOC, {5, 4}, {5, 2}, {5, 2});
  check_reduction<Located<T>>(window, type, MPI_MAXLOC, {5, 4}, {5, 9}, {5, 4});
}

CASE(reductions_and_their_types) {
  for_each_flavour(32, [](const Window& window) {
    using Complex = std::complex<double>;
    check_reduction<std::int8_t>(window, MPI_INT8_T, MPI_MIN, 5, -3, -3);
    check_reduction<std::uint8_t>(window, MPI_UNSIGNED_CHAR, MPI_MIN, 5, 253, 5);
    check_reduction<short>(window, MPI_SHORT, MPI_PROD, -7, 6, -42);
    check_reduction<unsigned>(window, MPI_UNSIGNED, MPI_MAX, 1, 1U << 31, 1U << 31);
    check_reduction<long>(window, MPI_LONG, MPI_SUM, 1L << 40, -1, (1L << 40) - 1);
    check_reduction<int>(window, MPI_INT, MPI_BAND, 12, 10, 8);
    check_reduction<char>(window, MPI_BYTE, MPI_BOR, 12, 10, 14);
    check_reduction<MPI_Aint>(window, MPI_AINT, MPI_BXOR, 12, 10, 6);
    check_reduction<int>(window, MPI_INT, MPI_LAND, 4, 2, 1);
    check_reduction<bool>(window, MPI_C_BOOL, MPI_LOR, false, true, true);
    check_reduction<long>(window, MPI_LONG, MPI_LXOR, 4, 2, 0);
    check_reduction<float>(window, MPI_FLOAT, MPI_MAX, -1.5F, -0.5F, -0.5F);
    check_reduction<double>(window, MPI_DOUBLE, MPI_SUM, 1.25, 2.5, 3.75);
    check_reduction<long double>(window, MPI_LONG_DOUBLE, MPI_SUM, 0x1p60L, 1, 0x1p60L + 1);
    check_reduction<Complex>(window, MPI_C_DOUBLE_COMPLEX, MPI_PROD, {1, 2}, {3, 4}, {-5, 10});
    check_pair<short>(window, MPI_SHORT_INT);
    check_pair<int>(window, MPI_2INT);
    check_pair<long>(window, MPI_LONG_INT);
    check_pair<float>(window, MPI_FLOAT_INT);
    check_pair<double>(window, MPI_DOUBLE_INT);
    check_pair<long double>(window, MPI_LONG_DOUBLE_INT);
  });
}

}  // namespace
}  // namespace test
