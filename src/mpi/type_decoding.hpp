// Reading a datatype back from the host.
#pragma once

#include "mpi/datatypes.hpp"

namespace farside::mpi {

/// Types may be made of types to this depth.
inline constexpr int max_type_nesting = 1000;

/// Any valid datatype. Leaves `count_limit` to the caller.
Datatype decode_datatype(MPI_Datatype handle);

// These are given the size and extent that the host reports.

/// A type with a name in the standard, or in the host.
Datatype named_type(MPI_Datatype handle, layout::Bytes size, layout::Bytes extent);
/// A type from MPI_Type_create_f90_integer, _real or _complex, with that call's arguments.
Datatype f90_type(MPI_Datatype handle, layout::Bytes size, int combiner, std::span<const int> arguments);

/// The operations that need no arithmetic.
inline constexpr std::uint16_t moving_ops =
    1U << static_cast<unsigned>(layout::Op::no_op) | 1U << static_cast<unsigned>(layout::Op::replace);

}  // namespace farside::mpi
