// Eight threads a rank, under MPI_THREAD_MULTIPLE.

#include <thread>

#include "shapes.hpp"

namespace test {
namespace {

constexpr int threads = 8;

void in_threads(const std::function<void(int)>& body) {
  std::vector<std::thread> running;
  for (int thread = 0; thread < threads; ++thread) running.emplace_back(body, thread);
  for (std::thread& thread : running) thread.join();
}

CASE(threads_share_an_epoch) {
  constexpr int rounds = 40;
  constexpr int elements = 6'000;
  const int room = Shape::room_for(elements);
  for_each_flavour(1 + threads * room, [&](const Window& window) {
    MPI_Win_lock_all(0, window);
    in_threads([&](int thread) {
      for (int round = 0, last_ticket = -1; round < rounds; ++round) {
        const int count = round % 8 == 0 ? elements : 6;
        const Shape shape((thread + round) % Shape::kinds, count);
        const MPI_Aint at = window.at(next(), 1 + thread * room + shape.anchor);
        const Cells sent = pattern(count, thread * rounds + round);
        Cells fetched(count);
        MPI_Put(sent.data(), count, MPI_INT, next(), at, shape.count, shape.type, window);
        round % 2 == 0 ? MPI_Win_flush(next(), window) : MPI_Win_flush_all(window);
        MPI_Request request = MPI_REQUEST_NULL;
        MPI_Rget(fetched.data(), count, MPI_INT, next(), at, shape.count, shape.type, window, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        check_same(fetched, sent, "what came back");
        const int ticket = fetch_and_op(window, 0, 0, MPI_SUM, 1);
        CHECK(ticket > last_ticket);
        last_ticket = ticket;
      }
    });
    MPI_Win_unlock_all(window);
    CHECK_EQ(window.contents()[0], rank() == 0 ? ranks() * threads * rounds : 0);
  });
}

CASE(threads_lock_different_targets) {
  constexpr int rounds = 50;
  for_each_flavour(1, [](const Window& window) {
    in_threads([&](int target) {
      for (int round = 0; round < rounds && target < ranks(); ++round) {
        int value = 0;
        const Lock lock(window, target, MPI_LOCK_EXCLUSIVE);
        value = fetch_and_op(window, target, 0, MPI_NO_OP) + 1;
        MPI_Put(&value, 1, MPI_INT, target, window.at(target, 0), 1, MPI_INT, window);
      }
    });
    CHECK_EQ(window.contents()[0], rounds * ranks());
  });
}

CASE(threads_make_windows_of_their_own) {
  std::array<MPI_Comm, threads> comms{};
  for (MPI_Comm& comm : comms) MPI_Comm_dup(MPI_COMM_WORLD, &comm);
  in_threads([&](int thread) {
    for (int round = 0; round < 4; ++round) {
      int own = 0;
      int* cell = &own;
      MPI_Win window = MPI_WIN_NULL;
      round % 2 == 0 ? MPI_Win_allocate(sizeof own, 1, MPI_INFO_NULL, comms[thread], &cell, &window)
                     : MPI_Win_create(cell, sizeof own, 1, MPI_INFO_NULL, comms[thread], &window);
      const int mark = 100 * thread + round;
      MPI_Win_fence(0, window);
      MPI_Put(&mark, 1, MPI_INT, next(), 0, 1, MPI_INT, window);
      MPI_Win_fence(0, window);
      CHECK_EQ(*cell, mark);
      MPI_Win_free(&window);
    }
  });
  for (MPI_Comm& comm : comms) MPI_Comm_free(&comm);
}

}  // namespace
}  // namespace test
