// Passive-target calls complete whatever the target does, and a rank that waits in Farside keeps the host going.

#include <unistd.h>

#include <atomic>

#include "shapes.hpp"

namespace test {
namespace {

constexpr int elements = 60'000;
const int flag_cell = Shape::room_for(elements);

/// Completes one operation of each kind on rank 0, small and large, under each kind of lock.
void work_on_rank_0(const Window& window) {
  for (const int count : {6, elements}) {
    const Shape shape(count == elements ? Shape::strided : Shape::dense, count);
    const MPI_Aint at = window.at(0, shape.anchor);
    const Cells sent = pattern(count, 1);
    Cells fetched(count);
    {
      const Lock lock(window, 0, MPI_LOCK_EXCLUSIVE);
      MPI_Put(sent.data(), count, MPI_INT, 0, at, shape.count, shape.type, window);
    }
    MPI_Win_lock_all(0, window);
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Rget(fetched.data(), count, MPI_INT, 0, at, shape.count, shape.type, window, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    check_same(fetched, sent, "what was put");
    MPI_Accumulate(sent.data(), count, MPI_INT, 0, at, shape.count, shape.type, MPI_SUM, window);
    CHECK_EQ(fetch_and_op(window, 0, shape.anchor, MPI_NO_OP), 2 * sent[0]);
    MPI_Win_unlock_all(window);
  }
}

/// Rank 0 stays in `occupy` until the last rank, having finished its work, calls `release`.
void check_progress(const std::function<void(const Window&)>& occupy,
                    const std::function<void(const Window&)>& release) {
  for_each_flavour(flag_cell + 1, [&](const Window& window) {
    if (rank() == 0) occupy(window);
    if (rank() != ranks() - 1) return;
    usleep(1000);
    work_on_rank_0(window);
    release(window);
  });
}

void raise_flag(const Window& window) {
  const int one = 1;
  const Lock lock(window, 0);
  MPI_Put(&one, 1, MPI_INT, 0, window.at(0, flag_cell), 1, MPI_INT, window);
}

bool flag_is_up(const Window& window) { return std::atomic_ref(window.base()[flag_cell]).load() == 1; }

void send_to_0(const Window& /*window*/) { MPI_Send(nullptr, 0, MPI_INT, 0, 0, MPI_COMM_WORLD); }
void receive_from(int source) { MPI_Recv(nullptr, 0, MPI_INT, source, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); }

CASE(progress_while_the_target_computes) {
  check_progress([](const Window& window) { repeat_until([&] { return flag_is_up(window); }, "the origin"); },
                 raise_flag);
}

CASE(progress_of_a_put_while_neither_end_calls) {
  for_each_flavour(flag_cell + 1, [&](const Window& window) {
    const int one = 1;
    MPI_Win_lock_all(0, window);
    const auto pass_flag_on = [&] {
      MPI_Put(&one, 1, MPI_INT, next(), window.at(next(), flag_cell), 1, MPI_INT, window);
    };
    if (rank() == 0) usleep(1000), pass_flag_on();
    repeat_until([&] { return usleep(100), flag_is_up(window); }, "the flag");
    if (rank() != 0) pass_flag_on();
    MPI_Win_unlock_all(window);
  });
}

CASE(progress_while_the_target_sleeps) {
  check_progress(
      [](const Window& window) { repeat_until([&] { return usleep(1000), flag_is_up(window); }, "the origin"); },
      raise_flag);
}

CASE(progress_while_the_target_receives) {
  check_progress([](const Window&) { receive_from(ranks() - 1); }, send_to_0);
}

CASE(progress_while_the_target_probes) {
  check_progress(
      [](const Window&) {
        MPI_Probe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        receive_from(MPI_ANY_SOURCE);
      },
      send_to_0);
}

CASE(progress_while_the_target_sends) {
  check_progress([](const Window&) { MPI_Ssend(nullptr, 0, MPI_INT, ranks() - 1, 0, MPI_COMM_WORLD); },
                 [](const Window&) { receive_from(0); });
}

CASE(progress_while_the_target_makes_a_communicator) {
  for_each_flavour(flag_cell, [](const Window& window) {
    if (rank() == ranks() - 1) work_on_rank_0(window);
    MPI_Comm made = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, 0, 0, &made);
    MPI_Comm_free(&made);
  });
}

CASE(progress_of_the_host_while_a_rank_waits_in_farside) {
  constexpr int count = 300'000;
  const Cells message = pattern(count, 3);
  const std::vector<std::function<void(const Window&)>> waits = {
      [](const Window& window) {
        const Lock lock(window, 0);
        repeat_until([&] { return MPI_Win_sync(window), flag_is_up(window); }, "the flag, by loads");
      },
      [](const Window& window) {
        const Lock lock(window, 0);
        repeat_until([&] { return fetch_and_op(window, 0, flag_cell, MPI_NO_OP) == 1; }, "the flag, by atomics");
      },
      [](const Window& window) {
        const Lock lock(window, 0);
        const auto flag_by_request = [&] {
          int flag = 0;
          MPI_Request request = MPI_REQUEST_NULL;
          MPI_Rget(&flag, 1, MPI_INT, 0, window.at(0, flag_cell), 1, MPI_INT, window, &request);
          MPI_Wait(&request, MPI_STATUS_IGNORE);
          return flag == 1;
        };
        repeat_until(flag_by_request, "the flag, by requests");
      },
      [](const Window& /*window*/) { /* Only the fence below. */ }};
  for (const auto& wait : waits) {
    for_each_flavour(flag_cell + 1, [&](const Window& window) {
      Cells received(count);
      MPI_Request request = MPI_REQUEST_NULL;
      if (rank() == 0) {
        MPI_Irecv(received.data(), count, MPI_INT, 1, 0, MPI_COMM_WORLD, &request);
        wait(window);
      } else if (rank() == 1) {
        usleep(1000);
        MPI_Ssend(message.data(), count, MPI_INT, 0, 0, MPI_COMM_WORLD);
        raise_flag(window);
      }
      if (&wait != &waits.back()) MPI_Barrier(MPI_COMM_WORLD);
      MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
      MPI_Wait(&request, MPI_STATUS_IGNORE);
      if (rank() == 0) check_same(received, message, "the message");
    });
  }
}

}  // namespace
}  // namespace test
