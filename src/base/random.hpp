#pragma once

#include <sys/random.h>

#include <cstdint>

#include "base/error.hpp"

namespace farside {

/// From the kernel, and so fit for a key. Throws an Error where it gives none; once it has given one, it always does.
inline std::uint64_t random_word() {
  std::uint64_t word = 0;
  if (getrandom(&word, sizeof word, 0) < 0) fail_with_errno(Fault::other, "cannot draw a random number");
  return word;
}

}  // namespace farside
