// Pack, unpack and copy against the naive map.
#include "layout/transfer.hpp"

#include <gtest/gtest.h>

#include <atomic>
#include <thread>

#include "layout/description.hpp"
#include "layout/reduce.hpp"
#include "layout/simd.hpp"
#include "support.hpp"

namespace farside::layout::test {
namespace {

void check_pack(Dice& dice, const SampleArray& sample) {
  const Buffer memory(dice, sample.array());
  const Cut cut(dice, sample.array().size());
  const Guarded packed(dice, cut.size);
  pack(memory.placed(), cut.offset, packed.bytes());
  ASSERT_EQ(packed.contents(), memory.gathered(sample.map, cut.offset, cut.size));
}

void check_unpack(Dice& dice, const SampleArray& sample) {
  const Buffer memory(dice, sample.array());
  const Cut cut(dice, sample.array().size());
  const Guarded packed(dice, cut.size);
  const std::vector<std::byte> expected = memory.scattered(sample.map, cut.offset, packed.bytes());
  unpack(packed.bytes(), memory.placed(), cut.offset);
  ASSERT_EQ(memory.contents(), expected);
}

void check_copy(Dice& dice, const SampleArray& from, const SampleArray& to) {
  const Buffer source(dice, from.array());
  const Buffer target(dice, to.array());
  const Cut cut(dice, std::min(from.array().size(), to.array().size()));
  const auto expected = target.scattered(to.map, cut.offset, source.gathered(from.map, cut.offset, cut.size));
  copy(source.placed(), target.placed(), cut.offset, cut.size);
  ASSERT_EQ(target.contents(), expected);
}

Sample row_of(Bytes length, std::int64_t count, Bytes stride) {
  const SampleArray run({Layout::run(1), {0}}, length, 1);
  return {Layout::repeated(Layout::run(length), count, stride),
          SampleArray({Layout::run(length), run.map}, count, stride).map};
}

/// Rows of runs with random gaps, lying row by row or column by column.
SampleArray random_grid(Dice& dice, Bytes length, std::int64_t columns, std::int64_t rows) {
  const auto gap = [&] { return dice.one_in(2) ? 0 : dice.one_in(2) ? length * dice.up_to(4) : dice.up_to(70); };
  const Bytes near = length + gap();
  if (dice.one_in(2)) return {row_of(length, columns, near), rows, columns * near + gap()};
  return {row_of(length, columns, rows * near + gap()), rows, near};
}

TEST(Transfer, PackGathersAnyRange) {
  on_every_target(2000, [](Dice& dice) { check_pack(dice, SampleArray(dice, {.overlap = true})); });
}

TEST(Transfer, UnpackScattersAnyRangeAndNothingElse) {
  on_every_target(2000, [](Dice& dice) { check_unpack(dice, SampleArray(dice, {})); });
}

TEST(Transfer, CopiesBetweenUnlikeLayouts) {
  on_every_target(500, [](Dice& dice) {
    const SampleArray from(dice, {.size = 30000, .overlap = true});
    check_copy(dice, from, SampleArray(dice, {.size = 30000}));
  });
}

TEST(Transfer, CopiesBetweenLikeLayouts) {
  on_every_target(1500, [](Dice& dice) {
    const SampleArray from(dice, {});
    const Bytes shift = dice.between(-100, 100);
    Sample twin{parse_description(describe(from.item)).value_or(Layout()).shifted(shift),
                Map(from.map.begin(), from.map.begin() + from.item.size())};
    for (Bytes& at : twin.map) at += shift;
    check_copy(dice, from, SampleArray(twin, dice.between(1, from.count), from.stride * dice.between(1, 2)));
  });
}

TEST(Transfer, MovesGridsOfEveryLengthAndOrientation) {
  on_every_target(1500, [](Dice& dice) {
    const Bytes length = dice.one_in(2) ? Bytes{1} << dice.between(0, 4) : dice.up_to(dice.one_in(9) ? 3000 : 140);
    const std::int64_t columns = dice.up_to(2 + 1000 / length);
    const std::int64_t rows = dice.between(1, std::min<Bytes>(70, 1 + 10000 / (columns * length)));
    const SampleArray grid = random_grid(dice, length, columns, rows);
    check_pack(dice, grid);
    check_unpack(dice, grid);
    check_copy(dice, grid, grid);
    check_copy(dice, grid, random_grid(dice, length, columns, rows));
  });
}

/// A kernel that rewrote a gap with the value that it had read would now and then undo the other thread's store.
TEST(Transfer, LosesNoStoreOfAThreadThatOwnsTheGaps) {
  on_every_target(40, [](Dice& dice) {
    const SampleArray sample(dice, {.size = 500});
    const Array array = sample.array();
    const Buffer target(dice, array);
    const Buffer source(dice, array);
    const std::vector<std::byte> packed = dice.noise(array.size());
    std::vector<bool> owned(target.bytes().size());
    for (const Bytes at : sample.map) owned[at - array.lowest()] = true;
    std::vector<volatile std::byte*> gaps;
    for (std::size_t at = 0; at < owned.size(); ++at) {
      if (!owned[at]) gaps.push_back(&target.bytes()[at]);
    }

    std::atomic<bool> started = false;
    std::atomic<bool> finished = false;
    int lost = 0;
    std::thread owner([&] {
      while (!started) std::this_thread::yield();
      for (int round = 0; round < 200; ++round) {
        for (volatile std::byte* gap : gaps) {
          lost += round > 0 && *gap != static_cast<std::byte>(round - 1) ? 1 : 0;
          *gap = static_cast<std::byte>(round);
        }
      }
      finished = true;
    });
    for (started = true; !finished; std::this_thread::yield()) {
      for (int i = 0; i < 20; ++i) {
        unpack(packed, target.placed(), 0);
        copy(source.placed(), target.placed(), 0, array.size());
        reduce(Op::sum, Element::uint8, packed, target.placed(), 0);
      }
    }
    owner.join();
    ASSERT_EQ(lost, 0);
  });
}

TEST(Transfer, ListsRunsUntilTheRoomIsFull) {
  const Layout pair = Layout::repeated(Layout::run(4), 2, 8);
  std::array<layout::Run, 3> room{};
  const std::span runs = list_runs({&pair, 1'000'000'000'000, 12}, 2, 1'000'000'000'000, room);
  ASSERT_EQ(runs.size(), 3U);
  EXPECT_EQ(std::pair(runs[0].offset, runs[0].length), std::pair(Bytes{2}, Bytes{2}));
  EXPECT_EQ(std::pair(runs[2].offset, runs[2].length), std::pair(Bytes{20}, Bytes{8}));
}

TEST(Simd, RefusesAnUnknownTarget) {
  const std::string_view before = simd_target();
  EXPECT_FALSE(choose_simd_target("MMX"));
  EXPECT_EQ(simd_target(), before);
  EXPECT_EQ(simd_targets().back(), "scalar");
}

}  // namespace
}  // namespace farside::layout::test
