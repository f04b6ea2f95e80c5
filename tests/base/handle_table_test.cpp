#include "base/handle_table.hpp"

#include <gtest/gtest.h>

#include <map>
#include <random>
#include <thread>
#include <vector>

namespace farside {
namespace {

TEST(HandleTable, AgreesWithAMapThroughGrowthAndReuse) {
  HandleTable<int, char> table;
  std::map<int, char*> reference;
  std::vector<char> objects(100'000);
  std::mt19937 random(1);
  for (char& object : objects) {
    const auto handle = static_cast<int>(0xa0000000 + random() % 20'000);  // negative, as MPICH's can be
    char*& expected = reference[handle];
    ASSERT_EQ(table.find(handle), expected);
    if (random() % 3 == 0) {
      ASSERT_EQ(table.erase(handle), std::exchange(expected, nullptr));
    } else {
      if (expected == nullptr) expected = &object;
      ASSERT_EQ(table.insert(handle, &object), expected);
    }
  }
  std::erase_if(reference, [](const auto& entry) { return entry.second == nullptr; });
  std::size_t visited = 0;
  table.for_each([&](char*) { ++visited; });
  EXPECT_EQ(table.size(), reference.size());
  EXPECT_EQ(visited, reference.size());
  EXPECT_EQ(table.find(0), nullptr);
  table.clear();
  EXPECT_EQ(table.find(reference.begin()->first), nullptr);
}

TEST(HandleTable, ReadersAreUndisturbedByAWriter) {
  HandleTable<long, char> table;
  char lasting = 0;
  char passing = 0;
  table.insert(1, &lasting);
  std::atomic<bool> done{false};
  std::thread writer([&] {
    for (long handle = 3; handle < 50'000; ++handle) {
      table.insert(handle, &passing);
      if (handle % 2 == 0) table.erase(handle);
    }
    done = true;
  });
  bool right = true;
  while (!done) right = right && table.find(1) == &lasting && table.find(2) == nullptr;
  writer.join();
  EXPECT_TRUE(right);
  table.clear();
}

}  // namespace
}  // namespace farside
