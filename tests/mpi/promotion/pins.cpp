// Pages that the kernel holds on to would not follow a remapping.
#include <linux/aio_abi.h>
#include <linux/capability.h>
#include <linux/io_uring.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <fstream>

#include "exposure.hpp"

namespace test {
namespace {

/// Kernels and containers may lack or forbid an interface, and then it is no hazard.
bool is_available(long result, const char* interface) {
  if (result < 0 && is_owner()) std::printf("skipped: this system has no %s\n", interface);
  return result >= 0;
}

/// As an ordinary user would: the kernel does not count the pins of a ring whose maker may lock any amount of memory.
int open_io_uring() {
  __user_cap_header_struct self{_LINUX_CAPABILITY_VERSION_3, 0};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> usual{};
  syscall(SYS_capget, &self, usual.data());
  auto fewer = usual;
  fewer[0].effective &= ~CAP_TO_MASK(CAP_IPC_LOCK);
  syscall(SYS_capset, &self, fewer.data());
  io_uring_params parameters{};
  const long ring = syscall(SYS_io_uring_setup, 1, &parameters);
  syscall(SYS_capset, &self, usual.data());
  return static_cast<int>(ring);
}

bool has_pinned_pages() {
  std::ifstream status("/proc/self/status");
  long kib = 0;
  for (std::string word; status >> word;) {
    if (word == "VmPin:") status >> kib;
  }
  return kib > 0;
}

CASE(nothing_is_promoted_while_pages_are_locked) {
  long* memory = fresh_memory();
  CHECK_EQ(mlock(memory, bytes), 0);
  Exposure(memory).expect_promoted(false);
  munlock(memory, bytes);
}

CASE(nothing_is_promoted_beside_a_ring_of_linux_aio) {
  aio_context_t context = 0;
  if (!is_available(syscall(SYS_io_setup, 1, &context), "io_setup")) return;
  Exposure(fresh_memory()).expect_promoted(false);
  syscall(SYS_io_destroy, context);
}

CASE(nothing_is_promoted_beside_a_ring_of_io_uring) {
  const int ring = open_io_uring();
  if (!is_available(ring, "io_uring")) return;
  void* queue = mmap(nullptr, sizeof(io_uring_sqe), writable, MAP_SHARED, ring, IORING_OFF_SQES);
  CHECK(queue != MAP_FAILED);
  Exposure(fresh_memory()).expect_promoted(false);
  munmap(queue, sizeof(io_uring_sqe));
  close(ring);
}

// The ring is not mapped, so only the kernel's count tells.
CASE(nothing_is_promoted_while_pages_are_pinned) {
  const int ring = open_io_uring();
  if (!is_available(ring, "io_uring")) return;
  long* memory = fresh_memory();
  const iovec buffer{memory, sizeof(long)};
  CHECK_EQ(syscall(SYS_io_uring_register, ring, IORING_REGISTER_BUFFERS, &buffer, 1), 0);
  Exposure(memory).expect_promoted(false);
  close(ring);
  while (has_pinned_pages()) usleep(1000);  // the kernel lets go of them in its own time
}

}  // namespace
}  // namespace test
