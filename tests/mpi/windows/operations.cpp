// Every kind of operation and epoch, through the MPI names, on every flavour of window.
#include <array>
#include <numeric>

#include "windows/window.hpp"

using namespace test;

CASE(fence_with_a_derived_target_type) {
  for_each_flavour<int>(30, [](Window<int>& window) {
    std::array<int, 12> out{};
    std::iota(out.begin(), out.end(), 100 * rank() + 1);
    MPI_Datatype type = committed_vector(6, 2, 5, MPI_INT);
    MPI_Win_fence(MPI_MODE_NOPRECEDE, window);
    MPI_Put(out.data(), 12, MPI_INT, next(), window.at(next(), 1), 1, type, window);
    MPI_Type_free(&type);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
    for (int i = 0; i < 30; ++i) {
      CHECK_EQ(window[i], i % 5 == 1 || i % 5 == 2 ? 100 * previous() + i / 5 * 2 + i % 5 : 0);
    }
  });
}

CASE(origin_smaller_than_the_target_buffer) {
  for_each_flavour<long>(4, [](Window<long>& window) {
    const std::array<long, 2> out{7, 8};
    std::array<long, 3> in{-1, -1, -1};
    MPI_Win_fence(0, window);
    MPI_Put(out.data(), 2, MPI_LONG, next(), window.at(next(), 0), 4, MPI_UINT64_T, window);
    MPI_Win_fence(0, window);
    MPI_Get(in.data(), sizeof in, MPI_BYTE, next(), window.at(next(), 1), 2, MPI_LONG, window);
    MPI_Win_fence(0, window);
    CHECK(in == std::array<long, 3>{8, 0, -1});
  });
}

CASE(post_and_start_with_groups_that_reuse_a_handle) {
  for_each_flavour<int>(1, [](Window<int>& window) {
    for (const bool clockwise : {true, false}) {
      const int to = clockwise ? next() : previous();
      const int from = clockwise ? previous() : next();
      MPI_Group origins = group_of(from);
      MPI_Group targets = group_of(to);
      const int value = 10 * rank() + 1 + int{clockwise};
      MPI_Win_post(origins, 0, window);
      MPI_Win_start(targets, 0, window);
      MPI_Put(&value, 1, MPI_INT, to, window.at(to, 0), 1, MPI_INT, window);
      MPI_Win_complete(window);
      if (clockwise) MPI_Win_wait(window);
      for (int done = int{clockwise}; done == 0;) MPI_Win_test(window, &done);
      CHECK_EQ(window[0], 10 * from + 1 + int{clockwise});
      MPI_Group_free(&targets);
      MPI_Group_free(&origins);
    }
  });
}

CASE(exclusive_locks_guard_a_counter) {
  constexpr int rounds = 20;
  for_each_flavour<int>(1, [](Window<int>& window) {
    for (int round = 0; round < rounds; ++round) {
      int value = 0;
      MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
      MPI_Get(&value, 1, MPI_INT, 0, window.at(0, 0), 1, MPI_INT, window);
      MPI_Win_flush_local(0, window);
      ++value;
      MPI_Put(&value, 1, MPI_INT, 0, window.at(0, 0), 1, MPI_INT, window);
      MPI_Win_unlock(0, window);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank() == 0) CHECK_EQ(window[0], rounds * ranks());
  });
}

CASE(all_kinds_of_atomics_on_one_counter) {
  constexpr int rounds = 20;
  for_each_flavour<long>(1, [](Window<long>& window) {
    const long one = 1;
    const MPI_Aint counter = window.at(0, 0);
    long seen = 0;
    MPI_Win_lock_all(0, window);
    for (int round = 0; round < rounds; ++round) {
      std::array<long, 2> fetched{};
      MPI_Accumulate(&one, 1, MPI_LONG, 0, counter, 1, MPI_LONG, MPI_SUM, window);
      MPI_Fetch_and_op(&one, fetched.data(), MPI_LONG, 0, counter, MPI_SUM, window);
      MPI_Get_accumulate(&one, 1, MPI_LONG, &fetched[1], 1, MPI_LONG, 0, counter, 1, MPI_LONG, MPI_SUM, window);
      MPI_Win_flush_all(window);
      CHECK(fetched[1] > fetched[0]);
      for (long expected = -1; seen != expected;) {
        expected = seen;
        const long desired = expected + 1;
        MPI_Compare_and_swap(&desired, &expected, &seen, MPI_LONG, 0, counter, window);
        MPI_Win_flush(0, window);
      }
    }
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Get_accumulate(nullptr, 0, MPI_DATATYPE_NULL, &seen, 1, MPI_LONG, 0, counter, 1, MPI_LONG, MPI_NO_OP, window);
    MPI_Win_unlock_all(window);
    CHECK_EQ(seen, 4 * rounds * ranks());
  });
}

CASE(maxloc_on_a_padded_pair) {
  struct Pair {
    double value;
    int index;
  };
  for_each_flavour<Pair>(2, [](Window<Pair>& window) {
    const std::array<Pair, 2> mine{Pair{1.0 + rank(), rank()}, Pair{5, ranks() - rank()}};
    MPI_Win_fence(0, window);
    MPI_Accumulate(mine.data(), 2, MPI_DOUBLE_INT, 0, window.at(0, 0), 2, MPI_DOUBLE_INT, MPI_MAXLOC, window);
    MPI_Win_fence(0, window);
    if (rank() == 0) CHECK(window[0].index == ranks() - 1 && window[1].value == 5 && window[1].index == 1);
  });
}

CASE(request_forms) {
  static constexpr int size = 40000;
  for_each_flavour<double>(size, [](Window<double>& window) {
    const std::vector<double> twos(size, 2);
    std::vector<double> before(size);
    std::vector<double> after(size);
    const MPI_Aint at = window.at(next(), 0);
    std::array<MPI_Request, 2> requests{};
    MPI_Win_lock(MPI_LOCK_SHARED, next(), 0, window);
    MPI_Rput(twos.data(), size, MPI_DOUBLE, next(), at, size, MPI_DOUBLE, window, requests.data());
    MPI_Request_free(requests.data());
    MPI_Win_flush(next(), window);
    MPI_Raccumulate(twos.data(), size, MPI_DOUBLE, next(), at, size, MPI_DOUBLE, MPI_PROD, window, requests.data());
    MPI_Rget_accumulate(twos.data(), size, MPI_DOUBLE, before.data(), size, MPI_DOUBLE, next(), at, size, MPI_DOUBLE,
                        MPI_SUM, window, &requests[1]);
    MPI_Waitall(2, requests.data(), MPI_STATUSES_IGNORE);
    CHECK(before == std::vector<double>(size, 4));
    MPI_Win_flush(next(), window);
    MPI_Rget(after.data(), size, MPI_DOUBLE, next(), at, size, MPI_DOUBLE, window, requests.data());
    for (int done = 0; done == 0;) MPI_Test(requests.data(), &done, MPI_STATUS_IGNORE);
    CHECK(after == std::vector<double>(size, 6));
    CHECK(requests[0] == MPI_REQUEST_NULL);
    MPI_Win_unlock(next(), window);
  });
}

CASE(null_process_is_ignored) {
  Window<int> window(Flavour::allocate, 1);
  int value = 5;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Win_lock(MPI_LOCK_EXCLUSIVE, MPI_PROC_NULL, 0, window);
  MPI_Put(&value, 1, MPI_INT, MPI_PROC_NULL, 99, 1, MPI_INT, window);
  MPI_Rget(&value, 1, MPI_INT, MPI_PROC_NULL, 0, 1, MPI_INT, window, &request);
  CHECK(request != MPI_REQUEST_NULL);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Fetch_and_op(&value, &value, MPI_INT, MPI_PROC_NULL, 0, MPI_SUM, window);
  MPI_Win_flush(MPI_PROC_NULL, window);
  MPI_Win_unlock(MPI_PROC_NULL, window);
  CHECK(value == 5 && window.holds_only(0));
}

CASE(target_blocked_in_a_receive) {
  Window<int> window(Flavour::create, 1);
  int value = 3;
  if (rank() == 1) {
    MPI_Recv(&value, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    CHECK_EQ(window[0], 3);
  } else if (rank() == 0 && ranks() > 1) {
    MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, window);
    MPI_Accumulate(&value, 1, MPI_INT, 1, 0, 1, MPI_INT, MPI_SUM, window);
    MPI_Win_unlock(1, window);
    MPI_Send(&value, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
  }
}

CASE(polling_a_flag_lets_a_large_message_through) {
  if (ranks() < 2) return;
  Window<int> window(Flavour::allocate, 1);
  std::vector<int> message(1 << 18, rank());
  const int size = static_cast<int>(message.size());
  int flag = 0;
  MPI_Win_lock_all(0, window);
  if (rank() == 0) {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Irecv(message.data(), size, MPI_INT, 1, 0, MPI_COMM_WORLD, &request);
    while (flag == 0) {
      MPI_Fetch_and_op(nullptr, &flag, MPI_INT, 0, 0, MPI_NO_OP, window);
      MPI_Win_flush_local(0, window);
    }
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK_EQ(message.back(), 1);
  } else if (rank() == 1) {
    MPI_Ssend(message.data(), size, MPI_INT, 0, 0, MPI_COMM_WORLD);
    MPI_Accumulate(message.data(), 1, MPI_INT, 0, 0, 1, MPI_INT, MPI_SUM, window);
  }
  MPI_Win_unlock_all(window);
}

#if MPI_VERSION >= 4
CASE(large_count_forms) {
  long* data = nullptr;
  MPI_Win window = MPI_WIN_NULL;
  MPI_Win_allocate_c(2 * sizeof(long), sizeof(long), MPI_INFO_NULL, MPI_COMM_WORLD, &data, &window);
  const long six = 6;
  long fetched = 0;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Win_lock_all(0, window);
  MPI_Put_c(&six, 1, MPI_LONG, next(), 1, 1, MPI_LONG, window);
  MPI_Win_flush_all(window);
  MPI_Accumulate_c(&six, 1, MPI_LONG, next(), 1, 1, MPI_LONG, MPI_PROD, window);
  MPI_Rget_accumulate_c(nullptr, 0, MPI_LONG, &fetched, 1, MPI_LONG, next(), 1, 1, MPI_LONG, MPI_NO_OP, window,
                        &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Win_unlock_all(window);
  CHECK_EQ(fetched, 36);
  MPI_Win_free(&window);
}
#endif
