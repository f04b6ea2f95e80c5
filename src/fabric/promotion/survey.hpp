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

/// Sorted.
std::vector<pid_t> list_threads();

/// Whether a device or the kernel may hold on to some of the process's pages, and so would not follow a remapping.
bool may_have_pinned_pages(const std::vector<Area>& areas);

}  // namespace farside::fabric
