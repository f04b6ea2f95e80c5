#include "fabric/promotion/shared_pages.hpp"

#include <sys/mman.h>
#include <sys/syscall.h>

#include <algorithm>
#include <cstring>

#include "base/error.hpp"
#include "fabric/memory_file.hpp"

namespace farside::fabric {
namespace {

constexpr int writable = PROT_READ | PROT_WRITE;
/// The most memory that exists twice at a time.
constexpr std::size_t slice = std::size_t{16} << 20;

Descriptor create_file(std::size_t size) {
  Descriptor file = create_memory_file("farside-promoted");
  grow_memory_file(file, size, size);
  return file;
}

/// Not through libc: UCX patches its mremap, and older versions drop the last argument.
bool remap(void* from, std::size_t old_size, std::size_t size, int flags, void* to) noexcept {
  return syscall(SYS_mremap, from, old_size, size, flags | MREMAP_MAYMOVE | MREMAP_FIXED, to) != -1;
}

bool is_zero(const std::byte* page, std::size_t size) noexcept {
  return page[0] == std::byte{0} && std::memcmp(page, page + 1, size - 1) == 0;
}

}  // namespace

SharedPages::Space::Space(Addresses like, int file) : size_(like.size() + huge_page) {
  reserved_ =
      static_cast<std::byte*>(mmap(nullptr, size_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
  if (reserved_ == MAP_FAILED) fail_with_errno(Fault::no_memory, "cannot reserve address space");
  start_ = reserved_ + (like.first - reinterpret_cast<std::uintptr_t>(reserved_)) % huge_page;
  if (file < 0) return;
  const auto offset = static_cast<off_t>(offset_in_file(like));
  if (mmap(start_, like.size(), writable, MAP_SHARED | MAP_FIXED | MAP_NORESERVE, file, offset) == MAP_FAILED) {
    munmap(reserved_, size_);
    fail_with_errno(Fault::no_memory, "cannot map shared memory");
  }
}

SharedPages::Space::~Space() { munmap(reserved_, size_); }

SharedPages::SharedPages(Addresses pages)
    : pages_(pages),
      file_(create_file(offset_in_file(pages) + pages.size())),
      alias_(pages, file_.number()),
      parked_(pages, -1) {
  fstat(file_.number(), &identity_);
}

// Neighbours may keep the file mapped, so its memory is given back by hand.
SharedPages::~SharedPages() { madvise(alias_.at(0), pages_.size(), MADV_REMOVE); }

void SharedPages::share() noexcept {
  std::size_t done = 0;
  while (done < pages_.size() && share_slice(done, std::min(slice, pages_.size() - done))) done += slice;
  pages_.end = std::min(pages_.end, pages_.first + done);
}

bool SharedPages::share_slice(std::size_t offset, std::size_t size) noexcept {
  auto* const place = reinterpret_cast<std::byte*>(pages_.first + offset);
  for (std::size_t at = -(pages_.first + offset) % huge_page; at < size && offset + at + huge_page <= pages_.size();
       at += huge_page) {
    if (is_in_huge_pages({place + at, huge_page})) make_huge_page(alias_.at(offset + at));
  }
  const auto page = static_cast<std::size_t>(getpagesize());
  for (std::size_t at = 0; at < size; at += page) {  // small pages that were never written stay without memory
    if (!is_zero(place + at, page)) std::memcpy(alias_.at(offset + at), place + at, page);
  }
  // Moving with MREMAP_DONTUNMAP leaves no hole, into which another thread's mmap could fall.
  if (!remap(place, size, size, MREMAP_DONTUNMAP, parked_.at(offset))) return false;
  if (!remap(alias_.at(offset), 0, size, 0, place)) {
    std::memcpy(place, parked_.at(offset), size);
    return false;
  }
  madvise(parked_.at(offset), size, MADV_DONTNEED);
  madvise(alias_.at(offset), size, MADV_DONTNEED);
  return true;
}

bool SharedPages::is_shown_by(const Area& area) const noexcept {
  const bool is_alias = Addresses::of(alias_.at(0), pages_.size()).overlaps(area.addresses);
  return area.inode == identity_.st_ino && area.device == identity_.st_dev && !is_alias;
}

bool SharedPages::are_found_in(Addresses memory, std::span<const Area> areas) const noexcept {
  return std::any_of(areas.begin(), areas.end(),
                     [&](const Area& area) { return area.addresses.overlaps(memory) && is_shown_by(area); });
}

void SharedPages::restore(std::span<const Area> areas) noexcept {
  for (const Area& area : areas) {
    if (!is_shown_by(area)) continue;
    const std::size_t first = area.file_offset - offset_in_file(pages_);
    const std::size_t end = std::min(first + area.addresses.size(), pages_.size());
    for (std::size_t offset = first, next = 0; offset < end; offset = next) {
      next = std::min((offset / slice + 1) * slice, end);
      auto* const place = reinterpret_cast<std::byte*>(area.addresses.first + (offset - first));
      restore_slice(place, offset, next - offset, area.protection);
    }
  }
}

void SharedPages::restore_slice(std::byte* place, std::size_t offset, std::size_t size, int protection) noexcept {
  const auto lead = static_cast<off_t>(offset_in_file(pages_));
  const auto end = lead + static_cast<off_t>(offset + size);
  for (off_t data = lseek(file(), lead + static_cast<off_t>(offset), SEEK_DATA); data >= 0 && data < end;) {
    const off_t hole = std::min(lseek(file(), data, SEEK_HOLE), end);
    const auto from = static_cast<std::size_t>(data - lead);
    std::memcpy(parked_.at(from), alias_.at(from), static_cast<std::size_t>(hole - data));
    data = lseek(file(), hole, SEEK_DATA);
  }
  if (!remap(parked_.at(offset), size, size, MREMAP_DONTUNMAP, place))
    die("cannot make a window's memory private again");
  if (protection != writable) mprotect(place, size, protection);
  madvise(alias_.at(offset), size, MADV_REMOVE);
}

}  // namespace farside::fabric
