#include <gtest/gtest.h>

#include <memory>
#include <random>
#include <set>

#include "check/record/watch.hpp"

namespace farside::check {
namespace {

TEST(RunLog, RecordsExactlyTheBytesThatEachSiteTouched) {
  using Bytes = std::set<std::pair<std::uintptr_t, std::uint64_t>>;
  std::mt19937 random(1);
  const auto log = std::make_unique<RunLog>();
  Watch watch;
  watch.add_buffer({1, 1 << 20});
  for (int round = 0; round < 300; ++round) {
    Bytes expected;
    for (int run = 0; run < 12; ++run) {
      // Sites 4 KiB apart share a cursor.
      const std::uintptr_t site = 64 + random() % 2 * 8 + random() % 2 * 4096;
      const std::size_t size = site % 16 == 0 ? 4 : 8;
      const std::uintptr_t stride = (random() % 9 - 4) * 4;
      std::uintptr_t address = 1000 + random() % 40 * 4;
      for (auto left = 1 + random() % 5; left > 0; --left, address += stride) {
        Cursor& cursor = log->cursors()[cursor_index(site)];
        if (cursor.site == site && cursor.next == address) {
          cursor.next += cursor.stride;
        } else {
          log->begin_run(address, size, Touch::load, site);
        }
        for (std::size_t i = 0; i < size; ++i) expected.emplace(site, address + i);
      }
    }
    auto& runs = log->close();
    watch.select(runs, 0);
    Bytes recorded;
    for (const auto& [site, touch, blocks] : runs) {
      for (std::uint64_t i = 0; i < blocks.count; ++i) {
        for (auto byte = blocks[i].begin; byte < blocks[i].end; ++byte) recorded.emplace(site, byte);
      }
    }
    runs.clear();
    ASSERT_EQ(recorded, expected) << "round " << round;
  }
}

}  // namespace
}  // namespace farside::check
