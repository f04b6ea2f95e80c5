// Figures for two ranks on two hosts. Rank 0 is the origin.
//
//   farside run -n 2 bench-network-<family> busy|memory
//
// busy:   the time of a passive-target epoch while its target computes
// memory: how far each rank's peak memory grows during one strided put of 4 GiB
#include <mpi.h>
#include <sys/resource.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <string_view>
#include <vector>

namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

int rank = 0;

void compute_for(Clock::duration time) {
  for (const Clock::time_point end = Clock::now() + time; Clock::now() < end;) {
  }
}

void time_busy_target(int doubles) {
  constexpr int rounds = 1000;
  const std::vector<double> ones(doubles, 1);
  std::vector<double> sums(doubles);
  MPI_Win window = MPI_WIN_NULL;
  MPI_Win_create(sums.data(), doubles * MPI_Aint{sizeof(double)}, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
  std::vector<double> times;
  for (int round = 0; round < rounds; ++round) {
    MPI_Barrier(MPI_COMM_WORLD);
    compute_for(rank == 0 ? 100us : 2000us);
    if (rank != 0) continue;
    const double start = MPI_Wtime();
    MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, window);
    MPI_Accumulate(ones.data(), doubles, MPI_DOUBLE, 1, 0, doubles, MPI_DOUBLE, MPI_SUM, window);
    MPI_Win_unlock(1, window);
    times.push_back(1e6 * (MPI_Wtime() - start));
  }
  MPI_Win_free(&window);
  std::sort(times.begin(), times.end());
  if (rank == 0) {
    std::printf("%d B: median %.0f us, 99th percentile %.0f us\n", doubles * 8, times[rounds / 2],
                times[rounds * 99 / 100]);
  }
  if (rank == 1 && sums.back() != rounds) std::puts("WRONG");
}

double peak_mebibytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<double>(usage.ru_maxrss) / 1024;
}

void measure_strided_put() {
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
  const std::string_view what = argc == 2 ? argv[1] : "";
  if (what != "busy" && what != "memory") {
    std::fputs("usage: bench-network busy|memory\n", stderr);
    return 2;
  }
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (what == "busy") {
    for (const int doubles : {1, 8192}) time_busy_target(doubles);
  } else {
    measure_strided_put();
  }
  return MPI_Finalize();
}
