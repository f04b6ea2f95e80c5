#pragma once

#include <optional>
#include <string>
#include <vector>

#include "mpi/host.hpp"

namespace farside::mpi {

/// Nothing for a key that is not set, and for MPI_INFO_NULL.
std::optional<std::string> info_value(MPI_Info info, const char* key);

/// The standard's hints for a window. Most only waive guarantees that Farside keeps at no cost.
class WindowHints {
 public:
  /// Takes in the hints that are known and well-formed.
  void update(MPI_Info info);
  [[nodiscard]] bool allows_gaps_between_ranks() const;
  /// A new info object with every hint in force.
  [[nodiscard]] MPI_Info to_info() const;

 private:
  [[nodiscard]] const char* value(std::size_t hint) const;

  std::vector<std::string> given_;  // empty until a hint is given
};

}  // namespace farside::mpi
