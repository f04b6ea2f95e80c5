/* The standard's tables of types. Each list applies F(X, type, name).
 *
 * A _TYPES list holds types that are all distinct, as generic selection and overloading need. The _ALIASES list of the
 * same table holds the rest, which are typedefs of those. Names start with an underscore, so that no macro of the
 * program's can replace them. */
#ifndef FARSIDE_SHMEM_TYPES_H
#define FARSIDE_SHMEM_TYPES_H

/* clang-format off */
#define FARSIDE_WIDE_SIGNED(F, X) F(X, int, _int) F(X, long, _long) F(X, long long, _longlong)
#define FARSIDE_WIDE_UNSIGNED(F, X) \
  F(X, unsigned int, _uint) F(X, unsigned long, _ulong) F(X, unsigned long long, _ulonglong)
#define FARSIDE_NARROW_UNSIGNED(F, X) F(X, unsigned char, _uchar) F(X, unsigned short, _ushort)
#define FARSIDE_WIDE_INTS(F, X) F(X, int32_t, _int32) F(X, int64_t, _int64)
#define FARSIDE_WIDE_UINTS(F, X) F(X, uint32_t, _uint32) F(X, uint64_t, _uint64)
#define FARSIDE_NARROW_INTS(F, X) F(X, int8_t, _int8) F(X, int16_t, _int16)
#define FARSIDE_NARROW_UINTS(F, X) F(X, uint8_t, _uint8) F(X, uint16_t, _uint16)
#define FARSIDE_FLOATS(F, X) F(X, float, _float) F(X, double, _double)
#define FARSIDE_REALS(F, X) FARSIDE_FLOATS(F, X) F(X, long double, _longdouble)
#define FARSIDE_COMPLEXES(F, X) F(X, farside_complexf, _complexf) F(X, farside_complexd, _complexd)

/* Standard AMO types. */
#define FARSIDE_AMO_TYPES(F, X) FARSIDE_WIDE_SIGNED(F, X) FARSIDE_WIDE_UNSIGNED(F, X)
#define FARSIDE_AMO_ALIASES(F, X) \
  FARSIDE_WIDE_INTS(F, X) FARSIDE_WIDE_UINTS(F, X) F(X, size_t, _size) F(X, ptrdiff_t, _ptrdiff)

#define FARSIDE_EXTENDED_AMO_TYPES(F, X) FARSIDE_AMO_TYPES(F, X) FARSIDE_FLOATS(F, X)
#define FARSIDE_EXTENDED_AMO_ALIASES(F, X) FARSIDE_AMO_ALIASES(F, X)

#define FARSIDE_BITWISE_AMO_TYPES(F, X) FARSIDE_WIDE_UNSIGNED(F, X) FARSIDE_WIDE_INTS(F, X)
#define FARSIDE_BITWISE_AMO_ALIASES(F, X) FARSIDE_WIDE_UINTS(F, X)

/* Wait and test. The standard has the short types only for the forms on one variable. */
#define FARSIDE_WAIT_TYPES(F, X) FARSIDE_AMO_TYPES(F, X) F(X, short, _short) F(X, unsigned short, _ushort)
#define FARSIDE_WAIT_ALIASES(F, X) FARSIDE_AMO_ALIASES(F, X)

/* Standard RMA types; also those of the min and max reductions. */
#define FARSIDE_RMA_TYPES(F, X) \
  F(X, char, _char) F(X, signed char, _schar) F(X, short, _short) \
  FARSIDE_NARROW_UNSIGNED(F, X) FARSIDE_AMO_TYPES(F, X) FARSIDE_REALS(F, X)
#define FARSIDE_RMA_ALIASES(F, X) FARSIDE_NARROW_INTS(F, X) FARSIDE_NARROW_UINTS(F, X) FARSIDE_AMO_ALIASES(F, X)

/* Sums, products and scans. */
#define FARSIDE_ARITHMETIC_TYPES(F, X) FARSIDE_RMA_TYPES(F, X) FARSIDE_COMPLEXES(F, X)
#define FARSIDE_ARITHMETIC_ALIASES(F, X) FARSIDE_RMA_ALIASES(F, X)

/* The and, or and xor reductions. */
#define FARSIDE_BITWISE_TYPES(F, X) \
  FARSIDE_NARROW_UNSIGNED(F, X) FARSIDE_NARROW_INTS(F, X) FARSIDE_BITWISE_AMO_TYPES(F, X)
#define FARSIDE_BITWISE_ALIASES(F, X) FARSIDE_NARROW_UINTS(F, X) FARSIDE_WIDE_UINTS(F, X) F(X, size_t, _size)

/* The types of deprecated routines. Programs use the old atomics on more types than the standard gave them. */
#define FARSIDE_OLD_AMO_TYPES(F, X) FARSIDE_AMO_TYPES(F, X) FARSIDE_AMO_ALIASES(F, X)
#define FARSIDE_OLD_EXTENDED_AMO_TYPES(F, X) FARSIDE_OLD_AMO_TYPES(F, X) FARSIDE_FLOATS(F, X)
#define FARSIDE_OLD_INTEGER_TYPES(F, X) F(X, short, _short) FARSIDE_WIDE_SIGNED(F, X)
#define FARSIDE_OLD_ORDERED_TYPES(F, X) FARSIDE_OLD_INTEGER_TYPES(F, X) FARSIDE_REALS(F, X)
#define FARSIDE_OLD_ARITHMETIC_TYPES(F, X) FARSIDE_OLD_ORDERED_TYPES(F, X) FARSIDE_COMPLEXES(F, X)
/* clang-format on */

#endif
