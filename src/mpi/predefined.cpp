// The predefined datatypes and operations, and which go together.
#include <cfloat>
#include <initializer_list>
#include <string>

#include "base/error.hpp"
#include "mpi/type_decoding.hpp"

namespace farside::mpi {
namespace {

using layout::Bytes;
using layout::Element;
using layout::Layout;
using layout::Op;

constexpr std::uint16_t set_of(std::initializer_list<Op> ops) {
  unsigned set = 0;
  for (const Op op : ops) set |= 1U << static_cast<unsigned>(op);
  return set;
}

// The standard's table, with what each family accepts beyond it: a program that runs on the host must run here.
constexpr std::uint16_t complex_ops = set_of({Op::sum, Op::prod});
constexpr std::uint16_t logical_ops = set_of({Op::land, Op::lor, Op::lxor});
constexpr std::uint16_t bitwise_ops = set_of({Op::band, Op::bor, Op::bxor});
constexpr std::uint16_t real_ops = complex_ops | set_of({Op::min, Op::max}) | (open_mpi_family ? 0 : logical_ops);
constexpr std::uint16_t integer_ops = real_ops | logical_ops | bitwise_ops;
constexpr std::uint16_t byte_ops = open_mpi_family ? integer_ops : bitwise_ops;
constexpr std::uint16_t pair_ops = set_of({Op::minloc, Op::maxloc});

/// What a type's bytes mean.
struct Meaning {
  Element element;
  std::uint16_t ops;
};

/// The first of the elements that has this size; without one, the bytes can only be moved.
Meaning sized(Bytes size, std::initializer_list<Element> elements, std::uint16_t ops) {
  for (const Element element : elements) {
    if (layout::size_of(element) == size) return {element, ops};
  }
  return {Element::uint8, 0};
}

Meaning signed_integer(Bytes size, std::uint16_t ops) {
  return sized(size, {Element::int8, Element::int16, Element::int32, Element::int64, Element::int128}, ops);
}

Meaning unsigned_integer(Bytes size, std::uint16_t ops) {
  return sized(size, {Element::uint8, Element::uint16, Element::uint32, Element::uint64}, ops);
}

/// `quadruple` tells Fortran's REAL*16 from C's long double, which has the same size.
Meaning real_number(Bytes size, bool quadruple) {
  const Element longest = quadruple ? Element::float128 : Element::long_double;
  return sized(size, {Element::float32, Element::float64, longest}, real_ops);
}

Meaning complex_number(Bytes size, bool quadruple) {
  const Element longest = quadruple ? Element::complex_float128 : Element::complex_long_double;
  return sized(size, {Element::complex_float32, Element::complex_float64, longest}, complex_ops);
}

bool among(MPI_Datatype handle, std::initializer_list<MPI_Datatype> types) {
  return std::find(types.begin(), types.end(), handle) != types.end();
}

Meaning meaning_of(MPI_Datatype handle, Bytes size) {
  if (among(handle, {MPI_FLOAT, MPI_DOUBLE, MPI_LONG_DOUBLE})) return real_number(size, false);
  if (among(handle, {MPI_INT, MPI_LONG, MPI_LONG_LONG, MPI_SHORT, MPI_SIGNED_CHAR, MPI_INT8_T, MPI_INT16_T, MPI_INT32_T,
                     MPI_INT64_T, MPI_AINT, MPI_OFFSET, MPI_COUNT, MPI_INTEGER, MPI_CHARACTER})) {
    return signed_integer(size, integer_ops);
  }
  if (among(handle, {MPI_UNSIGNED, MPI_UNSIGNED_LONG, MPI_UNSIGNED_LONG_LONG, MPI_UNSIGNED_SHORT, MPI_UNSIGNED_CHAR,
                     MPI_UINT8_T, MPI_UINT16_T, MPI_UINT32_T, MPI_UINT64_T})) {
    return unsigned_integer(size, integer_ops);
  }
  if (handle == MPI_CHAR) return {std::is_signed_v<char> ? Element::int8 : Element::uint8, integer_ops};
  if (handle == MPI_BYTE) return {Element::uint8, byte_ops};
  if (among(handle, {MPI_C_BOOL, MPI_CXX_BOOL, MPI_LOGICAL})) return signed_integer(size, logical_ops);
  if (among(handle, {MPI_REAL, MPI_DOUBLE_PRECISION})) return real_number(size, true);
  if (among(handle, {MPI_COMPLEX, MPI_DOUBLE_COMPLEX})) return complex_number(size, true);
  if (among(handle, {MPI_C_FLOAT_COMPLEX, MPI_C_DOUBLE_COMPLEX, MPI_C_LONG_DOUBLE_COMPLEX, MPI_CXX_FLOAT_COMPLEX,
                     MPI_CXX_DOUBLE_COMPLEX, MPI_CXX_LONG_DOUBLE_COMPLEX})) {
    return complex_number(size, false);
  }
  if (among(handle, {MPI_2INT, MPI_2INTEGER})) return sized(size, {Element::int_int}, pair_ops);
  if (among(handle, {MPI_2REAL, MPI_2DOUBLE_PRECISION})) {
    return sized(size, {Element::float_float, Element::double_double}, pair_ops);
  }
  if (handle == MPI_SHORT_INT) return {Element::short_int, pair_ops};
  if (handle == MPI_LONG_INT) return {Element::long_int, pair_ops};
  if (handle == MPI_FLOAT_INT) return {Element::float_int, pair_ops};
  if (handle == MPI_DOUBLE_INT) return {Element::double_int, pair_ops};
  if (handle == MPI_LONG_DOUBLE_INT) return {Element::long_double_int, pair_ops};

  // Optional types that the headers of this build may lack are known by the name that the host gives them.
  const std::string name = name_of(handle);
  if (name.starts_with("MPI_INTEGER")) return signed_integer(size, integer_ops);
  if (name.starts_with("MPI_LOGICAL")) return signed_integer(size, logical_ops);
  if (name.starts_with("MPI_REAL")) return real_number(size, true);
  if (name.starts_with("MPI_COMPLEX")) return complex_number(size, true);
  return unsigned_integer(size, 0);
}

Datatype predefined(MPI_Datatype handle, Bytes size, Bytes extent, Meaning meaning) {
  Datatype type;
  type.layout = Layout::run(size);
  type.extent = extent;
  type.basic = handle;
  type.element = meaning.element;
  type.ops = moving_ops | meaning.ops;
  type.predefined = true;
  return type;
}

struct NamedOp {
  Op op;
  const char* name;
};

constexpr std::array<NamedOp, layout::op_kinds> named_ops{{{Op::no_op, "MPI_NO_OP"},
                                                           {Op::replace, "MPI_REPLACE"},
                                                           {Op::sum, "MPI_SUM"},
                                                           {Op::prod, "MPI_PROD"},
                                                           {Op::min, "MPI_MIN"},
                                                           {Op::max, "MPI_MAX"},
                                                           {Op::land, "MPI_LAND"},
                                                           {Op::lor, "MPI_LOR"},
                                                           {Op::lxor, "MPI_LXOR"},
                                                           {Op::band, "MPI_BAND"},
                                                           {Op::bor, "MPI_BOR"},
                                                           {Op::bxor, "MPI_BXOR"},
                                                           {Op::minloc, "MPI_MINLOC"},
                                                           {Op::maxloc, "MPI_MAXLOC"}}};

const NamedOp* find_named_op(MPI_Op handle) {
  const std::array<MPI_Op, named_ops.size()> handles{MPI_NO_OP, MPI_REPLACE, MPI_SUM,    MPI_PROD,  MPI_MIN,
                                                     MPI_MAX,   MPI_LAND,    MPI_LOR,    MPI_LXOR,  MPI_BAND,
                                                     MPI_BOR,   MPI_BXOR,    MPI_MINLOC, MPI_MAXLOC};
  const auto* found = std::find(handles.begin(), handles.end(), handle);
  return found == handles.end() ? nullptr : &named_ops[found - handles.begin()];
}

std::string describe_elements(const Datatype& type) {
  return type.basic == MPI_Datatype{} ? "a mix of predefined types" : name_of(type.basic);
}

}  // namespace

std::string name_of(MPI_Datatype handle) {
  std::array<char, 256> name{};
  static_assert(name.size() >= MPI_MAX_OBJECT_NAME);
  int length = 0;
  HOST(Type_get_name)(handle, name.data(), &length);
  return name.data();
}

Datatype named_type(MPI_Datatype handle, Bytes size, Bytes extent) {
  Datatype type = predefined(handle, size, extent, meaning_of(handle, size));
  if (type.element == Element::short_int) {
    type.layout =
        Layout::sequence(std::array{Layout::run(sizeof(short)), Layout::run(sizeof(int)).shifted(alignof(int))});
  } else if (size != extent && !type.allows(Op::minloc)) {
    type.refusal = "the datatype is a predefined one with padding that Farside does not know";
  }
  return type;
}

Datatype f90_type(MPI_Datatype handle, Bytes size, int combiner, std::span<const int> arguments) {
  if (combiner == MPI_COMBINER_F90_INTEGER) return predefined(handle, size, size, signed_integer(size, integer_ops));
  // Fortran picks the smallest kind that has the precision and range; MPI_UNDEFINED is negative.
  const bool quadruple = arguments[0] > LDBL_DIG || arguments[1] > -LDBL_MIN_10_EXP;
  const bool real = combiner == MPI_COMBINER_F90_REAL;
  return predefined(handle, size, size, real ? real_number(size, quadruple) : complex_number(size, quadruple));
}

const Op* detail::learn_op(MPI_Op handle) {
  const NamedOp* named = find_named_op(handle);
  return named == nullptr ? nullptr : predefined_ops.insert(handle, &named->op);
}

void detail::refuse_op(MPI_Op handle, const Datatype& type) {
  const NamedOp* named = find_named_op(handle);
  if (named == nullptr) fail(Fault::operation, "the operation must be a predefined one");
  fail(Fault::operation, "{} is not defined for {}", named->name, describe_elements(type));
}

void detail::compare_elements(const Datatype& a, const Datatype& b) {
  if (a.layout.size() == 0 || b.layout.size() == 0) return;
  fail(Fault::type, "one datatype is made of {} and the other of {}", describe_elements(a), describe_elements(b));
}

}  // namespace farside::mpi
