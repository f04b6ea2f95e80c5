// A communicator's topology, as the host keeps it.
#pragma once

#include <vector>

#include "mpi/host.hpp"

namespace farside::mpi {

/// Fills two empty lists with the neighbours of the caller, whose rank is given, as the standard orders their blocks.
/// Returns MPI_CART, MPI_GRAPH or MPI_DIST_GRAPH, or throws Fault::topology.
int query_neighbours(MPI_Comm comm, int rank, std::vector<int>& targets, std::vector<int>& sources);

/// The neighbours that are not MPI_PROC_NULL, in the order in which their blocks are matched, and those blocks.
struct Neighbourhood {
  Neighbourhood(MPI_Comm comm, int rank);

  std::vector<int> targets;
  std::vector<int> sources;
  std::vector<int> target_blocks;
  std::vector<int> source_blocks;
};

}  // namespace farside::mpi
