#include "base/counters.hpp"

#include <gtest/gtest.h>

#include <algorithm>

namespace farside {
namespace {

TEST(Counters, AreSummedOverProcesses) {
  static constinit CallCounter put("Put");
  static constinit CallCounter send("Send");
  put.count_handled();
  send.count_forwarded("near");
  const std::string first = export_counts();
  send.count_forwarded("far");
  put.count_handled();
  const std::array processes{first, export_counts()};

  std::string json = report_as_json(processes);
  std::erase_if(json, [](char c) { return c == ' ' || c == '\n'; });
  EXPECT_EQ(json, R"({"forwarded":{"Send":3},"handled":{"Put":3},"ranks":2,"reasons":{"Send":{"far":1,"near":2}}})");
  EXPECT_NE(report_as_table(processes).find(" 0           3  far; near\n"), std::string::npos);
}

}  // namespace
}  // namespace farside
