#pragma once

#include <cstdint>
#include <cstring>

#include "base/error.hpp"

namespace farside::mpi {

/// A borrowed list of `int`, MPI_Count or MPI_Aint. Reading a null one throws Fault::argument.
class Numbers {
 public:
  template <class Number>
  Numbers(const Number* numbers) : numbers_(numbers), wide_(sizeof(Number) > sizeof(int)) {
    static_assert(sizeof(Number) == sizeof(int) || sizeof(Number) == sizeof(std::int64_t));
  }

  [[nodiscard]] std::int64_t operator[](std::int64_t index) const {
    if (numbers_ == nullptr) fail(Fault::argument, "a list of counts or displacements is null");
    if (!wide_) return static_cast<const int*>(numbers_)[index];
    std::int64_t number = 0;
    std::memcpy(&number, static_cast<const std::byte*>(numbers_) + index * sizeof number, sizeof number);
    return number;
  }

 private:
  const void* numbers_;
  bool wide_;
};

}  // namespace farside::mpi
