#pragma once

#include <csignal>
#include <initializer_list>

namespace farside {

/// Blocks signals in this thread while it lives. Threads that it starts meanwhile keep them blocked.
class SignalBlock {
 public:
  /// Blocks all.
  SignalBlock() noexcept {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before_);
  }
  SignalBlock(std::initializer_list<int> signals) noexcept {
    sigset_t some;
    sigemptyset(&some);
    for (const int signal : signals) sigaddset(&some, signal);
    pthread_sigmask(SIG_BLOCK, &some, &before_);
  }
  SignalBlock(const SignalBlock&) = delete;
  SignalBlock& operator=(const SignalBlock&) = delete;
  ~SignalBlock() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

}  // namespace farside
