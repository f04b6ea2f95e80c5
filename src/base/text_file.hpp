#pragma once

#include <cstdio>
#include <string>

#include "base/error.hpp"

namespace farside {

/// Replaces the file's content, or throws an Error that names it.
inline void write_text_file(const std::string& path, const std::string& text) {
  std::FILE* file = std::fopen(path.c_str(), "we");
  bool written = file != nullptr && std::fputs(text.c_str(), file) >= 0;
  if (file != nullptr) written = std::fclose(file) == 0 && written;
  if (!written) fail_with_errno(Fault::other, "cannot write the report to " + path);
}

}  // namespace farside
