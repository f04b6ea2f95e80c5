#include "fabric/agent.hpp"

#include <poll.h>
#include <pthread.h>
#include <sys/syscall.h>

#include "base/error.hpp"
#include "base/signal_block.hpp"
#include "fabric/fabric.hpp"
#include "fabric/net/network.hpp"

namespace farside::fabric {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// The next piece of a stream comes sooner than a sleeper could be woken.
constexpr auto linger = 10us;
/// A frame that ends a longer sleep is likely alone, and lingering after it would only take the program's core.
constexpr auto short_sleep = 25us;
constexpr timespec nap_length{0, 40'000};

/// Since Linux 6.12, a thread that asks for short time slices takes the core from one that computes when it wakes.
void ask_for_short_slices() {
  struct {
    std::uint32_t size = sizeof(*this);
    std::uint32_t policy = SCHED_OTHER;
    std::uint64_t flags = 0;
    std::int32_t niceness = nice(0);
    std::uint32_t priority = 0;
    std::uint64_t slice_ns = 100'000;
    std::array<std::uint64_t, 2> deadline_and_period{};
  } attributes;
  syscall(SYS_sched_setattr, 0, &attributes, 0);
}

}  // namespace

void Agent::start_thread() noexcept try {
  if (started_.exchange(true)) return;
  // The program's signal handlers must not run on this thread, which inherits the mask.
  const SignalBlock signals;
  thread_ = std::thread([this] { run(); });
  pthread_setname_np(thread_.native_handle(), thread_name);
} catch (const std::exception& error) {
  die(compose("cannot start a thread: {}", {error.what()}));
}

void Agent::stop() {
  started_ = true;
  stopping_ = true;
  if (!thread_.joinable()) return;
  fabric_.hand_over();
  thread_.join();
}

void Agent::run() {
  ask_for_short_slices();
  for (Rest how = work(false); !stopping_;) how = work(rest(how));
}

Agent::Rest Agent::work(bool lingers) {
  Neighbour& self = fabric_.self();
  for (auto last_move = Clock::now(); !self.polling();) {
    if (fabric_.poll()) {
      last_move = Clock::now();
    } else if (!lingers || Clock::now() - last_move >= linger) {
      break;
    }
  }
  self.mailbox().rung = false;
  if (fabric_.network_ != nullptr) fabric_.network_->watch().note_agent_ran();
  if (self.polling()) return Rest::sleep;  // that thread hands back what it leaves
  // Yielding to the lock's holder would leave this thread behind it until the scheduler's next tick.
  if (!std::unique_lock(fabric_.lock_, std::try_to_lock).owns_lock()) return Rest::nap;
  return fabric_.poll_before_leaving(Fabric::Leaver::sleeper, {}) ? Rest::nap : Rest::sleep;
}

bool Agent::rest(Rest how) {
  Watch* watch = fabric_.network_ == nullptr ? nullptr : &fabric_.network_->watch();
  std::array sources{pollfd{fabric_.machine_.bell(), POLLIN, 0},
                     pollfd{watch == nullptr ? -1 : watch->descriptor(), POLLIN, 0},
                     pollfd{alarm_.descriptor(), POLLIN, 0}};
  const Clock::time_point start = Clock::now();
  ppoll(sources.data(), sources.size(), how == Rest::nap ? &nap_length : nullptr, nullptr);
  const auto& [bell, network, alarm] = sources;
  if (alarm.revents != 0) alarm_.silence();
  if (watch != nullptr && network.revents != 0 && watch->hear()) {
    fabric_.self().mailbox().missed.store(true, std::memory_order_relaxed);  // a wait that naps should poll again
  }
  if (bell.revents != 0) {
    std::array<char, 64> rings{};
    [[maybe_unused]] const ssize_t heard = read(bell.fd, rings.data(), rings.size());
  }
  return network.revents == 0 || Clock::now() - start < short_sleep;
}

}  // namespace farside::fabric
