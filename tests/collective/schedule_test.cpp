#include <gtest/gtest.h>

#include <cmath>
#include <cstring>

#include "scenario.hpp"
#include "simulator.hpp"

namespace farside::collective::testing {
namespace {

constexpr Bytes word = sizeof(Word);

/// Hosts of `per_host` consecutive ranks.
Topology in_blocks(int ranks, int per_host) {
  std::vector<int> hosts(ranks);
  for (int rank = 0; rank < ranks; ++rank) hosts[rank] = rank / per_host;
  return Topology(hosts);
}

Topology at_random(int ranks, int most_hosts, std::minstd_rand& dice) {
  std::vector<int> hosts(ranks);
  for (int& host : hosts) host = static_cast<int>(dice() % most_hosts);
  return Topology(hosts);
}

/// Simulates the scenario and compares every rank's result with the reference.
Simulation verified(const Scenario& scenario, const Topology& topology, const Thresholds& thresholds = {}) {
  std::vector<Part> parts;
  std::vector<Call> calls;
  parts.reserve(scenario.ranks);
  calls.reserve(scenario.ranks);
  for (int rank = 0; rank < scenario.ranks; ++rank) calls.push_back(parts.emplace_back(scenario, rank).call());
  Simulation simulation = simulate(calls, topology, thresholds, scenario.seed);
  for (const Part& part : parts) {
    if (simulation.fault.empty()) simulation.fault = part.fault();
  }
  EXPECT_EQ(simulation.fault, "") << scenario.describe() << ", " << topology.hosts() << " hosts";
  return simulation;
}

/// With thresholds of a few words, every algorithm and every change between two is met with little data.
Thresholds tiny_thresholds(std::minstd_rand& dice) {
  const auto up_to = [&](int most) { return static_cast<int>(dice() % most); };
  return {2 + up_to(4), 2 + up_to(3), word * up_to(6), word * up_to(24), word * (1 + up_to(12))};
}

TEST(Schedules, MatchTheReferenceForAnyPlacementAndThresholds) {
  std::minstd_rand dice(1);
  for (std::uint32_t seed = 0; seed < 20000 && !HasFailure(); ++seed) {
    const int ranks = 1 + static_cast<int>(dice() % (seed % 8 == 0 ? 40 : 9));
    const int words = static_cast<int>(dice() % (seed % 3 == 0 ? 80 : 6));
    const Topology topology = at_random(ranks, seed % 5 == 0 ? 1 : 1 + static_cast<int>(dice() % (2 * ranks)), dice);
    verified({static_cast<Kind>(seed % kinds), ranks, words, seed}, topology, tiny_thresholds(dice));
  }
}

TEST(Schedules, BarrierHoldsEveryRankUntilAllHaveCome) {
  // A rank that has heard, through others, from everybody ends with all bits set.
  std::minstd_rand dice(2);
  for (int ranks = 1; ranks <= 64; ++ranks) {
    const Topology topology = at_random(ranks, 1 + ranks % 7, dice);
    std::vector<Schedule> schedules(ranks);
    for (int rank = 0; rank < ranks; ++rank) plan({}, topology, rank, {}, schedules[rank]);
    const auto heard_by = [&](auto& self, int rank, std::size_t steps) -> std::uint64_t {
      std::uint64_t heard = std::uint64_t{1} << rank;
      for (const Step& step : std::span(schedules[rank].steps).first(steps)) {
        const Schedule& sender = schedules[step.source];
        const auto send = std::find_if(sender.sends.begin(), sender.sends.end(), [&](const Send& each) {
          return std::count(&sender.targets[each.first_target], &sender.targets[each.first_target] + each.target_count,
                            rank) > 0;
        });
        heard |= self(self, step.source, send->round.steps_before);
      }
      return heard;
    };
    for (int rank = 0; rank < ranks; ++rank) {
      EXPECT_EQ(std::popcount(heard_by(heard_by, rank, schedules[rank].steps.size())), ranks);
    }
  }
}

TEST(Schedules, FloatingPointSumsAreTheSameOnEveryRankAndInEveryRun) {
  std::minstd_rand dice(3);
  for (int trial = 0; trial < 500; ++trial) {
    const int ranks = 1 + static_cast<int>(dice() % 24);
    const Topology topology = at_random(ranks, 1 + trial % 6, dice);
    Thresholds thresholds = tiny_thresholds(dice);
    thresholds.small_vector *= 8;
    std::vector<std::vector<double>> inputs(ranks, std::vector<double>(1 + dice() % 20));
    for (auto& input : inputs) {
      for (double& value : input) value = std::ldexp(static_cast<double>(dice()) / 3 - 1e8, dice() % 30);
    }
    std::vector<double> first;
    for (unsigned order = 0; order < 2; ++order) {
      std::vector<std::vector<double>> values = inputs;
      std::vector<Call> calls;
      for (auto& mine : values) {
        const auto bytes = std::as_writable_bytes(std::span(mine));
        calls.push_back({.kind = Kind::allreduce,
                         .in_place = true,
                         .op = layout::Op::sum,
                         .element = layout::Element::float64,
                         .output = {bytes.data(), layout::byte_array(std::ssize(bytes))}});
      }
      ASSERT_EQ(simulate(calls, topology, thresholds, order).fault, "");
      if (first.empty()) first = values[0];
      for (const auto& mine : values) ASSERT_EQ(mine, first);
    }
  }
}

constexpr int many = 4096;

TEST(ManyRanks, SmallCollectivesTakeLogarithmicStepsThroughLeaders) {
  std::minstd_rand dice(4);
  for (const Topology& topology : {in_blocks(many, 64), in_blocks(many, 1), at_random(many, 100, dice)}) {
    for (const Kind kind :
         {Kind::barrier, Kind::broadcast, Kind::gather, Kind::scatter, Kind::reduce, Kind::allreduce}) {
      const Simulation simulation = verified({kind, many, 2, static_cast<std::uint32_t>(dice())}, topology);
      EXPECT_LE(simulation.depth, 12);
      EXPECT_LE(simulation.most_messages, 48U);
      EXPECT_TRUE(simulation.only_leaders_cross);
    }
    for (const Kind kind : {Kind::scan, Kind::exscan}) {
      EXPECT_LE(verified({kind, many, 2, static_cast<std::uint32_t>(dice())}, topology).depth, 13);
    }
  }
}

TEST(ManyRanks, ExchangesOfSmallBlocksTakeLogarithmicSteps) {
  for (const Kind kind : {Kind::allgather, Kind::alltoall, Kind::reduce_scatter}) {
    const Simulation simulation = verified({kind, many, 1, 5}, in_blocks(many, 60));
    EXPECT_LE(simulation.depth, 24);
    EXPECT_LE(simulation.most_messages, 96U);
  }
}

TEST(ManyRanks, IrregularCollectivesFinish) {
  for (const Kind kind : {Kind::gatherv, Kind::scatterv, Kind::neighbours}) {
    verified({kind, many, 9, 6}, in_blocks(many, 64));
  }
  // These take memory in the square of the ranks.
  for (const Kind kind : {Kind::allgatherv, Kind::alltoallv, Kind::reduce_scatterv}) {
    for (const Bytes small_block : {0, 512})
      verified({kind, 300, 3, 7}, in_blocks(300, 16), {.small_block = small_block});
  }
}

TEST(ManyRanks, LargeReductionsMoveEachByteAFewTimesInBoundedScratch) {
  constexpr int words = 2048;
  const Thresholds scaled_down{.small_vector = 64, .segment = 512};
  for (const int per_host : {1, 64}) {
    for (const Kind kind : {Kind::allreduce, Kind::reduce, Kind::broadcast}) {
      const Simulation simulation = verified({kind, many, words, 8}, in_blocks(many, per_host), scaled_down);
      constexpr Bytes vector = words * word * 101 / 100;  // shares are rounded to whole words
      EXPECT_LE(simulation.most_between_hosts, 2 * vector);
      EXPECT_LE(simulation.most_received, (per_host == 1 ? 2 : 4) * vector);
      EXPECT_LE(simulation.most_scratch, 8 * scaled_down.segment);
    }
  }
}

TEST(Schedules, LongVectorsPassEachRankOnce) {
  constexpr int words = 4096;
  for (const Kind kind : {Kind::reduce, Kind::broadcast, Kind::scan}) {
    const Simulation simulation = verified({kind, 30, words, 9}, in_blocks(30, 1), {.segment = 256});
    EXPECT_EQ(simulation.most_sent, words * word);
    EXPECT_EQ(simulation.most_received, words * word);
  }
}

}  // namespace
}  // namespace farside::collective::testing
