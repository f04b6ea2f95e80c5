#include "check/analyse/replay.hpp"

#include <gtest/gtest.h>

#include <random>

namespace farside::check {
namespace {

using model::Actor;
using model::Blocks;
using model::Event;
using model::Range;
using Kind = Event::Kind;

constexpr std::uint64_t window = 7;

/// Two ranks with a window at address 0.
class ReplayTest : public testing::Test {
 protected:
  ReplayTest() {
    for (const int rank : {0, 1}) {
      replay.apply(rank, {{.kind = Kind::site}, std::as_bytes(std::span("call\0file"))});
      feed(rank, {.kind = Kind::expose, .object = window, .scope = 1});
      feed(rank, {.kind = Kind::attach, .object = window}, {0, 1ULL << 40});
    }
  }

  bool offer(int rank, Event event, Range range = {}) {
    event.site = 1;
    return replay.apply(rank, {event, std::as_bytes(std::span(&range, range.end > 0 ? 1 : 0))});
  }
  void feed(int rank, const Event& event, Range range = {}) { ASSERT_TRUE(offer(rank, event, range)); }

  void access(int rank, Event event, const Blocks& blocks) {
    event.kind = Kind::access;
    event.site = 1;
    ASSERT_TRUE(replay.apply(rank, {event, std::as_bytes(std::span(&blocks, 1))}));
  }
  void put(const Blocks& blocks) {
    access(0, {.access = {Actor::target, true}, .peer = 1, .object = window, .scope = window}, blocks);
  }
  void flush() { feed(0, {.kind = Kind::complete, .sync = model::Sync::flush, .scope = window}); }
  void load(const Blocks& blocks) { access(1, {}, blocks); }
  void message(int from) {
    feed(from, {.kind = Kind::send, .peer = 1 - from});
    feed(1 - from, {.kind = Kind::receive, .peer = from});
  }
  /// Long enough for a sweep.
  void keep_busy() {
    for (int i = 0; i < 30'000; ++i) {
      put({100, 8});
      flush();
    }
  }

  Replay replay{2};
};

TEST_F(ReplayTest, AnEventWaitsForThoseThatItDependsOn) {
  EXPECT_FALSE(offer(1, {.kind = Kind::receive, .peer = 0}));
  EXPECT_FALSE(offer(1, {.kind = Kind::lock, .peer = 0, .ticket = 2}));
  feed(1, {.kind = Kind::arrive, .peer = 2});
  EXPECT_FALSE(offer(1, {.kind = Kind::leave}));
  feed(0, {.kind = Kind::arrive, .peer = 2, .ticket = 1});
  feed(1, {.kind = Kind::leave, .ticket = 2});
}

TEST_F(ReplayTest, FindsOverlapsToTheByte) {
  std::mt19937 random(1);
  std::vector<bool> written(1 << 20);
  std::vector<bool> read(written.size());
  const auto races = [&] {
    std::int64_t count = 0;
    for (const Finding& finding : replay.findings()) count += finding.count;
    return count;
  };
  int racing = 0;
  for (int i = 0; i < 3000; ++i) {
    const Blocks blocks{random() % 1'000'000, 1 + random() % 8, 9 + random() % 200, 1 + random() % 40};
    const bool writes = random() % 2 == 0;
    bool overlaps = false;
    for (std::uint64_t block = 0; block < blocks.count; ++block) {
      for (auto byte = blocks[block].begin; byte < blocks[block].end; ++byte) {
        overlaps = overlaps || (writes ? read : written)[byte];
        (writes ? written : read)[byte] = true;
      }
    }
    const auto before = races();
    writes ? put(blocks) : load(blocks);
    flush();
    ASSERT_EQ(races() > before, overlaps) << i;
    racing += overlaps ? 1 : 0;
  }
  EXPECT_TRUE(racing > 500 && racing < 2500) << racing;
}

TEST_F(ReplayTest, RemembersNoMoreAfterTenTimesTheWork) {
  std::uint64_t next = 0;
  const auto peak_over = [&](int rounds) {
    std::size_t peak = 0;
    for (int i = 0; i < rounds; ++i, next += 16) {
      put({next, 8});
      flush();
      message(0);
      load({next, 8});
      message(1);
      peak = std::max(peak, replay.footprint());
    }
    return peak;
  };
  const std::size_t first = peak_over(10'000);
  EXPECT_LE(peak_over(100'000), first + first / 10);
  EXPECT_TRUE(replay.findings().empty());
}

TEST_F(ReplayTest, SweepsKeepWhatIsStillNeeded) {
  put({0, 8});
  flush();
  feed(0, {.kind = Kind::send, .peer = 1});
  put({8, 8});
  keep_busy();
  feed(1, {.kind = Kind::receive, .peer = 0});
  load({0, 8});
  EXPECT_TRUE(replay.findings().empty());
  load({0, 32});
  ASSERT_EQ(replay.findings().size(), 1U);
  EXPECT_EQ(replay.findings().front().bytes, (Range{8, 16}));
}

TEST_F(ReplayTest, AThreadFirstSeenAfterASweepLearnsWhatItAcquires) {
  load({0, 8});
  feed(1, {.kind = Kind::release, .object = 99});
  keep_busy();
  feed(1, {.kind = Kind::acquire, .object = 99, .thread = 1});
  feed(1, {.kind = Kind::send, .peer = 0, .thread = 1});
  feed(0, {.kind = Kind::receive, .peer = 1});
  put({0, 8});
  EXPECT_TRUE(replay.findings().empty());
}

TEST_F(ReplayTest, ASweepKeepsWhatAThreadYetToStartMayRaceWith) {
  put({0, 8});
  flush();
  message(0);
  feed(1, {.kind = Kind::release, .flags = Event::forks, .object = 99});
  put({8, 8});
  flush();
  message(0);
  keep_busy();
  feed(1, {.kind = Kind::acquire, .object = 99, .thread = 1});
  access(1, {.thread = 1}, {0, 16});
  ASSERT_EQ(replay.findings().size(), 1U);
  EXPECT_EQ(replay.findings().front().bytes, (Range{8, 16}));
}

}  // namespace
}  // namespace farside::check
