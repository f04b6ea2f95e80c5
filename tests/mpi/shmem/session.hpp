#pragma once

#include <shmem.h>

#include "harness/check.hpp"

/// OpenSHMEM for the length of one case. So every case also tests that it can be started again.
struct Session {
  Session() { shmem_init(); }
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() { shmem_finalize(); }
};

template <class T>
T* allocate(std::size_t count = 1) {
  auto* block = static_cast<T*>(shmem_calloc(count, sizeof(T)));
  CHECK(block != nullptr);
  return block;
}
