// Random MPI datatypes, each with its type map worked out byte by byte from the standard's definitions.
#pragma once

#include <mpi.h>

#include <memory>
#include <random>
#include <string>
#include <vector>

struct MappedType {
  MappedType() = default;
  MappedType(const MappedType&) = delete;
  MappedType& operator=(const MappedType&) = delete;
  ~MappedType();

  /// The host's: the families differ in how they pad and in what an empty block does to the bounds.
  [[nodiscard]] MPI_Aint extent() const;
  /// Adds `count` consecutive copies of `part`, from `offset` on.
  void add(const MappedType& part, MPI_Aint offset, long count);

  MPI_Datatype handle = MPI_DATATYPE_NULL;
  bool predefined = false;
  std::vector<MPI_Aint> bytes;
  std::string recipe;
};

/// Not committed.
std::unique_ptr<MappedType> random_type(std::mt19937& dice, int depth);
