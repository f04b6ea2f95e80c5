// What the recorder knows of the calling thread, and how the thread libraries tell it of synchronisation.
#pragma once

#include <dlfcn.h>
#include <pthread.h>

#include <atomic>
#include <map>
#include <memory>
#include <unordered_map>

#include "check/record/code.hpp"
#include "check/record/run_log.hpp"

namespace farside::check {

struct ThreadState {
  struct KnownCode : Code {
    std::map<const char*, std::uint32_t> sites;  ///< by the call's name
  };

  std::uint32_t number = 0;
  const char* call = nullptr;  ///< the user's call that is under way
  std::uintptr_t caller = 0;
  std::unordered_map<std::uintptr_t, KnownCode> code;
  RunLog log;

  KnownCode& code_at(std::uintptr_t address);
};

/// Above zero inside MPI and inside the recorder, and for ever in a thread that a runtime library made for itself.
/// Nothing that the thread does then is the user's doing.
inline constinit thread_local int depth = 0;

class Nested {
 public:
  Nested() { ++depth; }
  Nested(const Nested&) = delete;
  Nested& operator=(const Nested&) = delete;
  ~Nested() { --depth; }
};

/// Between MPI's start and its end.
inline constinit std::atomic<bool> recording{false};
/// Set once the user's program has started a thread.
inline constinit std::atomic<bool> threaded{false};

/// Made on first use. Call with depth above zero.
ThreadState& this_thread();

/// Whether synchronisation between threads needs recording here and now.
inline bool follows_threads() {
  return threaded.load(std::memory_order_relaxed) && depth == 0 && recording.load(std::memory_order_relaxed);
}

/// All that the thread has done is before all that follows a later `acquire` of the same object.
void release(const volatile void* object);
void acquire(const volatile void* object);

/// Records an event of the calling thread, which is outside MPI. Call with depth above zero.
void record_for_thread(const model::Event& event, const model::Range* range = nullptr);

/// The function that ours of the same name stands in front of. `library` is searched if it was loaded privately.
void* find_next(const char* name, const char* library);

}  // namespace farside::check

#define FARSIDE_INTERPOSE extern "C" __attribute__((visibility("default")))

// The cache has no guard, since a guard's lock would lead back here.
#define FARSIDE_NEXT_IN(library, name)                                         \
  ([] {                                                                        \
    static constinit std::atomic<void*> cache{nullptr};                        \
    if (cache == nullptr) cache = ::farside::check::find_next(#name, library); \
    return reinterpret_cast<decltype(&(name))>(cache.load());                  \
  }())
