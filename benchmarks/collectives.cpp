// Times collectives under Farside against the bare host MPI, in turns within one launch, so that both meet the same
// machine.
//
//   farside run -n N bench-collectives-<family> blocking|computing [NAME]
//
// blocking:  the blocking calls that `farside bench` lacks, and an 8-byte ping-pong
// computing: a nonblocking call, a fixed amount of arithmetic on every rank, and the wait
#include <dlfcn.h>
#include <mpi.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <functional>
#include <string_view>
#include <vector>

namespace {

/// The functions under test, from one library.
struct Library {
  explicit Library(void* handle) : handle(handle) {}

  void* handle;
#define FUNCTION(name) \
  decltype(&PMPI_##name) name = reinterpret_cast<decltype(&PMPI_##name)>(dlsym(handle, "PMPI_" #name))
  FUNCTION(Send);
  FUNCTION(Recv);
  FUNCTION(Wait);
  FUNCTION(Gather);
  FUNCTION(Scatter);
  FUNCTION(Allgatherv);
  FUNCTION(Alltoallv);
  FUNCTION(Reduce_scatter_block);
  FUNCTION(Scan);
  FUNCTION(Ibarrier);
  FUNCTION(Ibcast);
  FUNCTION(Iallgather);
  FUNCTION(Ialltoall);
  FUNCTION(Ireduce);
  FUNCTION(Iallreduce);
#undef FUNCTION
};

/// The library that serves a call which Farside leaves alone.
void* host_handle() {
  Dl_info found;
  dladdr(dlsym(RTLD_DEFAULT, "PMPI_Get_version"), &found);
  return dlopen(found.dli_fname, RTLD_NOW | RTLD_NOLOAD);
}

struct Buffers {
  explicit Buffers(int words) : words(words) {
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    input.resize(static_cast<std::size_t>(words) * ranks);
    output.resize(input.size());
    counts.assign(ranks, words);
    for (int each = 0; each < ranks; ++each) firsts.push_back(each * words);
  }

  int words;
  int rank = 0;
  int ranks = 0;
  std::vector<double> input;
  std::vector<double> output;
  std::vector<int> counts;
  std::vector<int> firsts;
  MPI_Request request = MPI_REQUEST_NULL;
};

struct Case {
  std::string_view name;
  std::function<void(const Library&)> call;
  bool has_sizes = true;
};

void ping_pong(const Library& mpi, Buffers& b) {
  const int last = b.ranks - 1;
  if (b.rank == 0) mpi.Send(b.input.data(), 1, MPI_DOUBLE, last, 0, MPI_COMM_WORLD);
  if (b.rank == 0 || b.rank == last) {
    mpi.Recv(b.output.data(), 1, MPI_DOUBLE, last - b.rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
  if (b.rank == last) mpi.Send(b.input.data(), 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
}

std::vector<Case> cases_of(Buffers& b, bool blocking) {
  double* in = b.input.data();
  double* out = b.output.data();
  const int n = b.words;
  const int* counts = b.counts.data();
  const int* firsts = b.firsts.data();
  MPI_Datatype type = MPI_DOUBLE;
  MPI_Comm all = MPI_COMM_WORLD;
  MPI_Request* request = &b.request;
  double* cast = b.rank == 0 ? in : out;
  using L = const Library&;
  if (!blocking) {
    return {{"ibarrier", [=](L mpi) { mpi.Ibarrier(all, request); }, false},
            {"ibcast", [=](L mpi) { mpi.Ibcast(cast, n, type, 0, all, request); }},
            {"iallgather", [=](L mpi) { mpi.Iallgather(in, n, type, out, n, type, all, request); }},
            {"ialltoall", [=](L mpi) { mpi.Ialltoall(in, n, type, out, n, type, all, request); }},
            {"ireduce", [=](L mpi) { mpi.Ireduce(in, out, n, type, MPI_SUM, 0, all, request); }},
            {"iallreduce", [=](L mpi) { mpi.Iallreduce(in, out, n, type, MPI_SUM, all, request); }}};
  }
  return {{"ping-pong", [&b](L mpi) { ping_pong(mpi, b); }, false},
          {"gather", [=](L mpi) { mpi.Gather(in, n, type, out, n, type, 0, all); }},
          {"scatter", [=](L mpi) { mpi.Scatter(in, n, type, out, n, type, 0, all); }},
          {"allgatherv", [=](L mpi) { mpi.Allgatherv(in, n, type, out, counts, firsts, type, all); }},
          {"alltoallv", [=](L mpi) { mpi.Alltoallv(in, counts, firsts, type, out, counts, firsts, type, all); }},
          {"reduce_scatter", [=](L mpi) { mpi.Reduce_scatter_block(in, out, n, type, MPI_SUM, all); }},
          {"scan", [=](L mpi) { mpi.Scan(in, out, n, type, MPI_SUM, all); }}};
}

/// Work that takes longer when the agent takes the core: about 200 microseconds.
void compute() {
  volatile double value = 1;
  for (int i = 0; i < 50'000; ++i) value = value * 0.5 + 1;
}

/// Seconds for one call of `step`, on the slowest rank.
double time_of(long calls, const std::function<void()>& step) {
  MPI_Barrier(MPI_COMM_WORLD);
  const double start = MPI_Wtime();
  for (long i = 0; i < calls; ++i) step();
  double seconds = (MPI_Wtime() - start) / static_cast<double>(calls);
  MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  return seconds;
}

void compare(const Case& one, Buffers& buffers, std::string_view mode) {
  constexpr int turns = 7;
  const double seconds_per_turn = mode == "computing" ? 4e-3 : 1e-3;
  static const std::array libraries{Library(host_handle()), Library(RTLD_DEFAULT)};
  std::array<std::vector<double>, 2> times;
  for (int turn = 0; turn < 2 * turns; ++turn) {
    const Library& mpi = libraries[turn % 2];
    const auto step = [&] {
      // A program sends what it has just written, not what a cache still holds from the last call.
      std::fill_n(buffers.input.begin(), buffers.words, buffers.rank);
      one.call(mpi);
      if (mode == "blocking") return;
      compute();
      mpi.Wait(&buffers.request, MPI_STATUS_IGNORE);
    };
    std::vector<double>& mine = times[turn % 2];
    const double estimate = mine.empty() ? time_of(2, step) : mine.back();
    mine.push_back(time_of(1 + static_cast<long>(seconds_per_turn / estimate), step));
  }
  for (std::vector<double>& each : times) std::sort(each.begin(), each.end());
  const double host = times[0][turns / 2];
  const double farside = times[1][turns / 2];
  if (buffers.rank != 0) return;
  std::printf("%-15s %9zu %12.0f %12.0f %8.2f\n", one.name.data(), buffers.words * sizeof(double), host * 1e9,
              farside * 1e9, host / farside);
}

}  // namespace

int main(int argc, char** argv) {
  const std::string_view mode = argc > 1 ? argv[1] : "";
  if (mode != "blocking" && mode != "computing") {
    std::fprintf(stderr, "usage: %s blocking|computing [NAME]\n", argv[0]);
    return 2;
  }
  MPI_Init(&argc, &argv);
  constexpr int most_words = 2 << 20;
  for (int words = 1; words <= most_words; words *= 8) {
    Buffers buffers(words);
    if (words == 1 && buffers.rank == 0) std::puts("call                bytes      host ns   Farside ns speed-up");
    for (const Case& one : cases_of(buffers, mode == "blocking")) {
      if ((one.has_sizes || words == 1) && (argc < 3 || one.name == argv[2])) compare(one, buffers, mode);
    }
  }
  return MPI_Finalize();
}
