#include <thread>

#include "fabric/fabric.hpp"
#include "fabric/net/network.hpp"

namespace farside::fabric {
namespace {

using namespace std::chrono_literals;

struct Patience {
  unsigned spins;
  std::chrono::nanoseconds yielding;
};
constexpr Patience with_own_core{1024, 10ms};
constexpr Patience when_crowded{4, 500us};

constexpr unsigned polls_between_drives = 128;
constexpr auto nap = 40us;  // the kernel's timer slack adds 50

/// The host does not say when it got further, but a turn that takes this long has moved data.
constexpr auto busy_turn = 3us;

}  // namespace

Fabric::Wait::Wait(Fabric& fabric) noexcept : fabric_(fabric), arrived_(fabric.time_of_arrival()) { begin_polling(); }

Fabric::Wait::~Wait() { end_polling(Leaver::waiter); }

void Fabric::Wait::pause() {
  fabric_.promoter_.consider_wish();
  if (++polls_ % polls_between_drives == 0) fabric_.host_.drive();
  if (fabric_.poll()) {
    idle_polls_ = 0;
  } else if (idle_polls_ < (fabric_.crowded() ? when_crowded : with_own_core).spins) {
    ++idle_polls_;
    idle_since_ = {};
    relax_cpu();
  } else {
    give_way();
  }
}

void Fabric::Wait::give_way() {
  // The first yield often brings the answer, and a turn of the host costs as much as a switch of ranks.
  if (idle_since_ != Clock::time_point()) fabric_.host_.drive();
  std::atomic<bool>& missed = fabric_.self().mailbox().missed;
  const Clock::time_point now = Clock::now();
  if (idle_since_ == Clock::time_point() || now - resumed_ > busy_turn || missed.load(std::memory_order_relaxed)) {
    idle_since_ = now;
    if (missed.load(std::memory_order_relaxed)) missed.store(false, std::memory_order_relaxed);
  }
  if (now - idle_since_ < (fabric_.crowded() ? when_crowded : with_own_core).yielding) {
    sched_yield();
  } else {
    end_polling(Leaver::sleeper);
    std::this_thread::sleep_for(nap);
    begin_polling();
  }
  resumed_ = Clock::now();
}

void Fabric::Wait::begin_polling() noexcept {
  fabric_.self().mailbox().pollers.fetch_add(1, std::memory_order_relaxed);
}

void Fabric::Wait::end_polling(Leaver who) {
  if (fabric_.network_ != nullptr) fabric_.network_->watch().let_agent_settle();
  if (fabric_.self().mailbox().pollers.fetch_sub(1) != 1 || !fabric_.poll_before_leaving(who, arrived_)) return;
  if (who == Leaver::waiter || fabric_.agent_.started()) fabric_.hand_over();  // A nap is not worth a new thread.
}

}  // namespace farside::fabric
