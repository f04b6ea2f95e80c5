// The OpenSHMEM cases. They keep to version 1.4, which is what Open MPI has.
#include <shmem.h>

#include <cstdio>

#include "bench/worker/module.hpp"
#include "bench/worker/transfers.hpp"

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

namespace farside::bench::shmem {
namespace {

std::span<long> globals;
double* ballot = nullptr;

void barrier() { shmem_barrier_all(); }

double largest(double value) {
  *ballot = value;
  barrier();
  for (int pe = 0; pe < shmem_n_pes(); ++pe) value = std::max(value, shmem_double_g(ballot, pe));
  barrier();
  return value;
}

/// Global variables, or a piece of the symmetric heap.
class Symmetric final : public Region<long> {
 public:
  Symmetric(bool global, std::int64_t words)
      : room_(global ? std::ssize(globals) : words),
        heap_(global ? nullptr : shmem_calloc(words, sizeof(long))),
        data_(global ? globals.data() : static_cast<long*>(heap_)) {
    if (data_ == nullptr) {
      std::fprintf(stderr, "the symmetric heap has no room for %ld MiB\n", words >> 17);
      shmem_global_exit(2);
    }
    data_ += first;
  }
  explicit Symmetric(const Part& part) : Symmetric(part.memory == "global", words_for(part)) {}
  Symmetric(const Symmetric&) = delete;
  Symmetric& operator=(const Symmetric&) = delete;
  ~Symmetric() override { shmem_free(heap_); }

  void visit(const std::function<void(long*)>& visitor) override {
    barrier();
    visitor(data_);
    barrier();
  }

  [[nodiscard]] long* data() const { return data_; }
  [[nodiscard]] bool has_room_for(Traffic traffic) const { return first + traffic.all_words() < room_; }

 private:
  std::int64_t room_;
  void* heap_;
  long* data_;
};

const auto quiet = [](int /*pe*/) { shmem_quiet(); };

void latency(Harness& harness) {
  Symmetric memory(harness.part);
  long* remote = memory.data();
  const auto put = [=](long* local, int words, std::int64_t at, int pe) {
    shmem_long_put(remote + at, local, words, pe);
  };
  const auto get = [=](long* local, int words, std::int64_t at, int pe) {
    shmem_long_get(local, remote + at, words, pe);
  };
  for (const std::int64_t bytes : harness.part.sizes) {
    const Traffic traffic = Traffic::single(bytes);
    if (!memory.has_room_for(traffic)) continue;
    harness.run("put", bytes, [&] { return transfer(harness, memory, Effect::put, traffic, put, quiet); });
    harness.run("get", bytes, [&] { return transfer(harness, memory, Effect::get, traffic, get, [](int /*pe*/) {}); });
  }
}

void bandwidth(Harness& harness) {
  Symmetric memory(harness.part);
  long* remote = memory.data();
  const auto put = [=](long* local, int words, std::int64_t at, int pe) {
    shmem_long_put_nbi(remote + at, local, words, pe);
  };
  const auto get = [=](long* local, int words, std::int64_t at, int pe) {
    shmem_long_get_nbi(local, remote + at, words, pe);
  };
  for (const std::int64_t bytes : harness.part.sizes) {
    const auto run = [&](const char* name, Effect effect, bool both_ways, auto issue) {
      const Traffic traffic = Traffic::stream(bytes, both_ways);
      if (!memory.has_room_for(traffic)) return;
      harness.run(name, bytes,
                  [&] { return as_rate(traffic.bytes(), transfer(harness, memory, effect, traffic, issue, quiet)); });
    };
    run("put", Effect::put, false, put);
    run("get", Effect::get, false, get);
    run("put-both-ways", Effect::put, true, put);
  }
}

Result strided_put(Harness& harness, Symmetric& memory, int elements) {
  constexpr int stride = 3;
  const std::int64_t span = std::int64_t{elements} * stride;
  std::vector<long> local(elements);
  Symmetric::number(local.data(), elements, 1);
  memory.fill(span, 0);
  const auto step = [&] {
    shmem_long_iput(memory.data(), local.data(), stride, 1, elements, harness.part.target);
    shmem_quiet();
  };
  Result result{harness.time_of(harness.is_origin(), step), true};
  memory.visit([&](const long* words) {
    for (std::int64_t i = 0; i < span; ++i)
      result.right &= words[i] == (harness.is_target() && i % stride == 0 ? i / stride + 1 : 0);
  });
  return result;
}

void rate(Harness& harness) {
  Symmetric memory(harness.part);
  long* remote = memory.data();
  const Traffic traffic = Traffic::small_burst();
  const auto put = [=](const long* local, int /*words*/, std::int64_t at, int pe) {
    shmem_long_p(remote + at, *local, pe);
  };
  harness.run("put", 0, [&] {
    return as_rate(1e3 * traffic.burst, transfer(harness, memory, Effect::put, traffic, put, quiet));
  });
  constexpr int elements = 1024;
  harness.run("strided-put", 0, [&] { return as_rate(1e3 * elements, strided_put(harness, memory, elements)); });
}

void atomics(Harness& harness) {
  Symmetric memory(harness.part);
  long* word = memory.data();
  harness.run("fetch-add", 0, [&] {
    return count_up(harness, memory,
                    [=](long /*expected*/, int pe) { return shmem_long_atomic_fetch_add(word, 1, pe); });
  });
  harness.run("compare-swap", 0, [&] {
    return count_up(harness, memory, [=](long expected, int pe) {
      return shmem_long_atomic_compare_swap(word, expected, expected + 1, pe);
    });
  });
  harness.run("ping-pong", 0, [&] {
    memory.fill(1, 0);
    const bool origin = harness.is_origin();
    const int partner = harness.partner();
    long turn = 0;
    const auto step = [&] {
      ++turn;
      if (origin) shmem_long_p(word, turn, partner);
      shmem_long_wait_until(word, SHMEM_CMP_EQ, turn);
      if (!origin) shmem_long_p(word, turn, partner);
    };
    return Result{harness.time_of(harness.in_pair(), step), memory.holds(1, turn)};
  });
  harness.run("lock", 0, [&] {
    memory.fill(1, 0);
    const auto step = [=] {
      shmem_set_lock(word);
      shmem_clear_lock(word);
    };
    Result result{harness.time_of(harness.is_origin(), step), true};
    if (harness.is_target()) result.right = shmem_test_lock(word) == 0;
    if (harness.is_target() && result.right) shmem_clear_lock(word);
    return result;
  });
}

void collective(Harness& harness) {
  const int pes = harness.team.size;
  const long mine = harness.team.rank + 1;
  harness.run("barrier", 0, [&] { return Result{harness.time_of(true, [] { shmem_barrier_all(); }), true}; });
  for (const std::int64_t bytes : harness.part.sizes) {
    const auto words = static_cast<int>(bytes / 8);
    const std::int64_t all = std::int64_t{words} * pes;
    const Symmetric memory(false, Symmetric::first + 3 * all + SHMEM_REDUCE_MIN_WRKDATA_SIZE + SHMEM_SYNC_SIZE);
    long* in = memory.data();
    long* out = in + all;
    long* work = out + all;
    long* sync = work + all + SHMEM_REDUCE_MIN_WRKDATA_SIZE;
    std::fill_n(in, all, mine);
    std::fill_n(sync, SHMEM_SYNC_SIZE, SHMEM_SYNC_VALUE);

    // `expected` gives the value in each block of the result. The barrier makes `sync` fit for the next call.
    const auto run = [&](const char* name, int blocks, auto expected, auto call) {
      harness.run(name, bytes, [&] {
        std::fill_n(out, all, 0);
        const auto step = [&] {
          call();
          shmem_barrier_all();
        };
        Result result{harness.time_of(true, step), true};
        for (std::int64_t i = 0; i < std::int64_t{words} * blocks; ++i) result.right &= out[i] == expected(i / words);
        return result;
      });
    };
    run(
        "sum", 1, [=](long /*block*/) { return long{pes} * (pes + 1) / 2; },
        [=] { shmem_long_sum_to_all(out, in, words, 0, 0, pes, work, sync); });
    run(
        "broadcast", mine == 1 ? 0 : 1, [](long /*block*/) { return 1; },
        [=] { shmem_broadcast64(out, in, words, 0, 0, 0, pes, sync); });
    run(
        "alltoall", pes, [](long block) { return block + 1; },
        [=] { shmem_alltoall64(out, in, words, 0, 0, pes, sync); });
  }
}

}  // namespace
}  // namespace farside::bench::shmem

void farside_bench_main(std::span<char*> parts, std::span<long> program_globals) {
  using namespace farside::bench;
  using namespace farside::bench::shmem;
  shmem_init();
  globals = program_globals;
  ballot = static_cast<double*>(shmem_malloc(sizeof(double)));
  Harness::run_parts({shmem_my_pe(), shmem_n_pes(), barrier, largest}, parts,
                     {{"shmem-latency", latency},
                      {"shmem-bandwidth", bandwidth},
                      {"shmem-rate", rate},
                      {"shmem-atomics", atomics},
                      {"shmem-collective", collective}});
  shmem_free(ballot);
  shmem_finalize();
}
