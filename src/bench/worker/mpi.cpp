// The MPI module's entry, its windows, and the survey of the ranks' places.
#include "bench/worker/mpi.hpp"

#include <array>

#include "bench/worker/module.hpp"
#include "bench/worker/own_place.hpp"

namespace farside::bench::mpi {
namespace {

void barrier() { MPI_Barrier(MPI_COMM_WORLD); }

double largest(double value) {
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  return value;
}

/// The lines of the library's version that tell one from another, as one line.
std::string library_version() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
  int length = 0;
  MPI_Get_library_version(text.data(), &length);
  std::istringstream lines(text.data());
  std::string version;
  for (std::string line; std::getline(lines, line);) {
    if (!version.empty() && line.find("Device:") == std::string::npos) continue;
    std::istringstream words(line.substr(0, line.find(',')));
    for (std::string word; words >> word;) version += word + ' ';
  }
  return version.substr(0, version.size() - 1);
}

/// The median over a few milliseconds. The origin's message says whether another will follow.
double round_trip(bool origin, int partner) {
  constexpr int batch = 8;
  Samples trips;
  const double end = now() + 3e6;
  for (int more = 1; more != 0;) {
    const double start = now();
    for (int i = 1; i <= batch; ++i) {
      if (origin) more = i < batch || start < end ? 1 : 0;
      if (origin) MPI_Send(&more, 1, MPI_INT, partner, 0, MPI_COMM_WORLD);
      MPI_Recv(&more, 1, MPI_INT, partner, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      if (!origin) MPI_Send(&more, 1, MPI_INT, partner, 0, MPI_COMM_WORLD);
    }
    trips.push_back((now() - start) / batch);
  }
  std::sort(trips.begin(), trips.end());
  return trips[(trips.size() - 1) / 2];
}

void survey(Harness& harness) {
  constexpr int room = 1024;
  const int rank = harness.team.rank;
  harness.say(word::library, library_version());
  std::ostringstream place;
  place << own_place();
  std::string mine = place.str();
  mine.resize(room - 1);
  std::vector<std::array<char, room>> all(rank == 0 ? harness.team.size : 0);
  MPI_Gather(mine.c_str(), room, MPI_CHAR, all.data(), room, MPI_CHAR, 0, MPI_COMM_WORLD);
  for (const auto& text : all) harness.say(word::rank, text.data());

  const std::vector<int> shown = matrix_ranks(harness.team.size);
  for (const int a : shown) {
    for (const int b : shown) {
      if (b <= a) continue;
      const double trip = rank == a || rank == b ? round_trip(rank == a, a + b - rank) : 0;
      wait_for_all(true);
      harness.say(word::trip, std::to_string(a) + ' ' + std::to_string(b) + ' ' + std::to_string(largest(trip)));
    }
  }
}

}  // namespace

void wait_for_all(bool napping) {
  MPI_Request request{};
  MPI_Ibarrier(MPI_COMM_WORLD, &request);
  for (int done = 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE), done == 0;) {
    if (napping) idle_for(2e5);
  }
}

Window::Window(const Harness& harness, const std::string& flavour, std::int64_t words)
    : rank_(harness.team.rank),
      dynamic_(flavour == "dynamic"),
      own_(flavour == "allocate" ? 0 : words),
      words_(own_.data()),
      starts_(harness.team.size, first * 8) {
  const MPI_Aint bytes = words * 8;
  if (flavour == "allocate") {
    MPI_Win_allocate(bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &words_, &handle);
  } else if (!dynamic_) {
    if (flavour == "threaded") second_thread_ = std::thread([ended = end_of_window_.get_future()] { ended.wait(); });
    MPI_Win_create(words_, bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &handle);
  } else {
    MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &handle);
    MPI_Win_attach(handle, words_, bytes);
    MPI_Aint start = 0;
    MPI_Get_address(words_ + first, &start);
    MPI_Allgather(&start, 1, MPI_AINT, starts_.data(), 1, MPI_AINT, MPI_COMM_WORLD);
  }
}

Window::~Window() {
  barrier();
  if (dynamic_) MPI_Win_detach(handle, words_);
  MPI_Win_free(&handle);
  end_of_window_.set_value();
  if (second_thread_.joinable()) second_thread_.join();
}

void Window::visit(const std::function<void(double*)>& visitor) {
  barrier();
  MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank_, 0, handle);
  visitor(words_ + first);
  MPI_Win_unlock(rank_, handle);
  barrier();
}

}  // namespace farside::bench::mpi

void farside_bench_main(std::span<char*> parts, std::span<long> /*globals*/) {
  using namespace farside::bench;
  using namespace farside::bench::mpi;
  MPI_Init(nullptr, nullptr);
  Team team{0, 0, barrier, largest};
  MPI_Comm_rank(MPI_COMM_WORLD, &team.rank);
  MPI_Comm_size(MPI_COMM_WORLD, &team.size);
  Harness::run_parts(team, parts,
                     {{survey_group, survey},
                      {"latency", latency},
                      {"bandwidth", bandwidth},
                      {"rate", rate},
                      {"atomics", atomics},
                      {"sync", synchronisation},
                      {"setup", setup},
                      {"busy-target", busy_target},
                      {"mixed-epoch", mixed_epoch},
                      {"pack", pack},
                      {"typed-put", typed_put},
                      {"typed-send", typed_send},
                      {"collective", collective},
                      {"blocking", blocking},
                      {"overlap", overlap}});
  MPI_Finalize();
}
