// For tests of what reads files.
#pragma once

#include <sys/mman.h>

#include <cstdlib>
#include <filesystem>

#include "base/descriptor.hpp"
#include "base/text_file.hpp"

namespace farside::test {

/// A file that has a path only while this object lives.
class ScratchFile {
 public:
  explicit ScratchFile(const std::string& text) { write_text_file(path(), text); }
  [[nodiscard]] std::string path() const { return "/proc/self/fd/" + std::to_string(file_.number()); }

 private:
  Descriptor file_{memfd_create("scratch", MFD_CLOEXEC)};
};

/// A folder that is removed with this object.
class ScratchFolder {
 public:
  ScratchFolder() {
    if (mkdtemp(path_.data()) == nullptr) fail_with_errno(Fault::other, "cannot make " + path_);
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }
  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string path_ = std::filesystem::temp_directory_path() / "farside-XXXXXX";
};

}  // namespace farside::test
