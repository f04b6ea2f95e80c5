#include "base/options.hpp"

#include <gtest/gtest.h>

#include <cstdlib>

namespace farside {
namespace {

std::optional<bool> rdma_given(const char* value) {
  setenv("FARSIDE_RDMA", value, 1);
  const Options options = Options::from_environment();
  unsetenv("FARSIDE_RDMA");
  return options.rdma;
}

TEST(Options, AnEmptyVariableCountsAsUnset) {
  EXPECT_EQ(rdma_given(""), std::nullopt);
  EXPECT_EQ(rdma_given("0"), false);
  EXPECT_EQ(rdma_given("1"), true);
}

}  // namespace
}  // namespace farside
