#include "fabric/promotion/survey.hpp"

#include <dirent.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>

#include <algorithm>
#include <cinttypes>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <string_view>

#include "base/error.hpp"
#include "fabric/agent.hpp"

namespace farside::fabric {
namespace {

template <class Action>
void for_each_line(const char* path, Action action) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path, "re"), std::fclose);
  if (file == nullptr) fail_with_errno(Fault::other, compose("cannot read {}", {path}));
  std::array<char, 2 * PATH_MAX> line{};
  while (std::fgets(line.data(), line.size(), file.get()) != nullptr) action(line.data());
}

bool is_agent(pid_t thread) try {
  bool found = false;
  for_each_line(compose("/proc/self/task/{}/comm", {thread}).c_str(),
                [&](std::string_view name) { found = name.starts_with(Agent::thread_name); });
  return found;
} catch (const Error&) {
  return false;  // It has just ended.
}

/// Drivers, and the rings of asynchronous I/O, keep pages without the kernel counting them.
bool may_pin(const Area& area) {
  const std::string_view name = area.name;
  const bool is_device = name.starts_with("/dev/") && !name.starts_with("/dev/shm/") && !name.starts_with("/dev/zero");
  return is_device || name.starts_with("/[aio]") || name.starts_with("anon_inode:[io_uring]");
}

}  // namespace

std::vector<Area> list_areas() {
  std::vector<Area> areas;
  for_each_line("/proc/self/maps", [&](const char* line) {
    Area area{};
    std::array<char, 5> access{};
    unsigned major = 0;
    unsigned minor = 0;
    int name_at = 0;
    // NOLINTNEXTLINE(cert-err34-c): the kernel wrote these numbers
    if (std::sscanf(line, "%" SCNxPTR "-%" SCNxPTR " %4s %" SCNx64 " %x:%x %" SCNu64 " %n", &area.addresses.first,
                    &area.addresses.end, access.data(), &area.file_offset, &major, &minor, &area.inode,
                    &name_at) != 7) {
      return;
    }
    area.protection =
        (access[0] == 'r' ? PROT_READ : 0) | (access[1] == 'w' ? PROT_WRITE : 0) | (access[2] == 'x' ? PROT_EXEC : 0);
    area.shared = access[3] == 's';
    area.device = makedev(major, minor);
    area.name = line + name_at;
    areas.push_back(std::move(area));
  });
  return areas;
}

bool is_plain_memory(const Area& area) noexcept {
  const bool is_stack = area.addresses.overlaps(Addresses::of(__builtin_frame_address(0), 1));
  // Shared memory has an inode too, except for the System V segment whose number is zero.
  return area.inode == 0 && !area.shared && area.protection == (PROT_READ | PROT_WRITE) && !is_stack;
}

Threads Threads::list() {
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(opendir("/proc/self/task"), closedir);
  if (folder == nullptr) fail_with_errno(Fault::other, "cannot list this process's threads");
  Threads threads;
  while (const dirent* entry = readdir(folder.get())) {
    if (const long thread = std::strtol(entry->d_name, nullptr, 10); thread > 0) {
      threads.ids_.push_back(static_cast<pid_t>(thread));
    }
  }
  std::sort(threads.ids_.begin(), threads.ids_.end());
  return threads;
}

bool Threads::has_newcomers() const {
  const Threads now = list();
  return !std::all_of(now.ids_.begin(), now.ids_.end(), [&](pid_t thread) {
    return std::binary_search(ids_.begin(), ids_.end(), thread) || is_agent(thread);
  });
}

bool may_have_pinned_pages(const std::vector<Area>& areas) {
  bool counted = false;
  for_each_line("/proc/self/status", [&](std::string_view line) {
    if (line.starts_with("VmPin:") || line.starts_with("VmLck:")) {
      counted |= line.find_first_of("123456789") != std::string_view::npos;
    }
  });
  return counted || std::any_of(areas.begin(), areas.end(), may_pin);
}

}  // namespace farside::fabric
