#include "fabric/net/watch.hpp"

#include <sched.h>
#include <sys/epoll.h>

#include <array>
#include <utility>

#include "base/error.hpp"

namespace farside::fabric {
namespace {

/// Where nobody needs this rank, little is lost by guessing wrongly that it comes back.
constexpr int short_loop = 2;

bool control(const Descriptor& set, int operation, int descriptor, std::uint32_t events) noexcept {
  epoll_event event{.events = events, .data = {.fd = descriptor}};
  return epoll_ctl(set.number(), operation, descriptor, &event) == 0;
}

}  // namespace

Watch::Watch(int transport) : transport_(transport), events_(epoll_create1(EPOLL_CLOEXEC)) {
  if (!control(events_, EPOLL_CTL_ADD, alarm_.descriptor(), EPOLLIN) ||
      !control(events_, EPOLL_CTL_ADD, transport_, EPOLLONESHOT)) {
    fail_with_errno(Fault::no_memory, "cannot watch the network");
  }
}

bool Watch::hear() noexcept {
  std::array<epoll_event, 2> events{};
  const int count = epoll_wait(events_.number(), events.data(), events.size(), 0);
  bool from_network = false;
  for (int i = 0; i < count; ++i) {
    if (events[i].data.fd == transport_) {
      listening_.store(false);
      from_network = true;
    } else {
      alarm_.silence();
    }
  }
  return from_network;
}

void Watch::let_agent_settle() noexcept {
  if (!agent_roused_.load(std::memory_order_relaxed)) return;
  agent_roused_.store(false, std::memory_order_relaxed);
  sched_yield();
}

void Watch::listen() noexcept {
  traffic_ = false;
  listened_since_look_ = true;
  set_listening(true);
}

void Watch::set_listening(bool listening) noexcept {
  listening_.store(listening);  // first, since hear() may clear it as soon as the kernel knows
  control(events_, EPOLL_CTL_MOD, transport_, listening ? EPOLLIN | EPOLLONESHOT : EPOLLONESHOT);
}

bool Watch::calls_for_agent(Clock::time_point arrived, bool needed) noexcept {
  const Clock::time_point now = Clock::now();
  returns_.note_arrival(arrived);
  returns_.note_departure(now);
  needed |= std::exchange(sent_large_, false);
  if (listening()) return false;
  const bool expected = returns_.length() >= (needed ? Streak::loop : short_loop);
  // The caller has just polled, so the alarm can wait. Putting it off is much cheaper than letting it ring.
  if (alarm_.is_set() ? now - alarm_started_ > longest_delay / 2 : expected) restart_alarm(now);
  return !expected;
}

void Watch::restart_alarm(Clock::time_point now) noexcept {
  alarm_started_ = now;
  alarm_.set(longest_delay);
}

}  // namespace farside::fabric
