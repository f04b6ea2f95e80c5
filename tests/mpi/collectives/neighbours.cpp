#include <vector>

#include "forms.hpp"

namespace {

using test::rank;
using test::ranks;

constexpr int blank = -1;

/// Where a block of the result comes from.
struct Origin {
  int rank;
  int block;
};

/// Runs all five neighbourhood collectives.
void check_exchanges(MPI_Comm comm, int outgoing, const std::vector<Origin>& origins) {
  test::for_each_caller([&](auto call) {
    using Count = typename decltype(call)::Count;
    for (const Count size : {2, 40'000}) {
      const std::size_t most = std::max<std::size_t>(outgoing, origins.size()) + 1;
      const std::vector<Count> counts(most, size);
      const std::vector<MPI_Datatype> types(most, MPI_INT);
      std::vector<typename decltype(call)::Displacement> firsts;
      std::vector<MPI_Aint> offsets;
      std::vector<int> input;
      for (std::size_t block = 0; block < most; ++block) {
        firsts.push_back(block * size);
        offsets.push_back(block * size * sizeof(int));
        input.insert(input.end(), size, 100 * rank() + block);
      }
      const auto check = [&](const char* name, bool same_block, auto exchange) {
        const test::Context context(name);
        std::vector<int> output(most * size, blank);
        std::vector<int> expected;
        for (const Origin& from : origins) {
          const int word = from.rank == MPI_PROC_NULL ? blank : 100 * from.rank + (same_block ? 0 : from.block);
          expected.insert(expected.end(), size, word);
        }
        expected.resize(output.size(), blank);
        exchange(name, output.data());
        CHECK(output == expected);
      };
      const auto alike = [&](auto... shape) {
        return [&, shape...](const char* name, int* output) {
          call(name, input.data(), shape..., output, shape..., comm);
        };
      };
      check("Neighbor_allgather", true, alike(size, MPI_INT));
      check("Neighbor_alltoall", false, alike(size, MPI_INT));
      check("Neighbor_alltoallv", false, alike(counts.data(), firsts.data(), MPI_INT));
      check("Neighbor_alltoallw", false, alike(counts.data(), offsets.data(), types.data()));
      check("Neighbor_allgatherv", true, [&](const char* name, int* output) {
        call(name, input.data(), size, MPI_INT, output, counts.data(), firsts.data(), MPI_INT, comm);
      });
    }
  });
  MPI_Comm_free(&comm);
}

CASE(neighbours_in_a_grid_with_rings_of_one_and_two) {
  for (const int periodic : {0, 1}) {
    const int sizes[] = {ranks(), 1};
    const int periods[] = {periodic, 1};
    MPI_Comm grid = MPI_COMM_NULL;
    MPI_Cart_create(MPI_COMM_WORLD, 2, sizes, periods, 0, &grid);
    const int below = periodic == 1 || rank() > 0 ? test::previous() : MPI_PROC_NULL;
    const int above = periodic == 1 || rank() + 1 < ranks() ? test::next() : MPI_PROC_NULL;
    check_exchanges(grid, 4, {{below, 1}, {above, 0}, {rank(), 3}, {rank(), 2}});
  }
}

CASE(neighbours_in_a_star) {
  std::vector<int> ends{ranks() - 1};
  std::vector<int> edges;
  std::vector<Origin> origins;
  for (int leaf = 1; leaf < ranks(); ++leaf) {
    ends.push_back(ends.back() + 1);
    edges.push_back(leaf);
    if (rank() == 0) origins.push_back({leaf, 0});
  }
  edges.resize(ends.back() + 1, 0);
  if (rank() > 0) origins.push_back({0, rank() - 1});
  MPI_Comm star = MPI_COMM_NULL;
  MPI_Graph_create(MPI_COMM_WORLD, ranks(), ends.data(), edges.data(), 0, &star);
  check_exchanges(star, static_cast<int>(origins.size()), origins);
}

CASE(neighbours_on_a_directed_ring_with_double_edges) {
  const int sources[] = {test::previous(), test::previous()};
  const int targets[] = {test::next(), test::next()};
  const int weights[] = {1, 1};
  MPI_Comm ring = MPI_COMM_NULL;
  MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, 2, sources, weights, 2, targets, weights, MPI_INFO_NULL, 0, &ring);
  check_exchanges(ring, 2, {{test::previous(), 0}, {test::previous(), 1}});
}

}  // namespace
