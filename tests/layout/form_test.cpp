// The builders and the normal form.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "layout/description.hpp"
#include "layout/transfer.hpp"
#include "support.hpp"

namespace farside::layout::test {
namespace {

using Blocks = std::vector<Layout::Block>;

Layout vector_of(std::int64_t count, Bytes length, Bytes stride) {
  return Layout::repeated(Layout::run(length), count, stride);
}

Layout joined(const Layout& a, const Layout& b) { return Layout::sequence(std::array{a, b}); }

/// The same stream, written as a list of single bytes.
Layout spelled_out(const Map& map) {
  Blocks bytes;
  for (const Bytes at : map) bytes.push_back({at, 1});
  return Layout::indexed(Layout::run(1), 1, bytes);
}

std::int64_t runs_in(const Map& map) {
  std::int64_t runs = 0;
  for (std::size_t i = 0; i < map.size(); ++i) runs += i == 0 || map[i] != map[i - 1] + 1 ? 1 : 0;
  return runs;
}

Bytes place_of(const Layout& layout, Bytes offset) { return map_of({&layout, 1, 0}, offset, 1).at(0); }

/// Two unlike copies of the level below, again and again: 2^levels runs from a description of `levels` lines.
Layout doubling(int levels) {
  Layout layout = vector_of(100, 1, 2);
  for (int i = 0; i < levels; ++i) {
    const Bytes end = layout.end();
    layout = Layout::sequence(std::array{layout, vector_of(5 + i, 2, 3).shifted(end + 1), layout.shifted(end + 500)});
  }
  return layout;
}

TEST(Form, HasTheSizeBoundsAndRunsOfTheNaiveMap) {
  for_all(3000, [](Dice& dice) {
    const auto [layout, map] = random_sample(dice, {.overlap = true});
    ASSERT_EQ(layout.size(), std::ssize(map));
    if (map.empty()) return;
    ASSERT_EQ(layout.lowest(), *std::min_element(map.begin(), map.end()));
    ASSERT_EQ(layout.end(), *std::max_element(map.begin(), map.end()) + 1);
    ASSERT_EQ(layout.dense(), runs_in(map) == 1);
    const Cut cut(dice, layout.size());
    ASSERT_EQ(map_of({&layout, 1, 0}, cut.offset, cut.size),
              Map(map.begin() + cut.offset, map.begin() + cut.offset + cut.size));
  });
}

TEST(Form, OfFewRunsDependsOnlyOnTheRuns) {
  for_all(5000, [](Dice& dice) {
    const auto [layout, map] = random_sample(dice, {.size = dice.up_to(300), .overlap = true});
    if (runs_in(map) > 16) return;
    const Layout twin = spelled_out(map);
    ASSERT_EQ(layout, twin);
    ASSERT_EQ(layout.hash(), twin.hash());
  });
}

TEST(Form, OfANestDoesNotDependOnHowItWasWritten) {
  for_all(300, [](Dice& dice) {
    Layout nest = Layout::run(dice.up_to(6));
    for (std::int64_t level = dice.between(1, 4); level > 0; --level) {
      const Bytes stride = (nest.end() - nest.lowest() + dice.up_to(9)) * (dice.one_in(4) ? -1 : 1);
      const std::int64_t count = dice.between(2, 9);
      std::vector<Layout> parts;
      Blocks blocks;
      for (std::int64_t i = 0; i < count; ++i)
        parts.push_back(nest.shifted(i * stride)), blocks.push_back({i * stride, 1});
      const Layout listed = Layout::indexed(nest, 1, blocks);
      nest = Layout::repeated(nest, count, stride);
      ASSERT_EQ(nest, listed);
      ASSERT_EQ(nest, Layout::sequence(parts));
    }
    ASSERT_EQ(nest, spelled_out(map_of({&nest, 1, 0}, 0, nest.size())));
  });
}

TEST(Form, JoinsVectorsThatContinueEachOther) {
  EXPECT_EQ(joined(vector_of(1000, 8, 24), vector_of(3000, 8, 24).shifted(24000)), vector_of(4000, 8, 24));
  EXPECT_EQ(Layout::repeated(vector_of(1000, 8, 24), 4, 24000), vector_of(4000, 8, 24));
}

TEST(Form, TellsUnequalLayoutsApart) {
  for_all(1000, [](Dice& dice) {
    const Sample a = random_sample(dice, {.size = 12, .element = 1});
    const Sample b = random_sample(dice, {.size = 12, .element = 1});
    ASSERT_EQ(a.layout == b.layout, a.map == b.map);
    ASSERT_EQ(a.layout == a.layout.shifted(1), a.map.empty());
  });
}

TEST(Form, OfABillionBlocksIsTinyAndCanBeSought) {
  const Layout huge = Layout::repeated(vector_of(1'000'000'000, 8, 24), 1000, -(Bytes{1} << 40));
  EXPECT_EQ(huge.size(), 8'000'000'000'000);
  EXPECT_LT(describe(huge).size(), 128U);
  EXPECT_EQ(place_of(huge, huge.size() - 1), -999 * (Bytes{1} << 40) + Bytes{24} * 999'999'999 + 7);
}

TEST(Form, SharesPartsThatAreUsedTwice) {
  const Layout layout = doubling(45);
  EXPECT_GT(layout.size(), Bytes{1} << 51);
  EXPECT_EQ(place_of(layout, layout.size() - 1), layout.end() - 1);
  EXPECT_EQ(layout, doubling(45));
  const std::vector<std::byte> description = describe(layout);
  EXPECT_LT(description.size(), 64U * 1024);
  EXPECT_EQ(parse_description(description), layout);
}

TEST(Form, IsRefusedPastTheLimits) {
  EXPECT_THROW(Layout::run(-1), Error);
  EXPECT_THROW(Layout::run(max_bytes + 1), Error);
  EXPECT_THROW(vector_of(-1, 1, 1), Error);
  EXPECT_THROW(vector_of(INT64_MAX, 2, 0), Error);
  EXPECT_THROW(vector_of(3, 1, INT64_MIN), Error);
  EXPECT_THROW(vector_of(Bytes{1} << 40, 1, Bytes{1} << 40), Error);
  EXPECT_THROW(static_cast<void>(Layout::run(1).shifted(INT64_MAX)), Error);
  EXPECT_THROW(Layout::indexed(Layout::run(8), 8, Blocks{{0, 1}, {INT64_MAX, 1}}), Error);
  EXPECT_THROW(Layout::indexed(Layout::run(8), 8, Blocks{{0, INT64_MAX}}), Error);
  EXPECT_THROW(doubling(70), Error);

  Layout deep;
  const auto deepen = [&deep] {
    for (int i = 0; i < 100 * max_depth; ++i) deep = joined(deep, vector_of(3 + i % 2, 1, 2).shifted(deep.end() + i));
  };
  EXPECT_THROW(deepen(), Error);
}

TEST(Description, GivesTheSameLayoutBack) {
  for_all(1000, [](Dice& dice) {
    const Layout layout = random_sample(dice, {.overlap = true}).layout;
    const std::optional<Layout> parsed = parse_description(describe(layout));
    ASSERT_EQ(parsed, layout);
    ASSERT_EQ(parsed.value_or(Layout()).hash(), layout.hash());
  });
}

TEST(Description, IsRefusedWhenCutShortOrPadded) {
  std::vector<std::byte> description = describe(doubling(2));
  for (std::size_t size = 0; size < description.size(); ++size) {
    EXPECT_FALSE(parse_description(std::span(description).first(size)));
  }
  description.emplace_back();
  EXPECT_FALSE(parse_description(description));
}

TEST(Description, WhenDamagedIsRefusedOrStaysInsideItsBounds) {
  for_all(5000, [](Dice& dice) {
    std::vector<std::byte> description = describe(random_sample(dice, {.size = 600}).layout);
    for (std::int64_t hits = dice.up_to(3); hits > 0; --hits) {
      const std::array<std::int64_t, 4> values{dice.between(-4, 70), INT64_MIN + dice.between(0, 1), INT64_MAX,
                                               (dice.one_in(2) ? 1 : -1) * dice.up_to(max_bytes)};
      std::memcpy(&description[8 * dice.between(0, std::ssize(description) / 8 - 1)], &values[dice.between(0, 3)], 8);
    }
    const Layout layout = parse_description(description).value_or(Layout());
    const Array array{&layout, 1, 0};
    const Bytes offset = dice.one_in(2) ? 0 : dice.between(0, layout.size());
    const Bytes size = std::min<Bytes>(layout.size() - offset, 2000);
    const Map map = map_of(array, offset, size);
    for (const Bytes at : map) ASSERT_TRUE(at >= layout.lowest() && at < layout.end());
    if (size == 0 || layout.end() - layout.lowest() > 100'000) return;
    const Buffer memory(dice, array);
    const Guarded packed(dice, size);
    pack(memory.placed(), offset, packed.bytes());
    ASSERT_EQ(packed.contents(), memory.gathered(map, 0, size));
    unpack(packed.bytes(), memory.placed(), offset);
  });
}

}  // namespace
}  // namespace farside::layout::test
