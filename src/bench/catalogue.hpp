// The groups of cases. The cases themselves are in worker/.
#pragma once

#include "report/results.hpp"

namespace farside::bench {

enum class Interface : std::uint8_t { mpi, shmem };

enum class Scope : std::uint8_t {
  alone,  ///< rank 0 works
  pair,   ///< two ranks do, once for each placement
  trio,   ///< a rank, one on its host and one on another
  all
};

struct Group {
  report::Group shown;
  Interface interface;
  Scope scope;
  std::vector<std::string> memories{};
};

std::vector<Group> catalogue();

/// The groups that match any of the shell patterns, in the catalogue's order, with only the given memories. An empty
/// list selects all. Throws an Error for a pattern that matches nothing.
std::vector<Group> select_groups(const std::vector<std::string>& patterns, const std::vector<std::string>& memories);

}  // namespace farside::bench
