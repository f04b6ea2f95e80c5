// The OpenSHMEM call that a thread is in.
#pragma once

#include <exception>

namespace farside::check {
class Recorder;
}

namespace farside::shmem {

/// Set by each entry point, so that the functions behind them need not pass it along.
struct Caller {
  const char* routine;
  const void* return_address;
  /// Counts down the calls that a program may spin on. At zero, one takes the long way and makes progress.
  int ticks;
  /// This thread runs exit handlers after a failure or shmem_global_exit. No other PE need join a collective call.
  bool stops_job;
};
inline constinit thread_local Caller caller{};

/// Whether `--report` or a checker must see every call, so that none may take a shortcut.
bool calls_are_watched() noexcept;
/// Adds the current call to `--report`, if there is one.
void count_call() noexcept;

/// Shows the current call to the checker, if there is one, for as long as this lives.
class CheckedCall {
 public:
  CheckedCall() noexcept;
  CheckedCall(const CheckedCall&) = delete;
  CheckedCall& operator=(const CheckedCall&) = delete;
  ~CheckedCall();

 private:
  check::Recorder* recorder_;
};

/// Throws if it is null.
void require_pointer(const void* pointer, const char* parameter);

/// For a thread that `stops_job`: runs the exit handlers that are left, and ends the job.
[[noreturn]] void finish_global_exit() noexcept;

/// OpenSHMEM has no error codes: this ends the job with a line that names the current call, the PE and the cause.
[[noreturn]] void refuse(const std::exception& error) noexcept;

/// Runs what a call does when it takes no shortcut.
template <class Body>
auto guarded(Body&& body) noexcept try {
  count_call();
  const CheckedCall checked;
  return body();
} catch (const std::exception& error) {
  refuse(error);
}

}  // namespace farside::shmem
