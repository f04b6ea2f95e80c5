#pragma once

#include <vector>

#include "window.hpp"

namespace test {

/// Some ints of a buffer, as a datatype and, worked out apart from it, as a list of cells.
struct Shape {
  enum Kind { dense, strided, backwards, irregular, subarray, kinds };

  /// Every kind but the first needs a multiple of 6 elements.
  Shape(int kind, int elements);
  Shape(const Shape&) = delete;
  Shape& operator=(const Shape&) = delete;
  ~Shape();

  /// A buffer of so many cells holds every kind, with cells to spare at both ends.
  static int room_for(int elements) { return 3 * elements + 16; }

  MPI_Datatype type = MPI_INT;
  int count = 1;
  /// The cell whose address or displacement goes with the type.
  int anchor = 3;
  std::vector<int> cells;
};

}  // namespace test
