#include "fabric/heap.hpp"

#include <gtest/gtest.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <algorithm>
#include <map>
#include <random>
#include <span>

#include "base/error.hpp"

namespace {
int pretended_page_size = 0;
}

// A sanitizer calls this too, before it is ready for instrumented code.
extern "C" [[gnu::no_sanitize("address", "thread")]] int getpagesize() noexcept {
  return pretended_page_size != 0 ? pretended_page_size : static_cast<int>(getauxval(AT_PAGESZ));
}

namespace farside::fabric {
namespace {

constexpr std::size_t mebibyte = std::size_t{1} << 20;

std::size_t resident_bytes(const Heap& heap) {
  struct stat file {};
  fstat(heap.descriptor(), &file);
  return static_cast<std::size_t>(file.st_blocks) * 512;
}

TEST(FreeList, MergesNeighboursButNotSegments) {
  FreeList list;
  list.add({1024, 512});
  list.add({2048, 512});
  list.add({1536, 512});
  EXPECT_FALSE(list.take(1025, {1}));
  EXPECT_EQ(list.take(1024, {1}), 1024U);
  EXPECT_EQ(list.total(), 512U);
}

TEST(Heap, RandomAllocationsAreAlignedAndNeverOverlap) {
  Heap& heap = Heap::of_process();
  std::mt19937 random(1);
  std::map<std::byte*, std::size_t> live;
  for (int step = 0; step < 20'000; ++step) {
    if (live.size() > 200 || (!live.empty() && random() % 3 == 0)) {
      const auto victim = std::next(live.begin(), static_cast<long>(random() % live.size()));
      ASSERT_TRUE(heap.release(victim->first));
      live.erase(victim);
      continue;
    }
    const std::size_t size = random() % (std::size_t{2} << (random() % 25));
    std::byte* block = heap.allocate(size);
    ASSERT_EQ(reinterpret_cast<std::uintptr_t>(block) % 64, 0U);
    ASSERT_TRUE(heap.view().offset_of(block, size));
    const auto [place, is_new] = live.emplace(block, size);
    ASSERT_TRUE(is_new);
    ASSERT_TRUE(std::next(place) == live.end() || block + size <= std::next(place)->first);
    ASSERT_TRUE(place == live.begin() || std::prev(place)->first + std::prev(place)->second <= block);
  }
  for (const auto& [block, size] : live) ASSERT_TRUE(heap.release(block));
}

TEST(Heap, RefusesWhatItDidNotAllocate) {
  Heap& heap = Heap::of_process();
  const Block block(heap, 256);
  EXPECT_FALSE(heap.release(&heap));
  EXPECT_FALSE(heap.release(block.data() + 64));
  const std::byte* freed = Block(heap, 256).data();
  EXPECT_FALSE(heap.release(freed));
  EXPECT_THROW(heap.allocate(std::size_t{1} << 60), Error);
  EXPECT_THROW(heap.allocate(~std::size_t{0}), Error);
}

TEST(Heap, ReturnsFreedMemoryPastItsLimit) {
  Heap& heap = Heap::of_process();
  {
    const Block block(heap, 2 * Heap::most_kept);
    for (std::size_t at = 0; at < 2 * Heap::most_kept; at += 4096) block.data()[at] = std::byte{1};
    EXPECT_GE(resident_bytes(heap), 2 * Heap::most_kept);
  }
  EXPECT_LE(resident_bytes(heap), Heap::most_kept + 2 * mebibyte);
}

TEST(Heap, ReturnsPagesThatTwoBlocksShare) {
  Heap& heap = Heap::of_process();
  constexpr std::size_t size = 16 << 10;
  std::vector<Block> blocks;
  while (blocks.size() < 2 * Heap::most_kept / size)
    std::fill_n(blocks.emplace_back(heap, size).data(), size, std::byte{1});
  for (Block& block : blocks) block = {};
  EXPECT_LE(resident_bytes(heap), Heap::most_kept + 2 * mebibyte);
}

// A kernel with such pages would zero all of the last one, and with it the start of the next block.
TEST(Heap, ReturnsOnlyWholePagesOfTheKernelsSize) {
  constexpr std::size_t page = std::size_t{64} << 10;
  Heap& heap = Heap::of_process();
  const std::size_t size = 100 * mebibyte + page / 4;
  std::byte* block = heap.allocate(size);
  ASSERT_GT((heap.view().offset_of(block).value_or(0) + size) % page, 0U);
  std::vector<Block> others;
  while (others.empty() || others.back().data() != block + size) {
    ASSERT_LT(others.size(), 1000U);
    others.emplace_back(heap, 4 * mebibyte);
  }
  const std::span around(block + size - page, 2 * page);
  std::fill(around.begin(), around.end(), std::byte{1});
  pretended_page_size = page;
  heap.release(block);
  pretended_page_size = 0;
  EXPECT_EQ(around.front(), std::byte{0});
  EXPECT_EQ(std::count(around.begin() + page, around.end(), std::byte{1}), page);
}

TEST(Heap, AForkedChildKeepsItsWritesAndFreesToItself) {
  const std::size_t size = 2 * Heap::most_kept;
  const Block block(Heap::of_process(), size);
  std::byte& last = block.data()[size - 1];
  last = std::byte{7};
  const pid_t child = fork();
  if (child == 0) {
    const bool inherited = last == std::byte{7};
    last = std::byte{8};
    Heap::of_process().release(block.data());
    _exit(inherited ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_EQ(last, std::byte{7});
}

}  // namespace
}  // namespace farside::fabric
