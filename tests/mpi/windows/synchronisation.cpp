// Atomicity, ordering, and what locks and the other epochs promise.

#include <unistd.h>

#include <algorithm>
#include <numeric>

#include "window.hpp"

namespace test {
namespace {

MPI_Group group_of(const std::vector<int>& members) {
  MPI_Group world = MPI_GROUP_NULL;
  MPI_Group group = MPI_GROUP_NULL;
  MPI_Comm_group(MPI_COMM_WORLD, &world);
  MPI_Group_incl(world, static_cast<int>(members.size()), members.data(), &group);
  MPI_Group_free(&world);
  return group;
}

CASE(small_and_large_accumulates_are_atomic_together) {
  constexpr int cells = 40'000;
  constexpr int rounds = 60;
  constexpr int singles = 50;
  const Cells ones(cells, 1);
  const auto cell_of = [](int round, int single) { return (round * 131 + single * 797) % cells; };
  Cells expected(cells, ranks() * rounds);
  for (int round = 0; round < rounds; ++round) {
    for (int single = 0; single < singles; ++single) expected[cell_of(round, single)] += ranks();
  }
  for_each_flavour(cells, [&](const Window& window) {
    Cells fetched(singles);
    MPI_Win_lock_all(0, window);
    for (int round = 0; round < rounds; ++round) {
      MPI_Accumulate(ones.data(), cells, MPI_INT, 0, window.at(0, 0), cells, MPI_INT, MPI_SUM, window);
      for (int single = 0; single < singles; ++single) {
        const MPI_Aint at = window.at(0, cell_of(round, single));
        single % 2 == 0 ? MPI_Fetch_and_op(ones.data(), &fetched[single], MPI_INT, 0, at, MPI_SUM, window)
                        : MPI_Accumulate(ones.data(), 1, MPI_INT, 0, at, 1, MPI_INT, MPI_SUM, window);
      }
      MPI_Win_flush_local(0, window);
    }
    MPI_Win_unlock_all(window);
    check_same(window.contents(), rank() == 0 ? expected : Cells(cells), "the window");
  });
}

CASE(every_ticket_is_drawn_once) {
  constexpr int draws = 300;
  for_each_flavour(2, [](const Window& window) {
    Cells tickets;
    {
      const Lock lock(window, 0);
      for (int draw = 0; draw < draws; ++draw) tickets.push_back(fetch_and_op(window, 0, 0, MPI_SUM, 1));
      for (int draw = 0, guess = 0; draw < draws;) {
        const int desired = guess + 1;
        int held = -1;
        MPI_Compare_and_swap(&desired, &guess, &held, MPI_INT, 0, window.at(0, 1), window);
        MPI_Win_flush(0, window);
        if (held == guess) tickets.push_back(draws * ranks() + held), ++draw, ++held;
        guess = held;
      }
    }
    Cells all(tickets.size() * ranks());
    Cells expected = all;
    MPI_Allgather(tickets.data(), 2 * draws, MPI_INT, all.data(), 2 * draws, MPI_INT, MPI_COMM_WORLD);
    std::sort(all.begin(), all.end());
    std::iota(expected.begin(), expected.end(), 0);
    check_same(all, expected, "the tickets");
  });
}

CASE(wide_elements_are_never_seen_torn) {
  constexpr int pairs = 700;
  struct Pair {
    double value;
    int index;
  };
  for_each_flavour(4 * pairs + 1, [](const Window& window) {
    std::vector<Pair> seen(pairs);
    const Lock lock(window, 0);
    for (int round = 0; round < 100; ++round) {
      const int mark = round * ranks() + rank();
      const std::vector<Pair> written(pairs, {static_cast<double>(mark), mark});
      MPI_Get_accumulate(written.data(), pairs, MPI_DOUBLE_INT, seen.data(), pairs, MPI_DOUBLE_INT, 0, window.at(0, 1),
                         pairs, MPI_DOUBLE_INT, round % 2 == 0 ? MPI_REPLACE : MPI_NO_OP, window);
      MPI_Win_flush_local(0, window);
      for (const Pair& pair : seen) CHECK_EQ(pair.value, pair.index);
    }
  });
}

CASE(accumulates_of_any_size_keep_their_order) {
  constexpr std::array sizes = {70'000, 1, 3'000, 2, 70'000, 40, 1, 20'000, 1};
  for_each_flavour(sizes[0], [&](const Window& window) {
    for (const Epoch epoch : epochs) {
      const Context context(name_of(epoch));
      std::vector<Cells> written;
      Cells seen(sizes.size());
      Cells expected(window.size());
      for (const int size : sizes) {
        written.emplace_back(size, static_cast<int>(written.size()) + 1);
        std::copy(written.back().begin(), written.back().end(), expected.end() - size);
      }
      window.access_all(epoch, [&](int target) {
        for (std::size_t step = 0; step < sizes.size() && target == next(); ++step) {
          const MPI_Aint at = window.at(target, sizes[0] - sizes[step]);
          MPI_Accumulate(written[step].data(), sizes[step], MPI_INT, target, at, sizes[step], MPI_INT, MPI_REPLACE,
                         window);
          MPI_Fetch_and_op(nullptr, &seen[step], MPI_INT, target, window.at(target, sizes[0] - 1), MPI_NO_OP, window);
        }
      });
      check_same(seen, {1, 2, 3, 4, 5, 6, 7, 8, 9}, "the last cell after each step");
      check_same(window.contents(), expected, "the window");
    }
  });
}

CASE(a_scattered_put_is_not_overtaken_from_the_next_epoch) {
  constexpr int count = 3'000;
  constexpr int stride = 16;
  constexpr int last = (count - 1) * stride;
  MPI_Datatype column = MPI_DATATYPE_NULL;
  MPI_Type_vector(count, 1, stride, MPI_INT, &column);
  MPI_Type_commit(&column);
  for_each_flavour(last + 1, [&](const Window& window) {
    for (int round = 0; round < 20; ++round) {
      const Epoch epoch = round % 2 == 0 ? Epoch::fence : Epoch::post_start;
      const Cells sent = pattern(count, round);
      int fetched = 0;
      window.access_all(epoch, [&](int target) {
        if (target == next()) MPI_Put(sent.data(), count, MPI_INT, target, window.at(target, 0), 1, column, window);
      });
      for (int i = 0; i < count && round % 4 < 2; ++i) CHECK_EQ(window.base()[i * stride], sent[i]);
      window.access_all(epoch, [&](int target) {
        if (target == next()) MPI_Get(&fetched, 1, MPI_INT, target, window.at(target, last), 1, MPI_INT, window);
      });
      CHECK_EQ(fetched, sent.back());
    }
    // One fence both closes the put's epoch and opens the get's.
    for (int round = 20; round < 40; ++round) {
      const Cells sent = pattern(count, round);
      int fetched = 0;
      MPI_Win_fence(0, window);
      if (rank() == 0) MPI_Put(sent.data(), count, MPI_INT, next(), window.at(next(), 0), 1, column, window);
      MPI_Win_fence(0, window);
      if (rank() == 0) MPI_Get(&fetched, 1, MPI_INT, next(), window.at(next(), last), 1, MPI_INT, window);
      MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
      if (rank() == 0) CHECK_EQ(fetched, sent.back());
    }
  });
  MPI_Type_free(&column);
}

CASE(a_flush_publishes_data_before_its_flag) {
  constexpr int cells = 5'000;
  for_each_flavour(cells + 1, [](const Window& window) {
    MPI_Win_lock_all(0, window);
    for (int turn = 1; turn <= 10 * ranks(); ++turn) {
      const Cells data = pattern(cells, turn);
      if (turn % ranks() == rank()) {
        MPI_Put(data.data(), cells, MPI_INT, next(), window.at(next(), 1), cells, MPI_INT, window);
        turn % 2 == 0 ? MPI_Win_flush(next(), window) : MPI_Win_flush_all(window);
        fetch_and_op(window, next(), 0, MPI_REPLACE, turn);
      } else if (turn % ranks() == previous()) {
        repeat_until([&] { return fetch_and_op(window, rank(), 0, MPI_NO_OP) == turn; }, "the flag");
        MPI_Win_sync(window);
        check_same({window.base() + 1, window.base() + 1 + cells}, data, "the data");
      }
    }
    MPI_Win_unlock_all(window);
  });
}

CASE(an_exclusive_lock_keeps_out_every_other) {
  constexpr int rounds = 60;
  for_each_flavour(2, [](const Window& window) {
    const auto read_both = [&] {
      Cells both(2);
      MPI_Get(both.data(), 2, MPI_INT, 0, window.at(0, 0), 2, MPI_INT, window);
      MPI_Win_flush(0, window);
      CHECK_EQ(both[0], both[1]);
      return both[0];
    };
    for (int round = 0; round < rounds; ++round) {
      {
        const Lock lock(window, 0, MPI_LOCK_EXCLUSIVE);
        const int more = read_both() + 1;
        for (const int cell : {0, 1}) {
          MPI_Put(&more, 1, MPI_INT, 0, window.at(0, cell), 1, MPI_INT, window);
          MPI_Win_flush(0, window);
          if (round % 10 == 0) usleep(100);
        }
      }
      round % 2 == 0 ? MPI_Win_lock_all(0, window) : MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, window);
      read_both();
      round % 2 == 0 ? MPI_Win_unlock_all(window) : MPI_Win_unlock(0, window);
    }
    check_same(window.contents(), Cells(2, rank() == 0 ? rounds * ranks() : 0), "the counters");
  });
}

CASE(shared_locks_are_held_together) {
  for_each_flavour(1, [](const Window& window) {
    const Lock lock(window, 0);
    fetch_and_op(window, 0, 0, MPI_SUM, 1);
    repeat_until([&] { return fetch_and_op(window, 0, 0, MPI_NO_OP) == ranks(); }, "the other holders");
  });
}

CASE(a_stream_of_shared_locks_does_not_starve_an_exclusive_one) {
  enum Cell { entries, stop };
  for_each_flavour(2, [](const Window& window) {
    if (rank() == ranks() - 1) {
      repeat_until([&] { return Lock(window, 0), fetch_and_op(window, 0, entries, MPI_NO_OP) >= 10; }, "the readers");
      const Lock lock(window, 0, MPI_LOCK_EXCLUSIVE);
      fetch_and_op(window, 0, stop, MPI_REPLACE, 1);
      return;
    }
    const auto read = [&] {
      // Each reader stays until the next has come in, if one does: unless new readers queue, the lock is never free.
      const Lock lock(window, 0);
      const int entry = fetch_and_op(window, 0, entries, MPI_SUM, 1) + 1;
      for (int nap = 0; nap < 20 && fetch_and_op(window, 0, entries, MPI_NO_OP) == entry; ++nap) usleep(100);
      return fetch_and_op(window, 0, stop, MPI_NO_OP) == 1;
    };
    repeat_until(read, "the writer");
  });
}

CASE(a_start_waits_for_the_post_and_a_test_for_the_complete) {
  MPI_Group origins = group_of({previous()});
  MPI_Group targets = group_of({next()});
  for_each_flavour(1, [&](const Window& window) {
    for (int round = 1; round <= 6; ++round) {
      if (round % ranks() == rank()) usleep(2000);
      CHECK_EQ(window.base()[0], round - 1);
      MPI_Win_post(origins, 0, window);
      int over = 0;
      if (round == 1) {
        MPI_Win_test(window, &over);
        CHECK(over == 0);
        MPI_Barrier(MPI_COMM_WORLD);
      }
      MPI_Win_start(targets, 0, window);
      MPI_Put(&round, 1, MPI_INT, next(), window.at(next(), 0), 1, MPI_INT, window);
      MPI_Win_complete(window);
      repeat_until([&] { return MPI_Win_test(window, &over), over != 0; }, "the end of the exposure");
      CHECK_EQ(window.base()[0], round);
    }
  });
  MPI_Group_free(&origins);
  MPI_Group_free(&targets);
}

CASE(groups_that_reuse_a_handle_are_told_apart) {
  for_each_flavour(1, [](const Window& window) {
    for (const bool clockwise : {true, false}) {
      const int to = clockwise ? next() : previous();
      const int from = clockwise ? previous() : next();
      MPI_Group origins = group_of({from});
      MPI_Group targets = group_of({to});
      const int value = 10 * rank() + 1 + int{clockwise};
      MPI_Win_post(origins, 0, window);
      MPI_Win_start(targets, 0, window);
      MPI_Put(&value, 1, MPI_INT, to, window.at(to, 0), 1, MPI_INT, window);
      MPI_Win_complete(window);
      MPI_Win_wait(window);
      CHECK_EQ(window.base()[0], 10 * from + 1 + int{clockwise});
      MPI_Group_free(&targets);
      MPI_Group_free(&origins);
    }
  });
}

CASE(assertions_are_accepted) {
  MPI_Group origins = group_of({previous()});
  MPI_Group targets = group_of({next()});
  const Cells values = {1, 2, 3, 4};
  for_each_flavour(4, [&](const Window& window) {
    const auto put = [&](int cell) {
      MPI_Put(&values[cell], 1, MPI_INT, next(), window.at(next(), cell), 1, MPI_INT, window);
    };
    MPI_Win_fence(MPI_MODE_NOPRECEDE | MPI_MODE_NOSTORE, window);
    put(0);
    MPI_Win_fence(MPI_MODE_NOSTORE | MPI_MODE_NOPUT | MPI_MODE_NOSUCCEED, window);
    MPI_Win_post(origins, MPI_MODE_NOCHECK | MPI_MODE_NOSTORE, window);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_start(targets, MPI_MODE_NOCHECK, window);
    put(1);
    MPI_Win_complete(window);
    MPI_Win_wait(window);
    MPI_Win_post(MPI_GROUP_EMPTY, 0, window);
    MPI_Win_start(MPI_GROUP_EMPTY, 0, window);
    MPI_Win_complete(window);
    MPI_Win_wait(window);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, next(), MPI_MODE_NOCHECK, window);
    put(2);
    MPI_Win_unlock(next(), window);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_lock_all(MPI_MODE_NOCHECK, window);
    put(3);
    MPI_Win_unlock_all(window);
    check_same(window.contents(), values, "the window");
  });
  MPI_Group_free(&origins);
  MPI_Group_free(&targets);
}

CASE(a_test_loop_takes_in_a_scattered_put) {
  constexpr int cells = 256;
  constexpr int stride = 16;
  MPI_Datatype column = MPI_DATATYPE_NULL;
  MPI_Type_vector(cells, 1, stride, MPI_INT, &column);
  MPI_Type_commit(&column);
  MPI_Group everyone = MPI_GROUP_NULL;
  MPI_Comm_group(MPI_COMM_WORLD, &everyone);
  const Cells sevens(cells, 7);
  for_each_flavour(std::size_t{cells} * stride, [&](const Window& window) {
    MPI_Win_post(everyone, 0, window);
    MPI_Win_start(everyone, 0, window);
    MPI_Put(sevens.data(), cells, MPI_INT, next(), window.at(next(), 0), 1, column, window);
    MPI_Win_complete(window);
    for (int done = 0; done == 0;) MPI_Win_test(window, &done);
    CHECK_EQ(window.base()[window.size() - stride], 7);
  });
  MPI_Group_free(&everyone);
  MPI_Type_free(&column);
}

}  // namespace
}  // namespace test
