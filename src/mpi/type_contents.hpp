// What the host tells of how a datatype was made.
#pragma once

#include <cstring>
#include <memory_resource>
#include <utility>

#include "layout/layout.hpp"
#include "mpi/host.hpp"
#include "mpi/numbers.hpp"

namespace farside::mpi {

/// The size and the extent. The families differ in how they pad, so the host is asked.
inline std::pair<layout::Bytes, layout::Bytes> measure(MPI_Datatype handle) {
  MPI_Count size = 0;
  MPI_Count lower = 0;
  MPI_Count extent = 0;
  HOST(Type_size_x)(handle, &size);
  HOST(Type_get_extent_x)(handle, &lower, &extent);
  return {size, extent};
}

struct Envelope {
  explicit Envelope(MPI_Datatype handle) {
    constexpr const char* purpose = "read a datatype's envelope";
    if (HOST_HAS(Type_get_envelope_c)) {
      using Signature = int(MPI_Datatype, MPI_Count*, MPI_Count*, MPI_Count*, MPI_Count*, int*);
      expect_success(HOST_AS(Type_get_envelope_c, Signature)(handle, &integers, &addresses, &counts, &types, &combiner),
                     purpose);
      return;
    }
    std::array<int, 3> small{};
    expect_success(HOST(Type_get_envelope)(handle, small.data(), &small[1], &small[2], &combiner), purpose);
    integers = small[0], addresses = small[1], types = small[2];
  }

  [[nodiscard]] bool f90() const {
    return combiner == MPI_COMBINER_F90_INTEGER || combiner == MPI_COMBINER_F90_REAL ||
           combiner == MPI_COMBINER_F90_COMPLEX;
  }
  [[nodiscard]] bool predefined() const { return combiner == MPI_COMBINER_NAMED || f90(); }

  MPI_Count integers = 0;
  MPI_Count addresses = 0;
  MPI_Count counts = 0;
  MPI_Count types = 0;
  int combiner = 0;
};

/// A constructor's arguments, to be taken in the order of its parameters.
class Arguments {
 public:
  Arguments(MPI_Datatype handle, const Envelope& envelope, std::pmr::memory_resource& memory)
      : large_(envelope.counts > 0) {
    static_assert(sizeof(MPI_Aint) == sizeof(layout::Bytes) && sizeof(MPI_Count) == sizeof(layout::Bytes));
    const auto words_for = [](std::size_t bytes) {
      return (bytes + sizeof(layout::Bytes) - 1) / sizeof(layout::Bytes);
    };
    const std::size_t type_words = words_for(envelope.types * sizeof(MPI_Datatype));
    const std::size_t size =
        1 + envelope.addresses + envelope.counts + type_words + words_for(envelope.integers * sizeof(int));
    layout::Bytes* words = std::pmr::polymorphic_allocator<layout::Bytes>(&memory).allocate(size);
    layout::Bytes* addresses = words + 1;
    layout::Bytes* counts = addresses + envelope.addresses;
    layout::Bytes* types = counts + envelope.counts;
    int* integers = reinterpret_cast<int*>(types + type_words);
    std::memset(types + type_words - 1, 0, sizeof(layout::Bytes));  // The two places that may have padding.
    std::memset(words + size - 1, 0, sizeof(layout::Bytes));
    words[0] = envelope.combiner + (envelope.counts << 8U);
    types_ = std::span(reinterpret_cast<MPI_Datatype*>(types), envelope.types);
    bytes_ = std::as_bytes(std::span(words, size));
    using Large = int(MPI_Datatype, MPI_Count, MPI_Count, MPI_Count, MPI_Count, int*, layout::Bytes*, layout::Bytes*,
                      MPI_Datatype*);
    using Small = int(MPI_Datatype, int, int, int, int*, layout::Bytes*, MPI_Datatype*);
    const int code =
        large_ ? HOST_AS(Type_get_contents_c, Large)(handle, envelope.integers, envelope.addresses, envelope.counts,
                                                     envelope.types, integers, addresses, counts, types_.data())
               : HOST_AS(Type_get_contents, Small)(
                     handle, static_cast<int>(envelope.integers), static_cast<int>(envelope.addresses),
                     static_cast<int>(envelope.types), integers, addresses, types_.data());
    expect_success(code, "read a datatype's contents");
    narrow_ = integers;
    wide_ = large_ ? counts : addresses;
  }

  /// Parameters that are `int` in both forms of the constructor.
  const int* integers(std::int64_t n) { return std::exchange(narrow_, narrow_ + n); }
  /// Those that are MPI_Aint, or MPI_Count in the large form.
  Numbers addresses(std::int64_t n) { return std::exchange(wide_, wide_ + n); }
  /// Those that are `int`, or MPI_Count in the large form.
  Numbers counts(std::int64_t n) { return large_ ? addresses(n) : Numbers(integers(n)); }
  std::int64_t count() { return counts(1)[0]; }
  [[nodiscard]] std::span<const MPI_Datatype> types() const { return types_; }
  /// All of it, the envelope included. Equal bytes mean equal types, as long as the handles in them keep their meaning.
  [[nodiscard]] std::span<const std::byte> bytes() const { return bytes_; }

 private:
  bool large_;
  const int* narrow_;
  const layout::Bytes* wide_;
  std::span<MPI_Datatype> types_;
  std::span<const std::byte> bytes_;
};

}  // namespace farside::mpi
