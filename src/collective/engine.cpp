#include "collective/engine.hpp"

#include <bit>

#include "base/error.hpp"
#include "collective/lane.hpp"

namespace farside::collective {
namespace {

using namespace std::chrono_literals;

/// What a lane may move in one turn under the fabric's lock.
constexpr Bytes turn = 224 << 10;

/// When the agent looks in on a caller that is expected to copy for itself, in case it does not.
constexpr auto check_on_caller = 4ms;
/// The same where all that is left is to take a few messages in, which holds nobody up until a window is full.
constexpr auto check_on_inbox = 10ms;

/// How long the last messages of a burst may wait for more.
constexpr auto longest_hold = 100us;

constexpr std::size_t most_spare_scratch = 4;

/// Peers are waiting for this rank, and no caller could put that right.
[[noreturn]] void give_up(const std::exception& error) { die(compose("a collective failed: {}", {error.what()})); }

}  // namespace

Engine::Engine(fabric::Fabric& fabric) : fabric_(fabric), staging_(fabric.heap(), fabric.placement().self) {
  const auto lock = fabric_.lock();
  fabric_.set_receiver(fabric::Channel::collective, this);
}

Engine::~Engine() = default;

Lane* Engine::find_lane(std::uint64_t identity, bool make) {
  if (recent_lane_ != nullptr && recent_lane_->identity() == identity) [[likely]] {
    return recent_lane_;
  }
  if (const auto found = lanes_.find(identity); found != lanes_.end()) return recent_lane_ = found->second.get();
  if (!make) return nullptr;
  return recent_lane_ = lanes_.emplace(identity, std::make_unique<Lane>(*this, identity)).first->second.get();
}

Lane& Engine::open_lane(std::uint64_t identity, std::shared_ptr<const Group> group) {
  const auto lock = fabric_.lock();
  Lane& lane = *find_lane(identity, true);
  lane.open(std::move(group));
  return lane;
}

void Engine::close_lane(Lane& lane) noexcept {
  const auto lock = fabric_.lock();
  lane.closed = true;
  erase_if_finished(lane);
}

void Engine::erase_if_finished(Lane& lane) noexcept {
  if (!lane.closed || !lane.idle() || lane.listed) return;
  recent_lane_ = nullptr;
  lanes_.erase(lane.identity());
}

void Engine::start(Lane& lane, Run& run, Caller caller, std::unique_lock<SpinLock> lock) noexcept try {
  const bool first = lane.idle();
  run.engine_ = this;
  run.blocking_ = caller == Caller::waits;
  run.truncated_ = run.schedule_->truncated;
  run.done_.store(false, std::memory_order_relaxed);
  lane.enqueue(run);
  backlogged_ = false;
  if (first) {
    ++busy_lanes_;
    if (run.schedule_->heavy() && caller == Caller::may_leave) {
      list(lane);
    } else if (caller == Caller::may_leave && lane.spans_hosts()) {
      begin_between_hosts(lane);
    } else {
      advance_lane(lane);
      push();
    }
  }
  if (lane.idle()) return;
  if (!busy()) fabric_.start(*this);
  is_task_.store(true, std::memory_order_relaxed);
  if (run.blocking_) return run.poll_briefly();
  const bool may_borrow = run.schedule_->traffic >= least_lent;  // and a lender waits until its buffer is returned
  if (may_borrow || backlogged_ || lane.owes_sends()) return choose_who_copies(lane, run, std::move(lock));
  lock.unlock();
  fabric_.summon_agent(check_on_inbox);
} catch (const std::exception& error) {
  give_up(error);
}

/// The agent always comes in the end, so a wrong guess costs only some overlap, or a needless wake-up.
void Engine::choose_who_copies(const Lane& lane, Run& run, std::unique_lock<SpinLock> lock) noexcept {
  constexpr std::uint64_t kinds = 31;
  const auto magnitude = std::bit_width(static_cast<std::uint64_t>(run.schedule_->traffic));
  Habit& habit =
      habits_[(lane.identity() + static_cast<std::uint64_t>(run.kind_) + kinds * magnitude) % habits_.size()];
  const bool only_copies = !lane.spans_hosts();
  lock.unlock();
  // Even a caller that will leave gets a head start: an agent woken now would take its core before it has returned.
  fabric_.summon_agent(run.observation_.begin(habit, only_copies) ? Habit::absence : check_on_caller);
}

void Engine::receive(int from, std::span<const std::byte> message) noexcept try {
  Header header;
  std::memcpy(&header, message.data(), sizeof header);
  Lane* lane = find_lane(header.lane, header.content != Content::credit);  // Credit may outlive its lane.
  if (lane == nullptr || !lane->receive(from, header, message.subspan(sizeof header))) return;
  if (header.content == Content::data) {
    // At once, so that the next message finds its step ready and needs no copy in an inbox.
    advance_lane(*lane);
    push();
    erase_if_finished(*lane);
  } else {
    list(*lane);
  }
} catch (const std::exception& error) {
  give_up(error);
}

fabric::Task::State Engine::advance() noexcept try {
  bool moved = false;
  if (!listed_.empty()) {
    advancing_.swap(listed_);
    for (Lane* lane : advancing_) {
      lane->listed = false;
      if (!lane->idle()) moved |= advance_lane(*lane);
      push();
      erase_if_finished(*lane);
    }
    advancing_.clear();
  }
  if (busy_lanes_ == 0) {
    is_task_.store(false, std::memory_order_relaxed);
    return State::done;
  }
  if (moved) return State::moved;
  return listed_.empty() ? State::listening : State::blocked;
} catch (const std::exception& error) {
  give_up(error);
}

/// A collective that is over at once, such as a broadcast on its root, leaves the program free to start the next.
/// In a long burst of those, the messages share frames, which saves each its system call.
void Engine::begin_between_hosts(Lane& lane) {
  burst_.note_arrival(fabric::Streak::Clock::now());
  advance_lane(lane);
  push(lane.idle() && burst_.length() >= fabric::Streak::loop);
  burst_.note_departure(fabric::Streak::Clock::now());
}

/// For a busy lane. Whether it got further. push() must follow.
bool Engine::advance_lane(Lane& lane) {
  const Lane::Progress progress = lane.advance(turn);
  if (progress.unfinished) list(lane);
  if (lane.idle()) --busy_lanes_;
  return progress.moved;
}

void Engine::list(Lane& lane) {
  if (!std::exchange(lane.listed, true)) listed_.push_back(&lane);
}

void Engine::push_later(Stream& stream) {
  if (!std::exchange(stream.unpushed, true)) unpushed_.push_back(&stream);
}

void Engine::push(bool may_hold) {
  for (Stream* stream : unpushed_) {
    stream->unpushed = false;
    if (may_hold && !stream->near()) {
      fabric_.summon_agent(longest_hold);  // Any poll sends the frame.
    } else {
      stream->peer().push();
    }
    if (!stream->peer().backlogged()) continue;
    backlogged_ = true;
    fabric_.summon_agent(Habit::absence);  // The thread that polls may be about to leave.
  }
  unpushed_.clear();
}

std::vector<std::byte> Engine::take_scratch(Bytes size) {
  std::vector<std::byte> scratch;
  if (!spare_scratch_.empty()) {
    scratch = std::move(spare_scratch_.back());
    spare_scratch_.pop_back();
  }
  if (std::ssize(scratch) < size) scratch = std::vector<std::byte>(static_cast<std::size_t>(size));
  return scratch;
}

void Engine::return_scratch(std::vector<std::byte> scratch) {
  if (spare_scratch_.size() < most_spare_scratch) spare_scratch_.push_back(std::move(scratch));
}

}  // namespace farside::collective
