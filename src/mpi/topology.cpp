#include "mpi/topology.hpp"

#include "base/error.hpp"

namespace farside::mpi {
namespace {

/// Drops MPI_PROC_NULL from `ranks`, and returns the block of each that remains. `flip` swaps them in pairs.
std::vector<int> keep_real(std::vector<int>& ranks, bool flip) {
  std::vector<int> blocks;
  std::vector<int> real;
  for (int position = 0; position < std::ssize(ranks); ++position) {
    const int block = flip ? position ^ 1 : position;
    if (ranks[block] == MPI_PROC_NULL) continue;
    blocks.push_back(block);
    real.push_back(ranks[block]);
  }
  ranks = std::move(real);
  return blocks;
}

}  // namespace

int query_neighbours(MPI_Comm comm, int rank, std::vector<int>& targets, std::vector<int>& sources) {
  const char* const purpose = "learn a communicator's neighbours";
  int topology = MPI_UNDEFINED;
  expect_success(HOST(Topo_test)(comm, &topology), purpose);
  int count = 0;
  if (topology == MPI_CART) {
    expect_success(HOST(Cartdim_get)(comm, &count), purpose);
    for (int dimension = 0; dimension < count; ++dimension) {
      int before = 0;
      int after = 0;
      expect_success(HOST(Cart_shift)(comm, dimension, 1, &before, &after), purpose);
      targets.insert(targets.end(), {before, after});
    }
    sources = targets;
  } else if (topology == MPI_GRAPH) {
    expect_success(HOST(Graph_neighbors_count)(comm, rank, &count), purpose);
    targets.resize(static_cast<std::size_t>(count));
    if (count > 0) expect_success(HOST(Graph_neighbors)(comm, rank, count, targets.data()), purpose);
    sources = targets;
  } else if (topology == MPI_DIST_GRAPH) {
    int outgoing = 0;
    int weighted = 0;
    expect_success(HOST(Dist_graph_neighbors_count)(comm, &count, &outgoing, &weighted), purpose);
    // One more than needed, since hosts refuse a null list even where it is empty.
    std::vector<int> weights(static_cast<std::size_t>(std::max(count, outgoing)) + 1);
    sources.resize(weights.size());
    targets.resize(weights.size());
    expect_success(HOST(Dist_graph_neighbors)(comm, count, sources.data(), weights.data(), outgoing, targets.data(),
                                              weights.data()),
                   purpose);
    sources.resize(static_cast<std::size_t>(count));
    targets.resize(static_cast<std::size_t>(outgoing));
  } else {
    fail(Fault::topology, "the communicator has no topology");
  }
  return topology;
}

Neighbourhood::Neighbourhood(MPI_Comm comm, int rank) {
  const int topology = query_neighbours(comm, rank, targets, sources);
  target_blocks = keep_real(targets, false);
  // What goes down a dimension comes from above. That matters in a ring of one or two, where both are the same rank.
  source_blocks = keep_real(sources, topology == MPI_CART);
}

}  // namespace farside::mpi
