// For tests of the messages with which bad input is refused.
#pragma once

#include <gtest/gtest.h>

#include "base/error.hpp"

#define EXPECT_SAYS(text, part) EXPECT_PRED_FORMAT2(::testing::IsSubstring, part, text)

namespace farside::test {

inline constexpr const char* not_refused = "(nothing was refused)";

/// The message of the Error that `act` throws, or else not_refused.
template <class Act>
std::string refusal_of(Act act) {
  try {
    act();
  } catch (const Error& error) {
    return error.what();
  }
  return not_refused;
}

}  // namespace farside::test
