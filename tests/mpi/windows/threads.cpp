// MPI_THREAD_MULTIPLE.
#include <thread>

#include "windows/window.hpp"

using namespace test;

namespace {

constexpr int thread_count = 3;

template <class Body>
void in_threads(Body body) {
  std::vector<std::jthread> threads(thread_count);
  for (int i = 0; i < thread_count; ++i) threads[i] = std::jthread(body, i);
}

}  // namespace

CASE(threads_share_a_window) {
  constexpr int rounds = 100;
  for_each_flavour<long>(1, [](Window<long>& window) {
    MPI_Win_lock_all(0, window);
    in_threads([&](int /*thread*/) {
      const long one = 1;
      for (int round = 0; round < rounds; ++round) {
        long before = 0;
        MPI_Request request = MPI_REQUEST_NULL;
        MPI_Rget_accumulate(&one, 1, MPI_LONG, &before, 1, MPI_LONG, 0, window.at(0, 0), 1, MPI_LONG, MPI_SUM, window,
                            &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
      }
    });
    MPI_Win_unlock_all(window);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank() == 0) CHECK_EQ(window[0], rounds * thread_count * ranks());
  });
}

CASE(threads_make_their_own_windows) {
  std::vector<MPI_Comm> comms(thread_count);
  for (MPI_Comm& comm : comms) MPI_Comm_dup(MPI_COMM_WORLD, &comm);
  in_threads([&](int thread) {
    for (int round = 0; round < 5; ++round) {
      const Window<int> window(round % 2 == 0 ? Flavour::allocate : Flavour::create, 1, comms[thread]);
      const int value = 100 * thread + round;
      MPI_Win_fence(0, window);
      MPI_Put(&value, 1, MPI_INT, next(), 0, 1, MPI_INT, window);
      MPI_Win_fence(0, window);
      CHECK_EQ(window[0], value);
    }
  });
  for (MPI_Comm& comm : comms) MPI_Comm_free(&comm);
}
