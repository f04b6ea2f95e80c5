// MPI_Pack and MPI_Unpack. The packed form is the plain stream of bytes, as the hosts' own is, so either may unpack
// what the other packed.
#include <utility>

#include "base/error.hpp"
#include "layout/transfer.hpp"
#include "mpi/datatypes.hpp"
#include "mpi/process.hpp"

namespace farside::mpi {
namespace {

/// The part of the packed buffer that the array fills, which `position` is moved past.
template <class Byte, class Count>
std::span<Byte> claim(const layout::Placed<const std::byte>& memory, Byte* packed, Count size, Count* position) {
  const layout::Bytes length = memory.array.size();
  if (position == nullptr) fail(Fault::argument, "the position is a null pointer");
  if (size < 0 || *position < 0)
    fail(Fault::argument, "the size, {}, or the position, {}, is negative", size, *position);
  if (length == 0) return {};
  if (length > size - *position) {
    fail(Fault::truncation, "{} bytes at position {} exceed the packed buffer's {}", length, *position, size);
  }
  if (packed == nullptr) fail(Fault::argument, "the packed buffer is a null pointer");
  if (memory.first_byte() == nullptr) fail(Fault::buffer, "the buffer is a null pointer");
  return {packed + std::exchange(*position, static_cast<Count>(*position + length)), static_cast<std::size_t>(length)};
}

/// Calls `move` with the array, unless the call is the host's.
template <class Move>
Outcome serve(MPI_Datatype handle, std::int64_t count, MPI_Comm comm, Move move) {
  if (job() == nullptr) return forward_without_job();
  if (comm == MPI_COMM_NULL) return forward("the communicator is null");
  const Datatype& type = find_datatype(handle);
  if (!type.representable()) return forward(type.refusal);
  move(type.array(count));
  return MPI_SUCCESS;
}

template <class Count>
Outcome pack(const void* buffer, Count count, MPI_Datatype type, void* packed, Count size, Count* position,
             MPI_Comm comm) {
  return serve(type, count, comm, [&](const layout::Array& array) {
    const layout::Source from{static_cast<const std::byte*>(buffer), array};
    layout::pack(from, 0, claim(from, static_cast<std::byte*>(packed), size, position));
  });
}

template <class Count>
Outcome unpack(const void* packed, Count size, Count* position, void* buffer, Count count, MPI_Datatype type,
               MPI_Comm comm) {
  // Both families let a program unpack an empty message, as whatever it expected.
  if (size == 0) return forward("the packed buffer is empty");
  return serve(type, count, comm, [&](const layout::Array& array) {
    const layout::Destination to{static_cast<std::byte*>(buffer), array};
    layout::unpack(claim(to, static_cast<const std::byte*>(packed), size, position), to, 0);
  });
}

}  // namespace

FARSIDE_ENTRY(Pack, 7, OnComm<6>, pack<int>)
FARSIDE_ENTRY(Pack_c, 7, OnComm<6>, pack<MPI_Count>)
FARSIDE_ENTRY(Unpack, 7, OnComm<6>, unpack<int>)
FARSIDE_ENTRY(Unpack_c, 7, OnComm<6>, unpack<MPI_Count>)

}  // namespace farside::mpi
