// Pack, unpack and copy against the naive map.
#include "layout/transfer.hpp"

#include <gtest/gtest.h>

#include "support.hpp"

namespace farside::layout::test {
namespace {

TEST(Transfer, PackGathersAnyRange) {
  for_all(1500, [](Dice& dice) {
    const SampleArray sample(dice, {.overlap = true});
    const Buffer memory(dice, sample.array());
    const Cut cut(dice, sample.array().size());
    const Guarded packed(dice, cut.size);
    pack(memory.placed(), cut.offset, packed.bytes());
    ASSERT_EQ(packed.contents(), memory.gathered(sample.map, cut.offset, cut.size));
  });
}

}  // namespace
}  // namespace farside::layout::test
