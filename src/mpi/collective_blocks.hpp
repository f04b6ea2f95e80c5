// The ways in which a collective's arguments name a block of a buffer for each rank or neighbour.
#pragma once

#include "base/error.hpp"
#include "mpi/datatypes.hpp"
#include "mpi/numbers.hpp"

namespace farside::mpi {

/// Throws Fault::count if the product overflows.
inline std::int64_t times(std::int64_t a, std::int64_t b) {
  std::int64_t product = 0;
  if (__builtin_mul_overflow(a, b, &product)) fail(Fault::count, "{} times {} is too large", a, b);
  return product;
}

/// The items in that many blocks.
inline std::int64_t total_of(std::int64_t count, int blocks) {
  if (count < 0) fail(Fault::count, "the count, {}, is negative", count);
  return times(count, blocks);
}

/// `count` items of a type, some extents and bytes from `buffer`. With no items, the type is not looked at.
struct Items {
  const void* buffer;
  std::int64_t count;
  MPI_Datatype type;
  std::int64_t skipped_extents = 0;
  layout::Bytes skipped_bytes = 0;

  /// Field by field: reading back in wider pieces what has just been written would stall the processor.
  template <class Byte>
  [[gnu::always_inline]] void place(layout::Placed<Byte>& placed) const {
    if (count == 0) {
      placed = layout::Placed<Byte>{nullptr, layout::byte_array(0)};
      return;
    }
    const layout::Array array = find_datatype(type).array(count);
    const auto base = reinterpret_cast<std::intptr_t>(buffer) + times(skipped_extents, array.stride) + skipped_bytes;
    if (buffer == MPI_IN_PLACE) fail(Fault::buffer, "MPI_IN_PLACE is not allowed for this buffer");
    if (base == 0 && array.item->lowest() == 0 && array.size() > 0) fail(Fault::buffer, "the buffer is null");
    placed.base = reinterpret_cast<Byte*>(base);
    placed.array.item = array.item;
    placed.array.count = array.count;
    placed.array.stride = array.stride;
  }
};

/// Blocks of equal size, one after another.
struct EvenBlocks {
  const void* buffer;
  std::int64_t count;
  MPI_Datatype type;

  Items operator[](int index) const { return {buffer, count, type, times(count, index)}; }
};

/// The same block for everybody.
struct OneBlock {
  const void* buffer;
  std::int64_t count;
  MPI_Datatype type;

  Items operator[](int /*index*/) const { return {buffer, count, type}; }
};

/// The blocks of the `v` calls, whose displacements count extents.
struct VariedBlocks {
  const void* buffer;
  Numbers counts;
  Numbers displacements;
  MPI_Datatype type;

  Items operator[](int index) const { return {buffer, counts[index], type, displacements[index]}; }
};

/// The blocks of the `w` calls, whose displacements count bytes.
struct TypedBlocks {
  const void* buffer;
  Numbers counts;
  Numbers displacements;
  const MPI_Datatype* types;

  Items operator[](int index) const {
    if (types == nullptr) fail(Fault::argument, "the list of datatypes is null");
    return {buffer, counts[index], types[index], 0, displacements[index]};
  }
};

}  // namespace farside::mpi
