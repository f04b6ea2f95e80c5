#include <gtest/gtest.h>

#include <random>

#include "layout/description.hpp"
#include "layout/recorder.hpp"
#include "simulate/card.hpp"
#include "simulate/experiment.hpp"
#include "simulate/study.hpp"
#include "support/refusal.hpp"
#include "support/scratch_file.hpp"

namespace farside::simulate {
namespace {

using layout::Layout;
using report::Status;
using test::refusal_of;
using test::ScratchFile;

constexpr Bytes packets = 256;
constexpr Bytes size = packets * 2048;
// With the default parameters: 2,048 bytes at 200 Gbit/s.
constexpr double packet_time = 81.92;

Layout vector_of(Bytes block, Bytes bytes = size) {
  return Layout::repeated(Layout::run(block), bytes / block, 2 * block);
}

TEST(ClosedForm, AContiguousMessageIsBoundByTheLink) {
  const Experiment experiment(Layout::run(size), {});
  const double last_write = (2048 + 8 * 24) * 8 / 504.0 + 500;
  const Outcome plain = experiment.run(Strategy::host);
  EXPECT_NEAR(plain.nanoseconds, packets * packet_time + last_write, 1e-6);
  EXPECT_EQ(plain.host_traffic, size);
  EXPECT_NEAR(experiment.run(Strategy::stateless).nanoseconds, plain.nanoseconds + (40 + 12) / 0.8, 1e-6);
}

TEST(ClosedForm, SmallBlocksAreBoundByTheHandlers) {
  const Parameters parameters{.cores = 4};
  const double handler = (40 + 20 + 256 * 12) / 0.8;
  const double bus = 256 * (8 + 24) * 8 / 504.0;
  // The four cores start a packet apart and are never idle again. Their last packets then queue for the bus.
  const double expected = packet_time + packets * handler / 4 + 4 * bus + 500;
  EXPECT_NEAR(Experiment(vector_of(8), parameters).run(Strategy::specialised).nanoseconds, expected, 1e-6);
}

TEST(ClosedForm, ASlowBusIsTheBound) {
  const Parameters parameters{.pcie_rate = 50};
  EXPECT_NEAR(Experiment(Layout::run(size), parameters).run(Strategy::host).nanoseconds,
              packet_time + packets * (2048 + 8 * 24) * 8 / 50.0 + 500, 1e-6);
}

TEST(ClosedForm, WithRoomForOnePacketNothingOverlaps) {
  const Parameters parameters{.card_memory = 2048};
  EXPECT_NEAR(Experiment(Layout::run(size), parameters).run(Strategy::host).nanoseconds,
              packets * (packet_time + (2048 + 8 * 24) * 8 / 504.0) + 500, 1e-6);
}

TEST(ClosedForm, TheHostMovesAVectorOfWholeLinesFourTimes) {
  const Experiment experiment(vector_of(128), {});
  const Outcome host = experiment.run(Strategy::host);
  EXPECT_EQ(host.host_traffic, 4 * size);
  EXPECT_EQ(experiment.run(Strategy::stateless).host_traffic, size);
  EXPECT_NEAR(host.nanoseconds, Experiment(Layout::run(size), {}).run(Strategy::host).nanoseconds + 3 * size / 20.0,
              1e-6);
}

/// Any nesting of all four kinds of form, with negative strides, that names no byte twice.
Layout random_layout(std::mt19937& dice, int depth) {
  const auto up_to = [&](Bytes most) { return 1 + static_cast<Bytes>(dice()) % most; };
  if (depth == 0) return Layout::run(up_to(20)).shifted(up_to(9) - 5);
  const Layout item = random_layout(dice, depth - 1);
  const Bytes stride = item.end() - item.lowest() + up_to(3) - 1;
  const Bytes kind = up_to(4);
  if (kind == 1) return Layout::repeated(item, 1 + up_to(9), up_to(2) == 1 ? stride : -stride);
  if (kind == 2) {
    const Layout other = random_layout(dice, depth - 1);
    return Layout::sequence(std::array{item, other.shifted(item.lowest() - other.end() - up_to(9))});
  }
  std::vector<Layout::Block> blocks(2 + up_to(6));
  Bytes next = 0;
  for (Layout::Block& block : blocks) {
    block = {next, kind == 3 ? 1 : up_to(3)};
    next += block.count * stride + up_to(9);
  }
  return Layout::indexed(item, stride, blocks);
}

TEST(Strategies, AllPlaceRandomLayoutsRightInAnyOrderOfArrival) {
  std::mt19937 dice(1);
  for (int round = 0; round < 200; ++round) {
    const Parameters parameters{
        .packet = 64 + round % 7, .reorder = 1 + round % 23, .cores = 1 + round % 5, .checkpoint_interval = round % 4};
    const Experiment experiment(random_layout(dice, 1 + round % 4), parameters);
    for (const Strategy strategy : strategies) {
      ASSERT_EQ(experiment.run(strategy).status, Status::right) << name_of(strategy) << " in round " << round;
    }
  }
}

TEST(Strategies, TheCheckSeesAMisplacedByte) {
  const Layout layout = vector_of(8, 4096);
  const Layout moved = layout.shifted(1);
  const std::vector<std::byte> stream(4096, std::byte{1});
  std::array<Memory, 3> memory;
  receive({}, *make_handler(Strategy::stateless, layout, {}, 1), stream, memory[0]);
  receive({}, *make_handler(Strategy::specialised, layout, {}, 1), stream, memory[1]);
  receive({}, *make_handler(Strategy::stateless, moved, {}, 1), stream, memory[2]);
  EXPECT_TRUE(memory[0] == memory[1]);
  EXPECT_FALSE(memory[0] == memory[2]);
}

TEST(Strategies, OnlyCheckpointsGrowWithTheMessage) {
  const Parameters parameters{.checkpoint_interval = 1};
  const Experiment small(vector_of(64), parameters);
  const Experiment large(vector_of(64, 4 * size), parameters);
  EXPECT_EQ(large.run(Strategy::stateless).card_memory, std::ssize(layout::describe(vector_of(64))));
  EXPECT_GT(large.run(Strategy::progressing).card_memory, 3 * small.run(Strategy::progressing).card_memory);
}

TEST(Strategies, LatePacketsCostCursorsButNotStatelessHandlers) {
  const Experiment ordered(vector_of(16), {.checkpoint_interval = 8});
  const Experiment shuffled(vector_of(16), {.reorder = 64, .checkpoint_interval = 8});
  const auto slowdown = [&](Strategy strategy) {
    return shuffled.run(strategy).nanoseconds / ordered.run(strategy).nanoseconds;
  };
  EXPECT_GT(slowdown(Strategy::hpu_local), 2);
  EXPECT_GT(slowdown(Strategy::progressing), 1.3);
  EXPECT_NEAR(slowdown(Strategy::stateless), 1, 0.01);
}

TEST(Strategies, ATableThatDoesNotFitIsReportedSo) {
  std::vector<Layout::Block> blocks;
  for (Bytes i = 0; i < 100; ++i) blocks.push_back({1000 * i + i * i, 1});
  const Experiment experiment(Layout::indexed(vector_of(8, 128), 0, blocks), {.card_memory = 16384});
  EXPECT_EQ(experiment.run(Strategy::specialised).status, Status::no_room);
  EXPECT_EQ(experiment.run(Strategy::progressing).status, Status::right);
}

TEST(Study, CoversEveryBuiltInLayoutAndNotesThoseItCannotTake) {
  std::vector<Workload> workloads = built_in_workloads(smallest_message);
  const std::size_t sound = workloads.size();
  workloads.push_back({"twice", 0, Layout::repeated(Layout::run(8), 4, 4)});
  workloads.push_back({"huge", 0, vector_of(8, Bytes{1} << 40)});
  const report::Results results = study(workloads, {});
  EXPECT_TRUE(results.simulated);
  EXPECT_EQ(results.measurements.size(), sound * strategies.size() * results.groups.size());
  for (const report::Measurement& measurement : results.measurements)
    EXPECT_EQ(measurement.figure.status, Status::right);
  ASSERT_EQ(results.notes.size(), 2U);
  EXPECT_SAYS(results.notes[0], "names a byte twice");
  EXPECT_SAYS(results.notes[1], "1099511627776 bytes");
}

TEST(Parameters, ABadValueIsNamed) {
  Parameters parameters;
  for (const Parameter& parameter : all_parameters()) {
    for (const char* text : {"-1", "1e99", "nan", "", "2,5", "4X"}) {
      EXPECT_SAYS(refusal_of([&] { parameter.set(parameters, text); }), parameter.option);
    }
  }
  all_parameters().front().set(parameters, "1.5MiB");
  EXPECT_EQ(parameters.message, 3 << 19);
}

TEST(SavedLayouts, RecordsOfSeveralRanksAreMergedAndRanked) {
  const Layout column = vector_of(8, 64).shifted(800);
  const Layout cell = Layout::run(4);
  std::array<layout::Recorder, 2> ranks;
  for (layout::Recorder& rank : ranks) rank.record({&column, 1, 0});
  ranks[0].record({&cell, 100, 4});
  ranks[1].record({&cell, 100, 12});
  const ScratchFile file(layout::Recorder::file_of(std::array{ranks[0].exported(), ranks[1].exported()}));
  const std::vector<Workload> workloads = saved_workloads(file.path());
  ASSERT_EQ(workloads.size(), 2U);
  EXPECT_TRUE(workloads[0].layout == Layout::repeated(cell, 100, 12));
  EXPECT_TRUE(workloads[1].layout == vector_of(8, 64));
  EXPECT_SAYS(workloads[1].name, "64 B, 2 uses");
}

TEST(SavedLayouts, ARecorderIsBounded) {
  layout::Recorder recorder;
  for (std::size_t i = 0; i < layout::Recorder::most_layouts + 3; ++i)
    recorder.record({&Layout::one_byte, Bytes(2 + i), 2});
  EXPECT_SAYS(recorder.exported(), R"("uses_left_out":3)");
}

TEST(SavedLayouts, VersionOneStaysReadable) {
  std::vector<Bytes> sizes;
  for (const Workload& workload : saved_workloads(SAMPLES "/layouts-v1.json")) sizes.push_back(workload.layout.size());
  EXPECT_EQ(sizes, (std::vector<Bytes>{8000, 290, 264, 24}));
}

TEST(SavedLayouts, DamageIsNamed) {
  const auto refusal = [](const std::string& layouts) {
    const ScratchFile file(R"({"format": "farside-layouts", "version": 1, "layouts": [)" + layouts + "]}");
    return refusal_of([&] { saved_workloads(file.path()); });
  };
  EXPECT_SAYS(refusal(""), "holds no layout");
  EXPECT_SAYS(refusal(R"({"bytes": 8, "uses": 1, "description": [1, 9]})"), R"(layouts[0]: "description")");
  EXPECT_SAYS(refusal(R"({"bytes": 8, "uses": 1, "description": [0, 8.5, 0]})"), "description[1]: 8.5");
  EXPECT_SAYS(refusal(R"({"bytes": 8, "description": [0, 8, 0]})"), "'uses' not found");
}

}  // namespace
}  // namespace farside::simulate
