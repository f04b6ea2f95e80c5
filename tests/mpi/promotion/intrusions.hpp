// Ways into moments that a test could otherwise hit only by chance. The test program defines a few functions of
// libc's, which Farside then calls.
#pragma once

#include <functional>

namespace test {

enum class Moment {
  before_remapping,    ///< the pages have been copied, and are about to be replaced
  before_single_copy,  ///< a neighbour's memory is about to be written through the kernel
  before_membarrier,   ///< other processes are about to be fenced
  at_fault,            ///< a load has faulted, and is repeated when the action returns
};

/// While it lives, the action runs when this process first comes to that moment.
class Intrusion {
 public:
  Intrusion(Moment moment, std::function<void()> action);
  Intrusion(const Intrusion&) = delete;
  Intrusion& operator=(const Intrusion&) = delete;
  ~Intrusion();

  [[nodiscard]] bool happened() const { return happened_; }
  static void reach(Moment moment);

 private:
  Moment moment_;
  std::function<void()> action_;
  bool happened_ = false;
};

/// Runs the work, and waits for it, on a thread that started during MPI_Init and so counts as the host's.
void run_on_host_thread(const std::function<void()>& work);

}  // namespace test
