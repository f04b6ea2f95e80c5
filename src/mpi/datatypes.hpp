// From the host's datatype and operation handles to layouts, elements and operations. Use only while job() exists.
//
//   const Datatype& type = find_datatype(handle);
//   const layout::Source source{bytes, type.array(count)};
//   const layout::Op op = require_op(op_handle, type);
//   layout::reduce(op, type.element, source, ...);
#pragma once

#include <optional>
#include <string>

#include "base/handle_table.hpp"
#include "layout/reduce.hpp"
#include "mpi/host.hpp"

namespace farside::layout {
class Recorder;
}

namespace farside::mpi {

/// A datatype, compiled. It lives until MPI_Type_free: an operation that outlasts its call copies `layout`.
struct Datatype {
  /// `count` of this type. Throws Fault::count for a count that is negative or too large, and Fault::type if the
  /// type is not representable.
  [[nodiscard]] layout::Array array(std::int64_t count) const {
    if (static_cast<std::uint64_t>(count) >= count_limit) [[unlikely]] {
      refuse_or_record(count);
    }
    return {&layout, count, extent};
  }
  [[nodiscard]] bool representable() const noexcept { return refusal == nullptr; }
  /// Whether the operation may be applied to this type's elements. `replace` and `no_op` always may.
  [[nodiscard]] bool allows(layout::Op op) const noexcept { return ((ops >> static_cast<unsigned>(op)) & 1U) != 0; }

  layout::Layout layout;
  layout::Bytes extent = 0;
  std::uint64_t count_limit = 0;  ///< the first count that array() refuses; zero while its uses are recorded
  std::uint64_t plain_limit = 0;  ///< up to this count, it is simply the bytes from the address on
  /// The one predefined type that all of it is made of. Zero, not MPI_DATATYPE_NULL, if it is mixed or empty.
  MPI_Datatype basic{};
  layout::Element element = layout::Element::uint8;  ///< of `basic`; plain bytes if there is none
  std::uint16_t ops = 0;                             ///< a bit for each layout::Op
  bool predefined = false;
  const char* refusal = nullptr;  ///< why it is not representable; a literal, fit for forward()

 private:
  [[gnu::cold]] void refuse_or_record(std::int64_t count) const;
};

namespace detail {
inline constinit HandleTable<MPI_Datatype, const Datatype> datatypes;
inline constinit HandleTable<MPI_Op, const layout::Op> predefined_ops;
const Datatype& learn_datatype(MPI_Datatype handle);
const layout::Op* learn_op(MPI_Op handle);
[[noreturn]] void refuse_op(MPI_Op handle, const Datatype& type);
void compare_elements(const Datatype& a, const Datatype& b);
}  // namespace detail

/// Compiles the type on first use. Throws Fault::type for one that is null, invalid or not committed.
inline const Datatype& find_datatype(MPI_Datatype handle) {
  const Datatype* type = detail::datatypes.find(handle);
  return type != nullptr ? *type : detail::learn_datatype(handle);
}

/// Nothing for a user's operation or a null one.
inline std::optional<layout::Op> find_op(MPI_Op handle) {
  const layout::Op* op = detail::predefined_ops.find(handle);
  if (op == nullptr) op = detail::learn_op(handle);
  return op != nullptr ? std::optional(*op) : std::nullopt;
}

/// Throws Fault::operation unless the operation is predefined and the type allows it.
inline layout::Op require_op(MPI_Op handle, const Datatype& type) {
  const std::optional<layout::Op> op = find_op(handle);
  if (!op || !type.allows(*op)) detail::refuse_op(handle, type);
  return *op;
}

/// Throws Fault::type unless the two sides of an accumulate have elements of one kind. Two names for one kind, such
/// as MPI_LONG and MPI_INT64_T, pass.
inline void require_same_elements(const Datatype& a, const Datatype& b) {
  if (a.element != b.element) detail::compare_elements(a, b);
}

/// As the host gives it.
std::string name_of(MPI_Datatype handle);

/// From now on, array() tells the recorder of each use. Call it before any type is compiled.
void record_layouts(layout::Recorder& recorder) noexcept;

/// At shutdown.
void forget_datatypes() noexcept;

}  // namespace farside::mpi
