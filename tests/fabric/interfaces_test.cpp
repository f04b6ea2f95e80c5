#include "fabric/net/interfaces.hpp"

#include <gtest/gtest.h>

namespace farside::fabric {
namespace {

IpAddress ip(std::uint8_t a, std::uint8_t b, std::uint8_t c, std::uint8_t d) {
  return {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff, a, b, c, d};
}

const IpAddress mask = ip(255, 255, 255, 0);
const std::vector<Interface> here{
    {"public", ip(192, 0, 2, 1), mask}, {"docker0", ip(172, 17, 0, 1), mask}, {"cluster", ip(10, 0, 0, 1), mask}};

std::string towards(const std::vector<IpAddresses>& machines) {
  return interfaces_towards(machines, here,
                            [](const IpAddress& to) { return to[12] == 10 ? ip(10, 0, 0, 1) : ip(192, 0, 2, 1); });
}

TEST(Interfaces, OneMachineNeedsOnlyLoopback) {
  EXPECT_EQ(towards({}), "lo");
  EXPECT_EQ(towards({addresses_of(here)}), "lo");
}

TEST(Interfaces, ASharedSubnetCountsButABridgeThatBothHaveDoesNot) {
  EXPECT_EQ(towards({{ip(172, 17, 0, 1), ip(198, 51, 100, 2), ip(10, 0, 0, 2)}}), "cluster");
}

TEST(Interfaces, AnyOtherMachineIsReachedByItsRoute) {
  EXPECT_EQ(towards({{ip(10, 0, 7, 2)}}), "cluster");
  EXPECT_EQ(towards({{ip(10, 0, 0, 2)}, {ip(198, 51, 100, 2)}}), "cluster,public");
}

TEST(Interfaces, TheKernelIsAskedForRoutes) { EXPECT_EQ(source_towards(ip(127, 0, 0, 1)), ip(127, 0, 0, 1)); }

}  // namespace
}  // namespace farside::fabric
