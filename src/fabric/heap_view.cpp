#include "fabric/heap_view.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>

#include <mutex>
#include <vector>

#include "base/error.hpp"
#include "fabric/memory_file.hpp"

namespace farside::fabric {
namespace {

/// Every live view, for the fork handler. Never destroyed, since a fork may come during exit.
struct Views {
  std::mutex mutex;
  std::vector<HeapView*> all;
};

Views& views() {
  static Views& instance = *new Views;
  return instance;
}

std::size_t size_of_segment(int segment) { return std::size_t{1} << segment; }

void* map_segment(void* address, int segment, int flags, const Descriptor& file) {
  const std::size_t size = size_of_segment(segment);
  return mmap(address, size, PROT_READ | PROT_WRITE, flags | MAP_NORESERVE, file.number(), static_cast<off_t>(size));
}

}  // namespace

HeapView::HeapView(pid_t owner, int descriptor) : owner_(owner), descriptor_(descriptor), own_(owner == getpid()) {
  static std::once_flag handlers_set;
  std::call_once(handlers_set, [] {
    pthread_atfork([] { views().mutex.lock(); }, [] { views().mutex.unlock(); },
                   [] {
                     for (HeapView* view : views().all) view->make_private();
                     views().all.clear();  // a second fork must copy the child's pages, not map the file anew
                     views().mutex.unlock();
                   });
  });
  const std::scoped_lock lock(views().mutex);
  views().all.push_back(this);
}

HeapView::~HeapView() {
  const std::scoped_lock lock(views().mutex);
  std::erase(views().all, this);
  for (int segment = first_segment; segment < segment_limit; ++segment) {
    if (std::byte* start = segments_[segment]) munmap(start, size_of_segment(segment));
  }
}

std::optional<Offset> HeapView::offset_of(const void* address, std::size_t size) const noexcept {
  for (int segment = first_segment; segment < segment_limit; ++segment) {
    const std::byte* start = segments_[segment].load(std::memory_order_acquire);
    const std::size_t length = size_of_segment(segment);
    const std::size_t into = reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(start);
    if (start != nullptr && into < length && size <= length - into) return length + into;
  }
  return std::nullopt;
}

std::byte* HeapView::map(int segment) {
  const std::scoped_lock lock(views().mutex);
  if (std::byte* start = segments_[segment]) return start;
  const Descriptor file = open_file();
  void* start = file.valid() ? map_segment(nullptr, segment, MAP_SHARED, file) : MAP_FAILED;
  if (start == MAP_FAILED) {
    fail_with_errno(Fault::no_memory, compose("cannot map {} MiB of the shared memory of process {}",
                                              {size_of_segment(segment) >> 20, owner_}));
  }
  madvise(start, size_of_segment(segment), MADV_HUGEPAGE);
  segments_[segment].store(static_cast<std::byte*>(start), std::memory_order_release);
  return static_cast<std::byte*>(start);
}

void HeapView::make_private() noexcept {
  const Descriptor file = open_file();
  for (int segment = first_segment; segment < segment_limit; ++segment) {
    std::byte* start = segments_[segment];
    if (start == nullptr) continue;
    if (map_segment(start, segment, MAP_PRIVATE | MAP_FIXED, file) == MAP_FAILED) {
      mprotect(start, size_of_segment(segment), PROT_READ);  // better a fault than a write into the job
    }
  }
}

Descriptor HeapView::open_file() const {
  return own_ ? Descriptor(fcntl(descriptor_, F_DUPFD_CLOEXEC, 0)) : open_descriptor_of(owner_, descriptor_, O_RDWR);
}

}  // namespace farside::fabric
