// Atomicity, ordering, locks, progress and threads.
#include <sched.h>

#include <algorithm>
#include <set>
#include <thread>
#include <vector>

#include "session.hpp"

using test::next;
using test::previous;
using test::rank;
using test::ranks;

CASE(atomics_of_near_and_far_pes_lose_nothing) {
  const Session session;
  constexpr long rounds = 20'000;
  static long global;
  for (long* counter : {allocate<long>(), &global}) {
    std::vector<long> fetched(rounds);
    for (long i = 0; i < rounds; ++i) {
      shmem_atomic_add(counter, i, 0);
      shmem_atomic_fetch_add_nbi(&fetched[i], counter, -i + 1, 0);
    }
    for (long seen = 0, old = 0; (old = shmem_atomic_compare_swap(counter, seen, seen + 5, 0)) != seen;) seen = old;
    shmem_barrier_all();
    CHECK_EQ(shmem_g(counter, 0), ranks() * (rounds + 5));
  }
}

CASE(a_flag_follows_its_data_across_segments) {
  const Session session;
  constexpr int count = 40'000;
  static std::uint64_t flag;
  int* data = allocate<int>(count);
  for (int round = 1; round <= 12; ++round) {
    const std::vector<int> mine(count, round);
    if (round % 3 == 0) {
      shmem_put_signal_nbi(data, mine.data(), count, &flag, round, SHMEM_SIGNAL_SET, next());
    } else {
      shmem_put_nbi(data, mine.data(), count, next());
      round % 3 == 1 ? shmem_fence() : shmem_ctx_fence(SHMEM_CTX_DEFAULT);
      shmem_signal_set(&flag, round, next());
    }
    shmem_signal_wait_until(&flag, SHMEM_CMP_EQ, round);
    CHECK_EQ(std::count(data, data + count, round), count);
    shmem_barrier_all();
  }
}

CASE(quiet_on_some_pes_completes_their_operations) {
  const Session session;
  int* word = allocate<int>();
  const int target = next();
  shmem_p(word, 7, target);
  shmem_pe_quiet(&target, 1);
  shmem_sync_all();
  CHECK_EQ(*word, 7);
  int got = 0;
  shmem_get_nbi(&got, word, 1, target);
  shmem_ctx_pe_quiet(SHMEM_CTX_DEFAULT, &target, 1);
  CHECK_EQ(got, 7);
}

CASE(operations_complete_while_the_target_makes_no_call) {
  const Session session;
  static long counter;
  long* done = allocate<long>();
  if (rank() == 0) {
    for (int pe = 1; pe < ranks(); ++pe) {
      CHECK_EQ(shmem_atomic_fetch_inc(&counter, pe), 0);
      CHECK_EQ(shmem_g(&counter, pe), 1);
      shmem_atomic_set(done, 1, pe);
    }
  }
  // PE 0 makes no call either, so its last operations must leave by themselves.
  const auto await = [](const long* word, long value) {
    while (__atomic_load_n(word, __ATOMIC_ACQUIRE) != value) sched_yield();
  };
  if (rank() == 0) return await(&counter, ranks() - 1);
  await(done, 1);
  shmem_atomic_inc(&counter, 0);
}

CASE(locks_exclude_and_complete_puts) {
  const Session session;
  constexpr int turns = 60;
  static long global_lock;
  long* heap = allocate<long>(4);
  long* counter = heap + 3;
  for (long* lock : {heap, heap + 1, &global_lock}) {
    if (rank() == 0) shmem_set_lock(lock);
    shmem_barrier_all();
    if (rank() != 0) CHECK_EQ(shmem_test_lock(lock), 1);
    shmem_barrier_all();
    if (rank() == 0) shmem_clear_lock(lock);
    for (int turn = 0; turn < turns; ++turn) {
      if (turn % 3 != 0) shmem_set_lock(lock);
      while (turn % 3 == 0 && shmem_test_lock(lock) != 0) sched_yield();
      shmem_p(counter, shmem_g(counter, ranks() - 1) + 1, ranks() - 1);
      shmem_clear_lock(lock);
    }
    shmem_barrier_all();
    CHECK_EQ(*lock, 0);
  }
  CHECK_EQ(shmem_g(counter, ranks() - 1), 3 * turns * ranks());
}

CASE(any_returns_every_index_in_the_end) {
  const Session session;
  constexpr int count = 4;
  int* zeros = allocate<int>(count);
  std::set<std::size_t> seen;
  for (int call = 0; call < 200; ++call) seen.insert(shmem_wait_until_any(zeros, count, nullptr, SHMEM_CMP_EQ, 0));
  CHECK_EQ(seen.size(), count);

  const int none[count] = {1, 1, 1, 1};
  std::size_t indices[count];
  CHECK_EQ(shmem_wait_until_any(zeros, count, none, SHMEM_CMP_EQ, 1), SIZE_MAX);
  CHECK_EQ(shmem_wait_until_some(zeros, count, indices, none, SHMEM_CMP_EQ, 1), 0);
  CHECK_EQ(shmem_test_all(zeros, 0, nullptr, SHMEM_CMP_EQ, 1), 1);
}

CASE(threads_work_side_by_side_while_the_heap_grows) {
  const Session session;
  int level = 0;
  shmem_query_thread(&level);
  if (level != SHMEM_THREAD_MULTIPLE) return;

  constexpr int threads = 3, rounds = 100;
  static long sync_words[threads][SHMEM_SYNC_SIZE], sums[threads], counter;
  const auto work = [](int thread) {
    for (int round = 0; round < rounds; ++round) {
      shmem_ctx_t ctx;
      CHECK_EQ(shmem_ctx_create(SHMEM_CTX_PRIVATE, &ctx), 0);
      shmem_atomic_fetch_inc(ctx, &counter, next());
      shmem_ctx_destroy(ctx);
      if (round % 10 != 0) continue;
      sums[thread] = thread + round;
      shmem_long_sum_to_all(sums + thread, sums + thread, 1, 0, 0, ranks(), nullptr, sync_words[thread]);
      CHECK_EQ(sums[thread], ranks() * (thread + round));
    }
  };
  std::vector<std::thread> workers;
  for (int thread = 0; thread < threads; ++thread) workers.emplace_back(work, thread);
  CHECK(shmem_malloc(200 << 20) != nullptr);
  for (std::thread& worker : workers) worker.join();
  shmem_barrier_all();
  CHECK_EQ(counter, threads * rounds);
}
