#include "bench/cores.hpp"

#include <gtest/gtest.h>

#include "support/scratch_file.hpp"

namespace farside::bench {
namespace {

TEST(Cores, HardwareThreadsOfOneCoreCountOnce) {
  const test::ScratchFolder machine;
  for (int cpu = 0; cpu < 4; ++cpu) {
    const std::string folder = compose("{}/cpu{}/topology", {machine.path(), cpu});
    std::filesystem::create_directories(folder);
    write_text_file(folder + "/thread_siblings_list", cpu % 2 == 0 ? "0,2\n" : "1,3\n");
  }
  EXPECT_EQ(count_cores({0, 2}, machine.path()), 1);
  EXPECT_EQ(count_cores({0, 1}, machine.path()), 2);
  EXPECT_EQ(count_cores({0, 1, 2, 3}, machine.path()), 2);
  EXPECT_EQ(count_cores({4, 5}, machine.path()), 2) << "those that the kernel does not describe stand alone";
}

}  // namespace
}  // namespace farside::bench
