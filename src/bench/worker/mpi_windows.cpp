#include <array>

#include "bench/worker/mpi.hpp"

namespace farside::bench::mpi {
namespace {

auto put_on(const Window& window) {
  return [&window](double* local, int words, std::int64_t at, int rank) {
    MPI_Put(local, words, MPI_DOUBLE, rank, window.at(rank, at), words, MPI_DOUBLE, window.handle);
  };
}

auto flush_of(const Window& window) {
  return [&window](int rank) { MPI_Win_flush(rank, window.handle); };
}

void add(const Window& window, double* local, int words, std::int64_t at, int rank) {
  MPI_Accumulate(local, words, MPI_DOUBLE, rank, window.at(rank, at), words, MPI_DOUBLE, MPI_SUM, window.handle);
}

Result flushed(Harness& harness, Window& window, Effect effect, Traffic traffic) {
  const auto get = [&](double* local, int words, std::int64_t at, int rank) {
    MPI_Get(local, words, MPI_DOUBLE, rank, window.at(rank, at), words, MPI_DOUBLE, window.handle);
  };
  const auto sum = [&](auto... arguments) { add(window, arguments...); };
  if (effect == Effect::put) return transfer(harness, window, effect, traffic, put_on(window), flush_of(window));
  if (effect == Effect::get) return transfer(harness, window, effect, traffic, get, flush_of(window));
  return transfer(harness, window, effect, traffic, sum, flush_of(window));
}

struct Operation {
  const char* name;
  Effect effect;
};
constexpr std::array<Operation, 3> operations{
    {{"put", Effect::put}, {"get", Effect::get}, {"accumulate", Effect::add}}};

/// A patch of a matrix, with a datatype made for the one call, as Global Arrays does it.
Result accumulate_patch(Harness& harness, Window& window) {
  constexpr int rows = 32;
  constexpr int columns = 24;
  constexpr int pitch = 200;
  constexpr int span = rows * pitch;
  const int target = harness.part.target;
  const std::vector<double> ones(std::size_t{rows} * columns, 1);
  window.fill(span, 0);
  Result result{window.time_of(harness, harness.is_origin(),
                               [&] {
                                 MPI_Datatype patch{};
                                 MPI_Type_vector(rows, columns, pitch, MPI_DOUBLE, &patch);
                                 MPI_Type_commit(&patch);
                                 MPI_Accumulate(ones.data(), rows * columns, MPI_DOUBLE, target, window.at(target), 1,
                                                patch, MPI_SUM, window.handle);
                                 MPI_Type_free(&patch);
                                 MPI_Win_flush(target, window.handle);
                               }),
                true};
  const auto sum = static_cast<double>(harness.is_target() ? harness.steps() : 0);
  window.visit([&](const double* words) {
    for (int i = 0; i < span; ++i) result.right &= words[i] == (i % pitch < columns ? sum : 0);
  });
  return result;
}

}  // namespace

void latency(Harness& harness) {
  Window window(harness);
  for (const Operation& operation : operations) {
    for (const std::int64_t bytes : harness.part.sizes) {
      harness.run(operation.name, bytes,
                  [&] { return flushed(harness, window, operation.effect, Traffic::single(bytes)); });
    }
  }
}

void bandwidth(Harness& harness) {
  Window window(harness);
  for (const bool both_ways : {false, true}) {
    for (const Operation& operation : std::span(operations).first(both_ways ? 1 : 2)) {
      for (const std::int64_t bytes : harness.part.sizes) {
        const Traffic traffic = Traffic::stream(bytes, both_ways);
        harness.run(std::string(operation.name) + (both_ways ? "-both-ways" : ""), bytes,
                    [&] { return as_rate(traffic.bytes(), flushed(harness, window, operation.effect, traffic)); });
      }
    }
  }
}

void rate(Harness& harness) {
  Window window(harness);
  const Traffic traffic = Traffic::small_burst();
  for (const Operation& operation : operations) {
    harness.run(operation.name, 0,
                [&] { return as_rate(1e3 * traffic.burst, flushed(harness, window, operation.effect, traffic)); });
  }
}

void atomics(Harness& harness) {
  Window window(harness);
  harness.run("fetch-and-add", 0, [&] {
    return count_up(harness, window, [&](long /*expected*/, int rank) {
      const long one = 1;
      long found = -1;
      MPI_Fetch_and_op(&one, &found, MPI_LONG, rank, window.at(rank), MPI_SUM, window.handle);
      MPI_Win_flush(rank, window.handle);
      return found;
    });
  });
  harness.run("compare-and-swap", 0, [&] {
    return count_up(harness, window, [&](long expected, int rank) {
      const long next = expected + 1;
      long found = -1;
      MPI_Compare_and_swap(&next, &expected, &found, MPI_LONG, rank, window.at(rank), window.handle);
      MPI_Win_flush(rank, window.handle);
      return found;
    });
  });
  harness.run("atomic-get", 256, [&] {
    const auto read = [&](double* local, int words, std::int64_t at, int rank) {
      MPI_Get_accumulate(nullptr, 0, MPI_DOUBLE, local, words, MPI_DOUBLE, rank, window.at(rank, at), words, MPI_DOUBLE,
                         MPI_NO_OP, window.handle);
    };
    return transfer(harness, window, Effect::get, Traffic::single(256), read, flush_of(window));
  });
  harness.run("accumulate-patch", 0, [&] { return accumulate_patch(harness, window); });
}

void synchronisation(Harness& harness) {
  Window window(harness);
  const MPI_Win handle = window.handle;
  const int target = harness.part.target;
  const bool origin = harness.is_origin();
  double one = 1;
  const auto put = [&] { put_on(window)(&one, 1, 0, target); };
  const auto run = [&](const char* name, const std::function<Samples()>& time) {
    harness.run(name, 0, [&] {
      window.fill(1, 0);
      return Result{time(), window.holds(1, harness.is_target() ? 1 : 0)};
    });
  };

  run("lock-put-unlock", [&] {
    return harness.time_of(origin, [&] {
      MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, handle);
      put();
      MPI_Win_unlock(target, handle);
    });
  });
  run("post-start-put", [&] {
    MPI_Group all{};
    MPI_Group partner{};
    const int other = harness.partner();
    MPI_Comm_group(MPI_COMM_WORLD, &all);
    MPI_Group_incl(all, 1, &other, &partner);
    Samples samples = harness.time_of(harness.in_pair(), [&] {
      if (origin) {
        MPI_Win_start(partner, 0, handle);
        put();
        MPI_Win_complete(handle);
      } else {
        MPI_Win_post(partner, 0, handle);
        MPI_Win_wait(handle);
      }
    });
    MPI_Group_free(&partner);
    MPI_Group_free(&all);
    return samples;
  });
  run("put-fence", [&] {
    MPI_Win_fence(0, handle);
    Samples samples = harness.time_of(true, [&] {
      if (origin) put();
      MPI_Win_fence(0, handle);
    });
    MPI_Win_fence(MPI_MODE_NOSUCCEED, handle);
    return samples;
  });
  harness.run("rget-wait", 0, [&] {
    MPI_Request request{};
    const auto start = [&](double* local, int words, std::int64_t at, int rank) {
      MPI_Rget(local, words, MPI_DOUBLE, rank, window.at(rank, at), words, MPI_DOUBLE, handle, &request);
    };
    return transfer(harness, window, Effect::get, {}, start, [&](int) { MPI_Wait(&request, MPI_STATUS_IGNORE); });
  });
}

void setup(Harness& harness) {
  constexpr MPI_Aint bytes = 1 << 20;
  MPI_Win handle{};
  harness.run("allocate-free", 0, [&] {
    void* base = nullptr;
    const auto step = [&] {
      MPI_Win_allocate(bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &handle);
      MPI_Win_free(&handle);
    };
    return Result{harness.time_of(true, step), base != nullptr && handle == MPI_WIN_NULL};
  });
  harness.run("create-free", 0, [&] {
    std::vector<double> memory(bytes / 8);
    Window::number(memory.data(), bytes / 8, 1);
    const auto step = [&] {
      MPI_Win_create(memory.data(), bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &handle);
      MPI_Win_free(&handle);
    };
    return Result{harness.time_of(true, step), Window::numbered(memory.data(), bytes / 8, 1)};
  });
}

void busy_target(Harness& harness) {
  constexpr int words = 8192;
  constexpr double busy = 2e6;
  Window window(harness);
  const int target = harness.part.target;
  harness.run("accumulate", std::int64_t{words} * 8, [&] {
    std::vector<double> local(words);
    Window::number(local.data(), words, 1);
    window.fill(words, 0);
    const Samples samples = harness.time_of_rounds([&] {
      // The origin waits until the target has surely left the barrier.
      compute_for(harness.is_target() ? busy : busy / 20);
      if (!harness.is_origin()) return 0.0;
      const double start = now();
      MPI_Win_lock(MPI_LOCK_SHARED, target, 0, window.handle);
      add(window, local.data(), words, 0, target);
      MPI_Win_unlock(target, window.handle);
      return now() - start;
    });
    return Result{samples, window.holds(words, harness.is_target() ? Harness::rounds : 0)};
  });
}

void mixed_epoch(Harness& harness) {
  constexpr int near = 6 << 20;
  constexpr std::array<int, 2> far_sizes{1 << 17, 1 << 20};
  const Part& part = harness.part;
  const bool neighbour = harness.team.rank == part.neighbour;
  Window window(harness, "allocate", Window::first + 2 + (neighbour ? near : far_sizes.back()));
  std::vector<double> local(harness.is_origin() ? near : 0);
  Window::number(local.data(), std::ssize(local), 1);

  const auto run = [&](const char* name, int to_near, int to_far) {
    harness.run(name, std::int64_t{to_far} * 8, [&] {
      const int mine = neighbour ? to_near : harness.is_target() ? to_far : 0;
      window.fill(mine, 0);
      const Samples samples = harness.time_of_rounds([&] {
        double time = 0;
        if (harness.is_origin()) {
          idle_for(5e6);  // Each round finds the link idle.
          const double start = now();
          MPI_Win_lock_all(MPI_MODE_NOCHECK, window.handle);
          if (to_near > 0) put_on(window)(local.data(), to_near, 0, part.neighbour);
          if (to_far > 0) put_on(window)(local.data(), to_far, 0, part.target);
          MPI_Win_unlock_all(window.handle);
          time = now() - start;
        }
        wait_for_all(!harness.is_target());
        return time;
      });
      return Result{samples, window.holds(mine, 1)};
    });
  };
  run("near-only", near, 0);
  for (const int far : far_sizes) run("far-only", 0, far);
  for (const int far : far_sizes) run("near-then-far", near, far);
}

}  // namespace farside::bench::mpi
