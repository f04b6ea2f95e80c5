#pragma once

#include <sched.h>

#include <atomic>
#include <cstddef>

namespace farside {

inline constexpr std::size_t cache_line = 64;

inline void relax_cpu() noexcept {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("isb");
#endif
}

/// Orders every earlier load and store before every later one.
inline void full_fence() noexcept {
#if defined(__x86_64__)
  // A locked instruction costs a tenth of mfence. Below the stack pointer, it waits for no spilled register.
  asm volatile("lock addl $0, -132(%%rsp)" ::: "memory", "cc");
#else
  std::atomic_thread_fence(std::memory_order_seq_cst);
#endif
}

/// Orders every earlier load before every later load and store. On x86-64 it takes no instruction.
inline void load_fence() noexcept { std::atomic_thread_fence(std::memory_order_acquire); }

/// For short sections in which nobody waits for a peer. It also works in memory that processes share.
class SpinLock {
 public:
  void lock() noexcept {
    if (held_.exchange(true, std::memory_order_acquire)) [[unlikely]] {
      wait_for_turn();
    }
  }
  bool try_lock() noexcept {
    return !held_.load(std::memory_order_relaxed) && !held_.exchange(true, std::memory_order_acquire);
  }
  void unlock() noexcept { held_.store(false, std::memory_order_release); }

 private:
  [[gnu::noinline]] void wait_for_turn() noexcept {
    constexpr int spins_before_yielding = 64;  // the holder may be waiting for this very core
    for (int spins = 0; !try_lock();) {
      if (spins < spins_before_yielding) {
        ++spins;
        relax_cpu();
      } else {
        sched_yield();
      }
    }
  }

  std::atomic<bool> held_{false};
};

}  // namespace farside
