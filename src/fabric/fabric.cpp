#include "fabric/fabric.hpp"

#include "base/error.hpp"
#include "fabric/net/wire_up.hpp"

namespace farside::fabric {
namespace {

constexpr int ticks_between_polls = 256;
/// Looking at the network may be a system call, which would slow a wait for a neighbour.
constexpr unsigned polls_between_looks = 16;

}  // namespace

Fabric::Fabric(Host& host, const Options& options)
    : host_(host),
      threaded_(host.threaded()),
      machine_(host, options),
      network_(wire_up(host, machine_.placement(), options, receivers_)),
      rdma_(network_ == nullptr ? nullptr : network_->rdma()),
      peers_(static_cast<std::size_t>(host.size())),
      agent_(*this) {
  if (network_ != nullptr) start_agent();
}

Fabric::~Fabric() = default;

void Fabric::finish() {
  promoter_.forbid("the job is ending");
  wait_until([&] {
    const auto guard = lock();
    if (network_ == nullptr) return true;
    const bool drained = backlogged_.empty() && network_->drain();
    if (drained) network_->expect_departures();
    return drained;
  });
  host_.gather_from(host_.size(), std::byte{});
  agent_.stop();
  tasks_.clear();
}

void Fabric::take_leave() {
  if (network_ != nullptr) farewell_.take_leave(*this);
}

Peer& Fabric::peer(int rank) {
  std::unique_ptr<Peer>& peer = peers_[rank];
  if (peer != nullptr) [[likely]] {
    return *peer;
  }
  const Placement& where = placement();
  if (where.host[rank] == where.host[where.self]) {
    auto ring = std::make_unique<RingWriter>(heap(), where.self, *neighbour(rank), machine_.host_size());
    peer = std::make_unique<Peer>(rank, std::move(ring), neighbour(rank), backlogged_);
  } else {
    peer = std::make_unique<Peer>(rank, network_->connection(rank), nullptr, backlogged_);
  }
  return *peer;
}

bool Fabric::poll() {
  const std::unique_lock guard(lock_, std::try_to_lock);
  if (!guard.owns_lock()) return false;
  if (network_ != nullptr) network_->watch().stop_listening_if_busy();
  return poll_locked(network_has_turn());
}

bool Fabric::network_has_turn() noexcept {
  return network_ != nullptr && (!network_->watch().listening() || ++network_turns_ % polls_between_looks == 0);
}

// Inlined: after a system call, the kernel has made the processor forget where each caller returns to.
[[gnu::always_inline]] inline bool Fabric::poll_locked(bool with_network) {
  bool moved = poll_rings();
  if (with_network) moved |= network_->take_in();
  if (!backlogged_.empty()) {
    for (Peer* peer : backlogged_) moved |= peer->send_backlog();
    std::erase_if(backlogged_, [](const Peer* peer) { return !peer->backlogged(); });
  }
  if (!tasks_.empty()) moved |= advance_tasks();
  if (network_ != nullptr) network_->send_due();
  return moved;
}

void Fabric::poll_within_host() { poll_locked(false); }

bool Fabric::poll_rings() {
  Mailbox& mailbox = self().mailbox();
  if (mailbox.rings_announced.load(std::memory_order_relaxed) > std::ssize(rings_)) [[unlikely]] {
    accept_rings();
  }
  bool moved = false;
  for (RingReader& ring : rings_) {
    if (!ring.ready()) continue;
    ring.drain(receivers_);
    moved = true;
  }
  return moved;
}

void Fabric::accept_rings() {
  Mailbox& mailbox = self().mailbox();
  while (mailbox.rings_announced.load() > std::ssize(rings_)) {
    const Offset slot = mailbox.ring_slots()[rings_.size()];
    if (slot == 0) {  // its writer is between two instructions, and a later slot may hold a ring with news
      sched_yield();
      continue;
    }
    const Announcement ring = Announcement::decode(slot);
    try {
      rings_.emplace_back(neighbour(ring.rank)->heap().at(ring.ring), ring.rank);
    } catch (const Error& error) {
      die(error.what());
    }
  }
}

bool Fabric::advance_tasks() {
  bool moved = false;
  tasks_blocked_ = false;
  std::erase_if(tasks_, [&](Task* task) {
    const Task::State state = task->advance();
    moved |= state == Task::State::done || state == Task::State::moved;
    tasks_blocked_ |= state == Task::State::blocked || state == Task::State::moved;
    return state == Task::State::done;
  });
  return moved;
}

bool Fabric::leaves_network_to_agent(Leaver who, Clock::time_point arrived) noexcept {
  if (network_ == nullptr || self().polling()) return false;
  Watch& watch = network_->watch();
  if (who == Leaver::sleeper) return !watch.listening();
  return watch.calls_for_agent(arrived, wants_polling() || !tasks_.empty());
}

bool Fabric::poll_before_leaving(Leaver who, Clock::time_point arrived) {
  const auto guard = lock();
  std::atomic<bool>& listening = self().mailbox().listening;
  const bool had_tasks = !tasks_.empty();
  if (listening.load(std::memory_order_relaxed) != had_tasks) listening.store(had_tasks, std::memory_order_relaxed);
  full_fence();
  const bool hands_over = leaves_network_to_agent(who, arrived);
  poll_locked(hands_over || (who == Leaver::passer_by && network_has_turn()));
  if (hands_over && !network_->listen()) return true;
  // A task that a receiver has only just started was not covered by the flag.
  return !backlogged_.empty() || (!tasks_.empty() && (tasks_blocked_ || !had_tasks));
}

void Fabric::catch_up() {
  ticks_left_.store(ticks_between_polls, std::memory_order_relaxed);
  if (wants_polling() || !agent_.started()) poll_in_passing();  // Somebody must empty the rings.
  promoter_.consider_wish();
  host_.drive();
  if (crowded()) sched_yield();  // a program that spins on a flag is waiting for a rank that has no core
}

}  // namespace farside::fabric
