// Windows between hosts. The cases named alone_* need a launch of their own.
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <fstream>
#include <thread>
#include <vector>

#include "harness/check.hpp"

namespace {

using namespace std::chrono_literals;
using test::next;
using test::previous;
using test::rank;

struct Window {
  explicit Window(MPI_Aint count) {
    MPI_Win_allocate(count * MPI_Aint{sizeof(long)}, sizeof(long), MPI_INFO_NULL, MPI_COMM_WORLD, &words, &handle);
    std::fill_n(words, count, 0);
    MPI_Win_lock_all(0, handle);
    MPI_Barrier(MPI_COMM_WORLD);
  }
  Window(const Window&) = delete;
  Window& operator=(const Window&) = delete;
  ~Window() {
    MPI_Win_unlock_all(handle);
    MPI_Win_free(&handle);
  }

  void put(const long* from, int count, int target) const {
    MPI_Put(from, count, MPI_LONG, target, 0, count, MPI_LONG, handle);
  }
  void settle() const {
    MPI_Win_flush_all(handle);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_sync(handle);
  }
  /// Without any call of MPI's.
  void await(long value) const {
    while (__atomic_load_n(words, __ATOMIC_ACQUIRE) != value) std::this_thread::sleep_for(50us);
  }

  long* words = nullptr;
  MPI_Win handle = MPI_WIN_NULL;
};

rusage usage() {
  rusage now{};
  getrusage(RUSAGE_SELF, &now);
  return now;
}

CASE(ring_exchange) {
  constexpr int count = 100'000;
  const Window window(count + 2);  // MPICH 4.0, left to itself, misplaces an odd size
  const std::vector<long> mine(count, rank() + 1);
  const long one = 1;
  window.put(mine.data(), count, next());
  MPI_Accumulate(&one, 1, MPI_LONG, 0, count, 1, MPI_LONG, MPI_SUM, window.handle);
  window.settle();
  CHECK_EQ(std::count(window.words, window.words + count, previous() + 1), count);
  if (rank() == 0) CHECK_EQ(window.words[count], test::ranks());

  std::vector<long> fetched(count);
  MPI_Get(fetched.data(), count, MPI_LONG, next(), 0, count, MPI_LONG, window.handle);
  window.settle();
  CHECK(fetched == mine);
}

CASE(a_put_arrives_while_neither_end_calls) {
  const Window window(1);
  // The second round follows a quick loop, in which the agent does not listen.
  for (const long flushes : {1, 200}) {
    const long zero = 0;
    long ignored = 0;
    for (long i = 0; i < flushes; ++i) {
      MPI_Fetch_and_op(&zero, &ignored, MPI_LONG, next(), 0, MPI_NO_OP, window.handle);
      MPI_Win_flush(next(), window.handle);
    }
    if (rank() != 0) window.await(flushes);
    window.put(&flushes, 1, next());
    window.await(flushes);
    window.settle();
  }
}

CASE(an_idle_rank_is_not_woken) {
  const Window window(1);
  window.put(window.words, 1, next());
  window.settle();
  // Each look ends a sleep itself. A rank that ticked would never see a look without more.
  for (long before = -2; usage().ru_nvcsw > before + 1;) {
    before = usage().ru_nvcsw;
    std::this_thread::sleep_for(30ms);
  }
}

// Launched with a host MPI that listens on no single address.
CASE(alone_listens_only_towards_other_hosts) {
  constexpr unsigned listening = 10;
  constexpr unsigned test_subnet = 10 | 66 << 8;
  int ports = 0;
  std::ifstream table("/proc/self/net/tcp");
  for (std::string line; std::getline(table, line);) {
    unsigned address = 0;
    unsigned port = 0;
    unsigned state = 0;
    if (std::sscanf(line.c_str(), "%*d: %x:%x %*x:%*x %x", &address, &port, &state) != 3) continue;  // NOLINT
    if (state == listening && (address & 0xffff) == test_subnet) ++ports;
    // The launcher's own port is on loopback.
    if (state == listening && (address & 0xff) == 127) --ports;
  }
  CHECK_EQ(ports, test::ranks() / 2 - 1);
}

CASE(alone_a_killed_rank_is_named) {
  const Window window(1);
  window.put(window.words, 1, next());
  window.settle();
  if (rank() == 1) raise(SIGKILL);
  window.await(1);
}

// Launched with keep-alive probes that give up well within the pause.
CASE(alone_a_stopped_rank_is_not_dead) {
  constexpr int count = 4 << 20;
  const Window window(count);
  const std::vector<long> ones(count, 1);
  int process = getpid();
  MPI_Bcast(&process, 1, MPI_INT, 1, MPI_COMM_WORLD);
  window.put(window.words, 1, next());
  window.settle();
  if (rank() == 0) {
    kill(process, SIGSTOP);
    window.put(ones.data(), count, 1);
    std::this_thread::sleep_for(2500ms);
    kill(process, SIGCONT);
  }
  window.settle();
  if (rank() == 1) CHECK(std::equal(ones.begin(), ones.end(), window.words));
}

}  // namespace
