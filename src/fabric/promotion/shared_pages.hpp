#pragma once

#include <sys/stat.h>

#include <span>

#include "base/descriptor.hpp"
#include "fabric/promotion/survey.hpp"

namespace farside::fabric {

/// Private anonymous pages that have been replaced, in place, by those of a file. Their emptied mapping is parked
/// elsewhere and later moved back, so that it keeps its flags and memory policy, and merges with its neighbours again.
///
/// Nothing else may touch the pages during share() and restore(), and those allocate nothing between copying a page and
/// replacing it: it might hold the allocator's own state, if the program freed it too early.
class SharedPages {
 public:
  /// Throws an Error if the file or the parking space can't be had.
  explicit SharedPages(Addresses pages);
  SharedPages(const SharedPages&) = delete;
  SharedPages& operator=(const SharedPages&) = delete;
  ~SharedPages();

  /// Replaces as many of the pages as the kernel allows; pages() then tells which.
  void share() noexcept;
  /// Puts private pages wherever `areas` still show the file: the program may have unmapped or moved some.
  void restore(std::span<const Area> areas) noexcept;

  /// Whether `areas` show the file in some of the memory. The program may have unmapped pages unseen, as free() does.
  [[nodiscard]] bool are_found_in(Addresses memory, std::span<const Area> areas) const noexcept;

  [[nodiscard]] Addresses pages() const noexcept { return pages_; }
  [[nodiscard]] int file() const noexcept { return file_.number(); }

 private:
  /// Address space, which pieces can leave and enter. It starts as far into a huge page as `like` does.
  class Space {
   public:
    /// It shows the file, or nothing if that is -1.
    Space(Addresses like, int file);
    Space(const Space&) = delete;
    Space& operator=(const Space&) = delete;
    ~Space();
    [[nodiscard]] std::byte* at(std::size_t offset) const noexcept { return start_ + offset; }

   private:
    std::size_t size_;
    std::byte* reserved_;
    std::byte* start_;
  };

  [[nodiscard]] bool is_shown_by(const Area& area) const noexcept;
  bool share_slice(std::size_t offset, std::size_t size) noexcept;
  void restore_slice(std::byte* place, std::size_t offset, std::size_t size, int protection) noexcept;

  Addresses pages_;
  Descriptor file_;
  struct stat identity_ {};
  Space alias_;
  Space parked_;
};

}  // namespace farside::fabric
