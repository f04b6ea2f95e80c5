// How far each rank's peak memory grows during one strided put of 4 GiB, from rank 0 to rank 1 on another host.
//
//   farside run -n 2 bench-network-<family>
#include <mpi.h>
#include <sys/resource.h>

#include <algorithm>
#include <cstdio>
#include <vector>

namespace {

double peak_mebibytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<double>(usage.ru_maxrss) / 1024;
}

void measure_strided_put(int rank) {
  constexpr int block = 1024;
  constexpr int stride = block + 64;
  constexpr int blocks = 4 << 20;
  std::vector<char> memory(std::size_t{blocks} * stride, rank == 0 ? 1 : 0);
  MPI_Datatype strided = MPI_DATATYPE_NULL;
  MPI_Type_vector(blocks, block, stride, MPI_CHAR, &strided);
  MPI_Type_commit(&strided);
  MPI_Win window = MPI_WIN_NULL;
  MPI_Win_create(memory.data(), std::ssize(memory), 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);

  const double before = peak_mebibytes();
  MPI_Win_fence(0, window);
  if (rank == 0) MPI_Put(memory.data(), 1, strided, 1, 0, 1, strided, window);
  MPI_Win_fence(0, window);
  std::printf("rank %d: %.1f MiB more\n", rank, peak_mebibytes() - before);
  if (rank == 1 && std::count(memory.begin(), memory.end(), 1) != std::ptrdiff_t{blocks} * block) std::puts("WRONG");
  MPI_Win_free(&window);
  MPI_Type_free(&strided);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc > 1) {
    std::fputs("bench-network takes no arguments\n", stderr);
    return 2;
  }
  int rank = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  measure_strided_put(rank);
  return MPI_Finalize();
}
