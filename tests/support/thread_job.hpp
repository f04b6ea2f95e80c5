// A job whose ranks are threads of the test, so that the core runs without MPI, and under sanitizers.
#pragma once

#include <algorithm>
#include <barrier>
#include <functional>
#include <numeric>
#include <thread>
#include <vector>

#include "runtime/job.hpp"

namespace farside::testing {

class ThreadHost final : public Host {
 public:
  struct World {
    explicit World(int ranks) : barrier(ranks), offers(static_cast<std::size_t>(ranks)) {}
    std::barrier<> barrier;
    std::vector<std::span<const std::byte>> offers;
  };

  ThreadHost(World& world, int rank) : world_(world), rank_(rank) {}

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int size() const override { return static_cast<int>(world_.offers.size()); }
  [[nodiscard]] int first_rank_on_machine() const override { return 0; }
  [[nodiscard]] bool threaded() const override { return true; }
  void drive() override {}

  void allgather(std::span<const std::byte> mine, std::span<std::byte> all) override {
    world_.offers[rank_] = mine;
    barrier();
    auto next = all.begin();
    for (const std::span<const std::byte> offer : world_.offers) next = std::copy(offer.begin(), offer.end(), next);
    barrier();
  }

  /// Blocks without polling, as a rank that computes does.
  void barrier() { world_.barrier.arrive_and_wait(); }

 private:
  World& world_;
  int rank_;
};

struct Rank {
  ThreadHost& host;
  runtime::Job& job;
  runtime::Communicator& world;
};

/// Runs `program` on each of `ranks` threads, between the job's start and its end.
inline void run_job(int ranks, const std::function<void(Rank&)>& program) {
  setenv("FARSIDE_NETWORK", UCX_PLUG_IN, 0);
  ThreadHost::World world(ranks);
  std::vector<std::jthread> threads;
  threads.reserve(static_cast<std::size_t>(ranks));
  for (int rank = 0; rank < ranks; ++rank) {
    threads.emplace_back([&, rank] {
      ThreadHost host(world, rank);
      runtime::Job job(host);
      std::vector<int> everyone(static_cast<std::size_t>(ranks));
      std::iota(everyone.begin(), everyone.end(), 0);
      runtime::Communicator communicator(job.make_group(everyone), 1);
      Rank self{host, job, communicator};
      program(self);
      job.finish();
      job.fabric().take_leave();
    });
  }
}

}  // namespace farside::testing
