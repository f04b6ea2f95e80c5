#include "rma/traffic.hpp"

#include "base/error.hpp"
#include "fabric/net/rdma.hpp"
#include "rma/server.hpp"
#include "rma/windows.hpp"

namespace farside::rma {
namespace {

using packet::Kind;

constexpr std::size_t longest_backlog = 64;
/// What a target may have to hold for an origin whose lock it has not granted.
constexpr Bytes most_before_grant = Bytes{256} << 10;
/// Larger operations leave at once; smaller ones wait for company.
constexpr Bytes largest_batched = Bytes{8} << 10;
/// A neighbour between two waits is back sooner than its agent could be woken.
constexpr int polls_before_alerting = 16;
/// One in an active epoch is likely a few operations from its closing call.
constexpr int polls_before_alerting_in_epoch = 192;

bool is_local(Until until) { return until == Until::local || until == Until::local_in_fence; }
bool is_in_fence(Until until) { return until == Until::local_in_fence || until == Until::remote_in_fence; }

bool is_locally_complete(const Flight& flight) {
  return flight.queued == 0 && flight.fetches.empty() && flight.card.under_way() == 0;
}

bool is_applied(const Flight& flight) {
  return is_locally_complete(flight) && !flight.awaits_grant && !flight.card.awaits_key() &&
         flight.outbox.peer().link().delivered(flight.stored);
}

}  // namespace

Traffic::Traffic(Windows& windows, Memory& memory, std::uint64_t identity)
    : windows_(windows), fabric_(windows.fabric()), memory_(memory), signature_{identity, memory.group().self()} {}

bool Traffic::has_drained(Target& target) {
  if (!target.busy.load(std::memory_order_acquire)) return true;
  const auto guard = fabric_.lock();
  return target.flight == nullptr || is_applied(*target.flight);
}

void Traffic::send(Target& target, const Operation& operation, Bytes offset) {
  auto guard = fabric_.lock();
  Flight& flight = flight_to(target);
  Outbox& outbox = flight.outbox;
  const auto wait_unlocked = [&](auto ready) {
    guard.unlock();
    wait_for([&](int /*polls*/) { return ready(); });
    guard.lock();
  };

  flight.sent_before_grant += flight.awaits_grant ? operation.size + Bytes{cache_line} : 0;
  const auto has_room = [&] {
    return !flight.draining && outbox.backlog() < longest_backlog &&
           !(flight.awaits_grant && flight.sent_before_grant > most_before_grant);
  };
  if (!has_room()) {
    outbox.peer().push();
    wait_unlocked(has_room);
  }

  mark_busy(target);
  outbox.send(flight, signature_, operation, offset);
  if (target.neighbour != nullptr) {
    // A ring is filled by this process's own copying, so there is nothing to gain by leaving.
    if (flight.queued > 0) wait_unlocked([&] { return flight.queued == 0; });
    if (operation.completion != nullptr && !operation.completion->done()) outbox.peer().alert();
    return;
  }
  if (operation.size > largest_batched) outbox.peer().push();
  const bool unfinished = flight.queued > 0;
  guard.unlock();
  if (unfinished) fabric_.hand_over();
}

void Traffic::defer(Target& target, const Operation& operation, std::byte* there) {
  {
    const auto guard = fabric_.lock();
    mark_busy(target);
    windows_.scheduler().defer(target, operation, there);
  }
  fabric_.hand_over();
}

void Traffic::notify(Target& target, const packet::Header& notice) {
  if (target.control != nullptr && (notice.kind == Kind::post || has_drained(target))) {
    return apply_notice(notice, *target.control, memory_.posts_to(target));
  }
  auto guard = fabric_.lock();
  Flight& flight = flight_to(target);
  mark_busy(target);
  flight.outbox.send(flight, signature_.on(notice));
  flight.outbox.peer().link().push();
  const bool unfinished = flight.queued > 0;
  guard.unlock();
  if (unfinished) fabric_.hand_over();
}

void Traffic::request_lock(Target& target, LockKind kind) {
  const auto guard = fabric_.lock();
  if (target.held) return;  // another thread came first, in a lock-all epoch
  target.held = kind;
  Flight& flight = flight_to(target);
  mark_busy(target);
  flight.awaits_grant = true;
  flight.sent_before_grant = 0;
  flight.outbox.send(flight, signature_.on({.kind = Kind::lock, .argument = static_cast<Bytes>(kind)}));
}

void Traffic::request_unlock(Target& target) {
  const auto guard = fabric_.lock();
  send_unlock(target);
}

void Traffic::request_unlock_all() {
  if (!memory_.group().spans_hosts()) return;
  const auto guard = fabric_.lock();
  for (auto& [rank, target] : memory_.far_in_use()) {
    target.open.store(false, std::memory_order_relaxed);
    send_unlock(target);
  }
}

void Traffic::send_unlock(Target& target) {
  if (!target.held) return;
  const auto kind = static_cast<Bytes>(*target.held);
  target.held.reset();
  mark_busy(target);
  target.flight->outbox.send(*target.flight, signature_.on({.kind = Kind::unlock, .argument = kind}));
}

void Traffic::complete(Target& target, Until until) {
  if (!target.busy.load(std::memory_order_acquire)) return;
  wait_for([&](int polls) {
    const bool complete = try_to_complete(target, until, polls);
    if (complete) forget_completed();
    return complete;
  });
}

void Traffic::complete_all(Until until) {
  if (idle()) return;
  std::optional<std::vector<Target*>> pending;  // not those that other threads make busy meanwhile
  wait_for([&](int polls) {
    const auto completes = [&](Target* target) { return try_to_complete(*target, until, polls); };
    if (pending) {
      std::erase_if(*pending, completes);
    } else {
      std::remove_copy_if(busy_.begin(), busy_.end(), back_inserter(pending.emplace()), completes);
    }
    forget_completed();
    return pending->empty();
  });
}

template <class Attempt>
void Traffic::wait_for(Attempt attempt) {
  int polls = 0;
  fabric_.wait_until([&] {
    polls = std::min(polls + 1, polls_before_alerting_in_epoch);
    const auto guard = fabric_.lock();
    return attempt(polls);
  });
}

bool Traffic::try_to_complete(Target& target, Until until, int polls) {
  if (target.deferred > 0) {
    windows_.scheduler().hurry();
    return false;
  }
  Flight* flight = target.flight.get();
  if (flight != nullptr) flight->draining = false;
  if (flight == nullptr || is_applied(*flight)) {
    target.busy.store(false, std::memory_order_release);
    return true;
  }
  if (is_local(until) && is_locally_complete(*flight)) return true;

  flight->draining = true;
  fabric::Peer& peer = flight->outbox.peer();
  if (!is_local(until) && flight->queued == 0 && flight->confirmed < flight->stored) {
    flight->confirmed = flight->stored;
    peer.link().confirm();
  }
  peer.link().push();
  if (is_in_fence(until) || polls < (target.started ? polls_before_alerting_in_epoch : polls_before_alerting))
    return false;
  if (target.started && target.neighbour != nullptr && !target.neighbour->polling()) target.note_late_answer();
  peer.alert();
  return false;
}

void Traffic::forget_completed() noexcept {
  std::erase_if(busy_, [](const Target* target) { return !target->busy.load(std::memory_order_relaxed); });
  idle_.store(busy_.empty(), std::memory_order_release);
}

Flight& Traffic::flight_to(Target& target) {
  if (target.flight == nullptr) {
    target.flight = std::make_unique<Flight>(Flight{windows_.outbox(memory_.group().world_rank(target.rank))});
  }
  return *target.flight;
}

void Traffic::mark_busy(Target& target) {
  if (target.busy.load(std::memory_order_relaxed)) return;
  busy_.push_back(&target);
  target.busy.store(true, std::memory_order_relaxed);
  idle_.store(false, std::memory_order_relaxed);
}

bool Traffic::take_answer(const packet::Packet& answer) noexcept {
  const Kind kind = answer.header.kind;
  Flight* flight = memory_.member(answer.header.sender).flight.get();
  if (flight == nullptr) return false;
  if (kind == Kind::granted) return std::exchange(flight->awaits_grant, false);
  if (kind == Kind::key) {
    if (!flight->card.awaits_key()) return false;
    const int owner = flight->outbox.peer().rank();
    flight->card.open(fabric_.rdma()->attach(signature_.window, owner, answer.payload), answer.header.argument);
    return true;
  }
  if (kind == Kind::reply) return flight->outbox.take_reply(*flight, answer.payload);

  if (!refused_.load(std::memory_order_relaxed)) refusal_ = answer.header;
  refused_.store(true, std::memory_order_release);
  return kind == Kind::refused_store || flight->outbox.take_reply(*flight, std::nullopt);
}

void Traffic::throw_refusal() {
  const auto guard = fabric_.lock();
  refused_.store(false, std::memory_order_relaxed);
  fail(Fault::range, "rank {} refused an access of {} bytes at {:#x}, which is not in its window", refusal_.sender,
       refusal_.size, refusal_.argument);
}

}  // namespace farside::rma
