// The executor on a real fabric, with ranks as threads.
#include <gtest/gtest.h>

#include <deque>

#include "base/error.hpp"
#include "collective/team.hpp"
#include "scenario.hpp"
#include "support/thread_job.hpp"

namespace farside::collective::testing {
namespace {

using farside::testing::Rank;
using farside::testing::run_job;

std::shared_ptr<Word[]> shared_words(std::size_t count) {
  const auto block = std::make_shared<fabric::Block>(fabric::Heap::of_process(), (count + 1) * sizeof(Word));
  return {block, reinterpret_cast<Word*>(block->data())};
}

/// The same on every rank. Sizes fall on both sides of a message, a slot, a segment and a window.
Scenario random_scenario(int ranks, std::uint32_t seed) {
  std::minstd_rand dice(seed * 7919 + ranks);
  constexpr std::array limits{3, 12, 200, 3000, 20'000, 300'000};
  const int most = std::min(limits[dice() % limits.size()], 600'000 / ranks / ranks);
  Scenario scenario(static_cast<Kind>(seed % kinds), ranks, static_cast<int>(dice() % most), dice());
  scenario.gaps = dice() % 3 == 0;
  return scenario;
}

struct Started {
  Started(Team& team, Scenario what, int rank) : scenario(std::move(what)), part(scenario, rank) {
    team.start(part.call(), run);
  }
  Scenario scenario;
  Part part;
  Run run;
};

/// The parameter is FARSIDE_SPLIT_HOSTS: one host, a host for each rank, or a mix.
class Teams : public ::testing::TestWithParam<const char*> {
  void SetUp() override { setenv("FARSIDE_SPLIT_HOSTS", GetParam(), 1); }
  void TearDown() override { unsetenv("FARSIDE_SPLIT_HOSTS"); }
};
INSTANTIATE_TEST_SUITE_P(Hosts, Teams, ::testing::Values("0", "1", "3"));

TEST_P(Teams, EveryCollectiveMatchesTheReference) {
  for (int ranks = 1; ranks <= 9; ++ranks) {
    run_job(ranks, [&](Rank& rank) {
      for (std::uint32_t seed = 0; seed < 8 * kinds; ++seed) {
        const Scenario scenario = random_scenario(ranks, seed);
        // Buffers in the shared heap are lent to their readers; a mixture must work too.
        const Part part(scenario, rank.host.rank(),
                        (seed + rank.host.rank() / 2) % 3 == 0 ? shared_words : private_words);
        rank.job.team_of(rank.world).perform(part.call());
        EXPECT_EQ(part.fault(), "");
      }
    });
  }
}

TEST_P(Teams, AgentsFinishWhatNobodyWaitsFor) {
  run_job(4, [&](Rank& rank) {
    std::deque<Started> all;
    for (std::uint32_t seed = 0; seed < 4 * kinds; ++seed) {
      Started& started = all.emplace_back(rank.job.team_of(rank.world), random_scenario(4, seed), rank.host.rank());
      // Waiting at once now and then makes the engine expect it.
      if (seed % 3 == 0) started.run.wait();
      while (seed % 3 == 1 && !started.run.test()) std::this_thread::sleep_for(std::chrono::microseconds(100));
    }
    all.back().run.wait();
    for (const Started& started : all) EXPECT_EQ(started.part.fault(), "");
  });
}

TEST_P(Teams, ThousandsMayBeOutstandingAndOutliveTheirTeam) {
  run_job(3, [&](Rank& rank) {
    std::deque<Started> all;
    {
      runtime::Communicator duplicate(rank.world.group(), rank.world.next_identity());
      if (rank.host.rank() == 0) rank.host.barrier();
      for (std::uint32_t seed = 0; seed < 5000; ++seed) {
        const Scenario scenario(static_cast<Kind>(seed % kinds), 3, static_cast<int>(seed % 41), seed);
        all.emplace_back(rank.job.team_of(duplicate), scenario, rank.host.rank());
      }
      if (rank.host.rank() != 0) rank.host.barrier();
    }
    for (auto started = all.rbegin(); started != all.rend(); ++started) {
      started->run.wait();
      EXPECT_EQ(started->part.fault(), "");
    }
  });
}

TEST_P(Teams, PersistentCollectivesStartInAnyOrder) {
  run_job(4, [&](Rank& rank) {
    std::deque<Scenario> scenarios;
    std::deque<Part> parts;
    std::deque<Persistent> all;
    for (std::uint32_t seed = 0; seed < kinds; ++seed) {
      parts.emplace_back(scenarios.emplace_back(random_scenario(4, seed)), rank.host.rank());
      all.emplace_back(rank.job.team_of(rank.world), parts.back().call());
    }
    std::vector<int> order(kinds);
    std::iota(order.begin(), order.end(), 0);
    std::minstd_rand dice(rank.host.rank() + 1);
    for (int round = 0; round < 3; ++round) {
      std::shuffle(order.begin(), order.end(), dice);
      for (const int index : order) {
        parts[index].reset();
        all[index].start();
      }
      for (const int index : order) {
        all[index].run().wait();
        EXPECT_EQ(parts[index].fault(), "");
      }
    }
  });
}

TEST_P(Teams, ARootCannotRunAheadWithoutBound) {
  run_job(2, [&](Rank& rank) {
    constexpr int count = 256;
    std::vector<std::byte> data(40'000);
    const layout::Destination placed{data.data(), layout::byte_array(std::ssize(data))};
    std::deque<collective::Run> runs;
    if (rank.host.rank() == 1) rank.host.barrier();
    for (int i = 0; i < count; ++i) {
      rank.job.team_of(rank.world)
          .start({.kind = Kind::broadcast, .input = placed, .output = placed}, runs.emplace_back());
    }
    if (rank.host.rank() == 0) {
      for (int i = 0; i < 1000; ++i) rank.job.fabric().poll();
      EXPECT_FALSE(runs[count / 2].test());
      rank.host.barrier();
    }
    runs.back().wait();
  });
}

TEST_P(Teams, AnOverlongBlockIsCutAndReported) {
  run_job(2, [&](Rank& rank) {
    Team& team = rank.job.team_of(rank.world);
    for (const std::size_t room : {8, 50'000}) {
      std::vector<std::byte> data(2 * room, static_cast<std::byte>(rank.host.rank()));
      const auto broadcast = [&](std::size_t size) {
        const layout::Destination placed{data.data(), layout::byte_array(static_cast<Bytes>(size))};
        team.perform({.kind = Kind::broadcast, .input = placed, .output = placed});
      };
      if (rank.host.rank() == 0) {
        broadcast(data.size());
      } else {
        EXPECT_THROW(broadcast(room), Error);
        EXPECT_EQ(std::count(data.begin(), data.end(), std::byte{1}), static_cast<std::ptrdiff_t>(room));
      }
      EXPECT_EQ(team.gather_from(2, rank.host.rank()), (std::vector{0, 1}));
    }
  });
}

}  // namespace
}  // namespace farside::collective::testing
