#pragma once

#include <csignal>
#include <initializer_list>

namespace farside {

/// Blocks signals in this thread while it lives. Threads that it starts meanwhile keep them blocked.
class SignalBlock {
 public:
  /// Blocks all but the spared ones.
  explicit SignalBlock(std::initializer_list<int> spared = {}) noexcept {
    sigset_t blocked;
    sigfillset(&blocked);
    for (const int signal : spared) sigdelset(&blocked, signal);
    pthread_sigmask(SIG_BLOCK, &blocked, &before_);
  }
  SignalBlock(const SignalBlock&) = delete;
  SignalBlock& operator=(const SignalBlock&) = delete;
  ~SignalBlock() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

}  // namespace farside
