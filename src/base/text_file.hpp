#pragma once

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <string>

#include "base/error.hpp"

namespace farside {

/// Replaces the file's content, or throws an Error that names it.
inline void write_text_file(const std::string& path, const std::string& text) {
  std::FILE* file = std::fopen(path.c_str(), "we");
  bool written = file != nullptr && std::fputs(text.c_str(), file) >= 0;
  if (file != nullptr) written = std::fclose(file) == 0 && written;
  if (!written) fail_with_errno(Fault::other, "cannot write " + path);
}

/// Finds out now, not at the end of a long job, that write_text_file would throw. Leaves the file as it is.
inline void require_writable(const std::string& path) {
  struct stat file {};
  const bool exists = stat(path.c_str(), &file) == 0;
  if (!exists && errno != ENOENT) fail_with_errno(Fault::argument, "cannot write " + path);
  if (exists && S_ISDIR(file.st_mode)) fail(Fault::argument, "cannot write {}: it is a folder", path);
  const std::string folder = path.substr(0, path.rfind('/') + 1) + ".";
  if (access((exists ? path : folder).c_str(), W_OK) != 0) fail_with_errno(Fault::argument, "cannot write " + path);
}

}  // namespace farside
