#include "intrusions.hpp"

#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstdarg>
#include <thread>
#include <utility>

namespace test {
namespace {

thread_local Intrusion* current = nullptr;
struct sigaction usual_fault_handling;
std::atomic<const std::function<void()>*> hosts_work{nullptr};

void serve_as_host_thread() {
  for (;;) {
    hosts_work.wait(nullptr);
    (*hosts_work)();
    hosts_work = nullptr;
    hosts_work.notify_all();
  }
}

}  // namespace

Intrusion::Intrusion(Moment moment, std::function<void()> action) : moment_(moment), action_(std::move(action)) {
  current = this;
  if (moment != Moment::at_fault) return;
  struct sigaction handling {};
  handling.sa_handler = [](int) { reach(Moment::at_fault); };
  handling.sa_flags = SA_RESETHAND;
  sigaction(SIGSEGV, &handling, &usual_fault_handling);
}

Intrusion::~Intrusion() {
  current = nullptr;
  if (moment_ == Moment::at_fault) sigaction(SIGSEGV, &usual_fault_handling, nullptr);
}

void Intrusion::reach(Moment moment) {
  if (current != nullptr && current->moment_ == moment && !std::exchange(current->happened_, true)) current->action_();
}

void run_on_host_thread(const std::function<void()>& work) {
  hosts_work = &work;
  hosts_work.notify_all();
  hosts_work.wait(&work);
}

}  // namespace test

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved ones
extern "C" long syscall(long number, ...) noexcept {
  static std::atomic<decltype(&syscall)> next{nullptr};  // a guarded initialiser might itself come here
  if (next == nullptr) next = reinterpret_cast<decltype(&syscall)>(dlsym(RTLD_NEXT, "syscall"));
  std::array<long, 6> words{};
  va_list arguments;
  va_start(arguments, number);
  for (long& word : words) word = va_arg(arguments, long);
  va_end(arguments);
  if (number == SYS_mremap) test::Intrusion::reach(test::Moment::before_remapping);
  if (number == SYS_membarrier) test::Intrusion::reach(test::Moment::before_membarrier);
  return next.load()(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}

extern "C" ssize_t process_vm_writev(pid_t process, const iovec* here, unsigned long here_count, const iovec* there,
                                     unsigned long there_count, unsigned long flags) noexcept {
  test::Intrusion::reach(test::Moment::before_single_copy);
  return syscall(SYS_process_vm_writev, process, here, here_count, there, there_count, flags);
}

// The first call is made during MPI_Init.
extern "C" int memfd_create(const char* name, unsigned flags) noexcept {
  if (static bool started = false; !std::exchange(started, true)) std::thread(test::serve_as_host_thread).detach();
  return static_cast<int>(syscall(SYS_memfd_create, name, flags));
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
