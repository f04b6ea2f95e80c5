// Calls of libc's that treat shared pages differently from private ones, or that end the program's being one thread.
// Each makes promoted memory private again, and then does what it always does.
#include <pthread.h>
#include <sys/mman.h>
#include <threads.h>

#include <cstdarg>

#include "base/signal_block.hpp"
#include "mpi/entry.hpp"
#include "mpi/interposing.hpp"
#include "mpi/promotion.hpp"
#include "runtime/job.hpp"

namespace farside::mpi {
namespace {

/// Null on all but the thread that promotes: no other may look at the job, which that one could be destroying.
fabric::Promoter* own_promoter() noexcept {
  return is_promoting_thread() && job() != nullptr ? &job()->fabric().promoter() : nullptr;
}

// Farside's own calls come here too, and so do UCX's, under the fabric's lock.
void demote(const void* start, std::size_t size) noexcept {
  if (fabric::Promoter* promoter = own_promoter()) promoter->demote_if_mapped(fabric::Addresses::of(start, size));
}

template <class Create>
int start_thread(Create create) {
  if (fabric::Promoter* promoter = own_promoter()) promoter->demote_all();
  if (!StartOfHostThreads::is_under_way()) return create();
  // The thread inherits the mask. Its own faults must still reach the handler that prints a backtrace.
  const SignalBlock all_but_faults{SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS};
  return create();
}

}  // namespace

FARSIDE_HOOK(madvise)
FARSIDE_HOOK(mmap)
FARSIDE_HOOK(mmap64)
FARSIDE_HOOK(munmap)
FARSIDE_HOOK(mremap)

FARSIDE_EXPORT int farside_hook_madvise(void* start, std::size_t size, int advice) noexcept {
  demote(start, size);
  return next_definition<"madvise", int(void*, std::size_t, int)>()(start, size, advice);
}

FARSIDE_EXPORT void* farside_hook_mmap(void* start, std::size_t size, int protection, int flags, int file,
                                       off_t offset) noexcept {
  if ((flags & MAP_FIXED) != 0) demote(start, size);
  using Mmap = void*(void*, std::size_t, int, int, int, off_t);
  return next_definition<"mmap", Mmap>()(start, size, protection, flags, file, offset);
}

FARSIDE_EXPORT void* farside_hook_mmap64(void* start, std::size_t size, int protection, int flags, int file,
                                         off_t offset) noexcept {
  return farside_hook_mmap(start, size, protection, flags, file, offset);
}

FARSIDE_EXPORT int farside_hook_munmap(void* start, std::size_t size) noexcept {
  demote(start, size);
  return next_definition<"munmap", int(void*, std::size_t)>()(start, size);
}

FARSIDE_EXPORT void* farside_hook_mremap(void* start, std::size_t size, std::size_t new_size, int flags, ...) noexcept {
  void* new_start = nullptr;
  if ((flags & (MREMAP_FIXED | MREMAP_DONTUNMAP)) != 0) {
    va_list rest;
    va_start(rest, flags);
    new_start = va_arg(rest, void*);
    va_end(rest);
    demote(new_start, new_size);
  }
  demote(start, size);
  using Mremap = void*(void*, std::size_t, std::size_t, int, ...);
  return next_definition<"mremap", Mremap>()(start, size, new_size, flags, new_start);
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved ones
FARSIDE_EXPORT int pthread_create(pthread_t* thread, const pthread_attr_t* attributes, void* (*body)(void*),
                                  void* argument) noexcept {
  using Create = int(pthread_t*, const pthread_attr_t*, void* (*)(void*), void*);
  return start_thread([=] { return next_definition<"pthread_create", Create>()(thread, attributes, body, argument); });
}

FARSIDE_EXPORT int thrd_create(thrd_t* thread, thrd_start_t body, void* argument) {
  using Create = int(thrd_t*, thrd_start_t, void*);
  return start_thread([=] { return next_definition<"thrd_create", Create>()(thread, body, argument); });
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

}  // namespace farside::mpi
