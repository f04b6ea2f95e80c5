#include "fabric/huge_pages.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>

#include "base/descriptor.hpp"

namespace farside::fabric {
namespace {

// MADV_COLLAPSE and the PAGEMAP_SCAN request, which the headers of older systems lack.
constexpr int collapse_advice = 25;
struct Region {
  std::uint64_t start, end, categories;
};
struct Scan {
  std::uint64_t size = sizeof(Scan), flags = 0, start = 0, end = 0, walk_end = 0;
  std::uint64_t regions = 0, most_regions = 0, most_pages = 0;
  std::uint64_t inverted = 0, all_of = 0, any_of = 0, reported = 0;
};
constexpr unsigned long scan_request = _IOWR('f', 16, Scan);
constexpr std::uint64_t huge_category = 1 << 6;

}  // namespace

void make_huge_page(std::byte* start) noexcept {
  madvise(start, 1, MADV_POPULATE_WRITE);  // An empty stretch is refused.
  madvise(start, huge_page, collapse_advice);
}

// A walk of all the pages would be slow where they are small, so this asks about three.
bool is_in_huge_pages(std::span<const std::byte> memory) noexcept {
  const Descriptor map(open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC));
  const auto page = static_cast<std::uint64_t>(getpagesize());
  int huge = 0;
  for (const std::size_t sixths : {1, 3, 5}) {
    const std::uint64_t start = reinterpret_cast<std::uintptr_t>(&memory[memory.size() / 6 * sixths]) / page * page;
    Region found{};
    Scan scan{.start = start,
              .end = start + page,
              .regions = reinterpret_cast<std::uintptr_t>(&found),
              .most_regions = 1,
              .all_of = huge_category,
              .reported = huge_category};
    huge += ioctl(map.number(), scan_request, &scan) > 0 ? 1 : 0;
  }
  return huge >= 2;
}

}  // namespace farside::fabric
