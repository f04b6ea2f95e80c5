// A window's epochs: which calls may follow which, and what each waits for.
#include "base/error.hpp"
#include "rma/window.hpp"

namespace farside::rma {
namespace {

using packet::Kind;

constexpr auto relaxed = std::memory_order_relaxed;

void release(Target& near) noexcept {
  if (const std::optional<LockKind> held = std::exchange(near.held, std::nullopt)) {
    near.control->lock.release(*held);
  } else {
    full_fence();
  }
}

}  // namespace

void Window::admit_operations(Target& target) {
  if (target.open.load(std::memory_order_acquire)) return;
  if (sweep() == Sweep::lock_all && target.control == nullptr) {
    traffic_.request_lock(target, LockKind::guest);
    target.open.store(true, std::memory_order_release);
  } else if (target.started) {
    await_post(target);
  } else if (sweep() == Sweep::none) {
    if (!fenced_ || started_ || locks_.load(relaxed) > 0) {
      fail(Fault::synchronisation, "no epoch gives access to rank {}", target.rank);
    }
    sweep_.store(Sweep::fence, relaxed);
  }
}

void Window::require_no_access_epoch(bool locks_allowed) const {
  if (sweep() == Sweep::fence) fail(Fault::synchronisation, "operations since the last fence are not complete");
  if (is_all_locked()) fail(Fault::synchronisation, "a lock-all epoch is open");
  if (started_) fail(Fault::synchronisation, "an access epoch has been started and is not complete");
  if (const int locks = locks_.load(relaxed); locks > 0 && !locks_allowed) {
    fail(Fault::synchronisation, "{} of the window's ranks are still locked", locks);
  }
}

void Window::require_no_epoch() const {
  if (sweep() != Sweep::fence) require_no_access_epoch(false);
  if (exposed_) fail(Fault::synchronisation, "an exposure epoch has been posted and not waited for");
}

// Fence

void Window::fence(Promises promises) {
  require_no_epoch();
  // Between two ranks the barrier's notice rides behind the operations, and nobody else could overtake them.
  // But only its answer tells whether a dynamic window took them, and RDMA would overtake a reply.
  // So would a store into mapped memory overtake a put that was left for the target.
  const bool notice_suffices = group().size() == 2 && flavour() != Flavour::dynamic && fabric_.rdma() == nullptr &&
                               (traffic_.idle() || !target(1 - group().self()).mapped);
  if (!notice_suffices) {
    traffic_.complete_all(Until::remote_in_fence);
  } else if (!group().spans_hosts()) {
    traffic_.complete_all(Until::local_in_fence);  // a neighbour's next access could overtake its own reply
  }
  barrier();
  traffic_.complete_all(Until::local);
  sweep_.store(Sweep::none, relaxed);
  fenced_ = !promises.no_succeed;
  traffic_.report_refusal();
}

void Window::barrier() {
  const std::int64_t members = group().size();
  const Control& own = *memory_.self().control;
  ++barriers_;
  for (int round = 0; (std::int64_t{1} << round) < members; ++round) {
    const auto partner = static_cast<int>((group().self() + (std::int64_t{1} << round)) % members);
    traffic_.notify(target(partner), {.kind = Kind::arrive, .argument = barriers_, .size = round});
    fabric_.wait_until([&] { return has_reached(own.arrivals[round], barriers_); });
  }
}

// Post, start, complete, wait

void Window::post(std::span<const int> origins, Promises promises) {
  if (exposed_) fail(Fault::synchronisation, "an exposure epoch is already open");
  for (const int rank : origins) check_rank(rank);
  exposed_ = true;
  completions_expected_ += static_cast<std::uint32_t>(origins.size());
  if (promises.no_check) return;
  for (const int rank : origins) traffic_.notify(target(rank), {.kind = Kind::post});
}

void Window::start(std::span<const int> targets, Promises promises) {
  require_no_access_epoch(false);
  for (const int rank : targets) check_rank(rank);
  started_ = true;
  for (const int rank : targets) {
    Target& member = *start_group_.emplace_back(&target(rank));
    member.started = true;
    if (!promises.no_check) ++member.posts_expected;
    // Loads and stores of the program's own may follow at once; operations wait for the post when they are issued.
    if (flavour() == Flavour::shared && rank != group().self()) await_post(member);
  }
}

void Window::await_post(Target& target) {
  const Tally& posts = memory_.posts_of(target);
  fabric_.wait_until([&] { return has_reached(posts, target.posts_expected); });
  target.open.store(true, std::memory_order_release);
}

void Window::complete() {
  if (!started_) fail(Fault::synchronisation, "no access epoch has been started");
  const auto finish = [&](Target& member) {
    await_post(member);  // or the notice could count towards the target's previous epoch
    if (member.control != nullptr) traffic_.complete(member, Until::local);
    traffic_.notify(member, {.kind = Kind::complete});
    member.started = false;
    member.open.store(false, relaxed);
  };
  // Far targets first: their packets then travel while the copies to near ones are made.
  for (const bool near : {false, true}) {
    for (Target* member : start_group_) {
      if ((member->control != nullptr) == near) finish(*member);
    }
  }
  for (Target* member : start_group_) {
    const bool may_refuse = flavour() == Flavour::dynamic && member->control == nullptr;
    traffic_.complete(*member, may_refuse ? Until::remote : Until::local);
  }
  start_group_.clear();
  started_ = false;
  traffic_.report_refusal();
}

void Window::require_exposure() const {
  if (!exposed_) fail(Fault::synchronisation, "no exposure epoch has been posted");
}

void Window::wait() {
  require_exposure();
  const Tally& completions = memory_.self().control->completions;
  fabric_.wait_until([&] { return has_reached(completions, completions_expected_); });
  exposed_ = false;
}

bool Window::test() {
  require_exposure();
  fabric_.poll_in_passing();  // the notice may ride behind packets, even in a mapped window
  fabric_.tick();
  exposed_ = !has_reached(memory_.self().control->completions, completions_expected_);
  return !exposed_;
}

// Locks

void Window::acquire(Target& target, LockKind kind) {
  lock_order_.await_earlier_grant();
  if (target.control == nullptr) {
    traffic_.request_lock(target, kind);
    return lock_order_.note_request(target);
  }
  FairLock& lock = target.control->lock;
  const FairLock::Claim claim = lock.claim(kind);
  fabric_.wait_until([&] { return lock.try_to_take(claim); });
  target.held = kind;
}

void Window::count_locks(int change) noexcept {
  if (fabric_.threaded()) {
    locks_.fetch_add(change, relaxed);
  } else {
    locks_.store(locks_.load(relaxed) + change, relaxed);
  }
}

void Window::lock(int rank, LockKind kind, Promises promises) {
  Target& member = target(rank);
  require_no_access_epoch(true);
  if (member.locked.load(relaxed)) fail(Fault::synchronisation, "rank {} is already locked", rank);
  if (!promises.no_check) acquire(member, kind);
  member.locked.store(true, relaxed);
  member.open.store(true, std::memory_order_release);
  count_locks(1);
}

void Window::unlock(int rank) {
  Target& member = target(rank);
  if (!member.locked.load(relaxed)) fail(Fault::synchronisation, "rank {} has not been locked by itself", rank);
  if (member.control == nullptr) {
    lock_order_.forget(member);
    traffic_.request_unlock(member);
  }
  traffic_.complete(member, Until::remote);
  member.open.store(false, relaxed);
  member.locked.store(false, relaxed);
  count_locks(-1);
  release(member);
  fabric_.tick();
  traffic_.report_refusal();
}

void Window::lock_all(Promises promises) {
  require_no_access_epoch(false);
  if (!promises.no_check) {
    for (Target& near : memory_.all_near()) acquire(near, LockKind::shared);
  }
  sweep_.store(promises.no_check ? Sweep::lock_all_unchecked : Sweep::lock_all, relaxed);
}

void Window::unlock_all() {
  if (!is_all_locked()) fail(Fault::synchronisation, "no lock-all epoch is open");
  traffic_.request_unlock_all();
  traffic_.complete_all(Until::remote);
  for (Target& near : memory_.all_near()) release(near);
  sweep_.store(Sweep::none, relaxed);
  fabric_.tick();
  traffic_.report_refusal();
}

void Window::await_lock(std::optional<int> rank) {
  for (int member = 0; !rank && member < group().size(); ++member) admit_operations(target(member));
  await_operations(rank);
}

void Window::await_operations(std::optional<int> rank) {
  if (rank) return traffic_.complete(target(*rank), Until::remote);
  traffic_.complete_all(Until::remote);
}

Target& Window::locked_target(int rank) {
  Target& member = target(rank);
  if (!is_all_locked() && !member.locked.load(relaxed)) fail(Fault::synchronisation, "rank {} is not locked", rank);
  return member;
}

void Window::complete_locked(int rank, Until until) {
  traffic_.complete(locked_target(rank), until);
  traffic_.report_refusal();
}

void Window::complete_all_locked(Until until) {
  if (!is_all_locked() && locks_.load(relaxed) == 0) fail(Fault::synchronisation, "no rank is locked");
  traffic_.complete_all(until);
  traffic_.report_refusal();
}

}  // namespace farside::rma
