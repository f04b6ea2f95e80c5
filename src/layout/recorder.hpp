#pragma once

#include <mutex>
#include <string>
#include <unordered_map>

#include "layout/layout.hpp"

namespace farside::layout {

/// Counts the uses of each scattered layout, for `--save-layouts`. Safe from any thread.
class Recorder {
 public:
  /// Of the saved file, which holds descriptions: a change to their wire format needs a new version.
  static constexpr const char* format = "farside-layouts";
  static constexpr int version = 1;

  /// Once a process has this many layouts, or this many bytes of descriptions, it records no new ones.
  static constexpr std::size_t most_layouts = 4096;
  static constexpr std::size_t most_bytes = std::size_t{16} << 20;

  void record(const Array& array);

  /// This process's records, for `file_of`.
  [[nodiscard]] std::string exported() const;
  /// The records of several processes as one JSON document.
  static std::string file_of(std::span<const std::string> exported);

 private:
  struct Hash {
    std::size_t operator()(const Layout& layout) const noexcept { return layout.hash(); }
  };

  mutable std::mutex mutex_;
  std::unordered_map<Layout, std::int64_t, Hash> uses_;
  std::size_t bytes_ = 0;
  std::int64_t uses_left_out_ = 0;
};

}  // namespace farside::layout
