// What the kernel tells of this process, through /proc.
#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "fabric/promotion/table.hpp"

namespace farside::fabric {

/// One line of the process's map.
struct Area {
  Addresses addresses;
  int protection;
  bool shared;
  std::uint64_t file_offset;
  dev_t device;
  ino_t inode;
  std::string name;
};

std::vector<Area> list_areas();

/// Whether the area is private anonymous memory that can be read and written, and is not the caller's stack.
bool is_plain_memory(const Area& area) noexcept;

/// The process's threads at one moment.
class Threads {
 public:
  static Threads list();

  [[nodiscard]] std::size_t count() const noexcept { return ids_.size(); }
  /// Whether a thread other than the agent is alive now that is not among them.
  [[nodiscard]] bool has_newcomers() const;

 private:
  std::vector<pid_t> ids_;  // sorted
};

/// Whether a device or the kernel may hold on to some of the process's pages, and so would not follow a remapping.
bool may_have_pinned_pages(const std::vector<Area>& areas);

}  // namespace farside::fabric
