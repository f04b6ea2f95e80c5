// For tests of what reads files, and of the messages with which it refuses them.
#pragma once

#include <gtest/gtest.h>
#include <sys/mman.h>

#include "base/descriptor.hpp"
#include "base/text_file.hpp"

#define EXPECT_SAYS(text, part) EXPECT_PRED_FORMAT2(::testing::IsSubstring, part, text)

namespace farside::test {

/// A file that has a path only while this object lives.
class ScratchFile {
 public:
  explicit ScratchFile(const std::string& text) { write_text_file(path(), text); }
  [[nodiscard]] std::string path() const { return "/proc/self/fd/" + std::to_string(file_.number()); }

 private:
  Descriptor file_{memfd_create("scratch", MFD_CLOEXEC)};
};

/// The message of the Error that `act` throws.
template <class Act>
std::string refusal_of(Act act) {
  try {
    act();
  } catch (const Error& error) {
    return error.what();
  }
  return "(nothing was refused)";
}

}  // namespace farside::test
