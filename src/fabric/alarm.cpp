#include "fabric/alarm.hpp"

#include <sys/timerfd.h>

#include "base/error.hpp"

namespace farside::fabric {

Alarm::Alarm() : timer_(timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK)) {
  if (!timer_.valid()) fail_with_errno(Fault::other, "make a timer");
}

void Alarm::set(std::chrono::nanoseconds delay) noexcept {
  set_for_ = delay;
  const auto seconds = std::chrono::floor<std::chrono::seconds>(delay);
  const itimerspec once{{}, {seconds.count(), (delay - seconds).count()}};
  timerfd_settime(timer_.number(), 0, &once, nullptr);
}

void Alarm::silence() noexcept {
  std::uint64_t expiries = 0;
  if (read(timer_.number(), &expiries, sizeof expiries) > 0) set_for_ = unset;
}

}  // namespace farside::fabric
