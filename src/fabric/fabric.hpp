#pragma once

#include <chrono>
#include <memory>
#include <mutex>
#include <vector>

#include "base/group.hpp"
#include "base/host.hpp"
#include "base/options.hpp"
#include "fabric/agent.hpp"
#include "fabric/farewell.hpp"
#include "fabric/machine.hpp"
#include "fabric/peer.hpp"
#include "fabric/promotion/promoter.hpp"
#include "fabric/ring.hpp"

namespace farside::fabric {

class Network;
class Rdma;

/// Work that whoever polls carries on, under the fabric's lock. It never waits or throws.
class Task {
 public:
  enum class State : std::uint8_t {
    done,       ///< the fabric has let go of it; it may already be destroyed
    moved,      ///< it got further
    blocked,    ///< it must be tried again: it waits for room in a link, or for a flag in shared memory
    listening,  ///< only a message can get it further, so the agent may sleep until one comes
  };
  virtual ~Task() = default;
  /// Does a bounded piece of work: some tens of microseconds at most.
  virtual State advance() noexcept = 0;
};

/// This process's end of everything that joins the job's ranks.
class Fabric {
  using Clock = std::chrono::steady_clock;
  /// A sleeper is the agent, or a waiter that takes a nap.
  enum class Leaver : std::uint8_t { waiter, passer_by, sleeper };

 public:
  /// Collective over the host's world. An Error is thrown on every rank or on none.
  Fabric(Host& host, const Options& options);
  ~Fabric();
  /// Collective. Returns when no rank needs this one any more, and ends all polling, so that receivers and tasks may
  /// be destroyed.
  void finish();
  /// Collective, after finish() and after the last call to the host before its own end.
  void take_leave();

  [[nodiscard]] const Placement& placement() const noexcept { return machine_.placement(); }
  /// Whether the group's members can all reach each other. They all get the same answer.
  [[nodiscard]] bool joins(const Group& group) const noexcept { return network_ != nullptr || !group.spans_hosts(); }
  /// Whether this machine has more ranks than cores for them.
  [[nodiscard]] bool crowded() const noexcept { return machine_.crowded(); }
  [[nodiscard]] bool threaded() const noexcept { return threaded_; }

  Heap& heap() noexcept { return machine_.heap(); }
  /// Null unless that world rank is on this machine.
  Neighbour* neighbour(int rank) noexcept { return machine_.neighbour(rank); }
  Neighbour& self() noexcept { return machine_.self(); }
  Promoter& promoter() noexcept { return promoter_; }

  /// Guards links, tasks, and all that receivers touch. Never wait for a peer to poll while holding it.
  [[nodiscard]] std::unique_lock<SpinLock> lock() noexcept { return std::unique_lock(lock_); }
  /// Under the lock. Connects on first use; the reference stays valid. Not for this rank itself.
  Peer& peer(int rank);
  /// Null unless this rank can use RDMA between hosts.
  [[nodiscard]] Rdma* rdma() const noexcept { return rdma_; }
  /// Under the lock. Set before any peer can send on the channel.
  void set_receiver(Channel channel, Receiver* receiver) noexcept {
    receivers_[static_cast<std::size_t>(channel)] = receiver;
  }
  /// Under the lock, but not from inside a task's advance(). The task must live until it is done.
  void start(Task& task) { tasks_.push_back(&task); }
  /// From now on, messages are taken in while the program computes. The two calls below imply it.
  void start_agent() noexcept { agent_.start(); }
  /// Not under the lock. The caller goes back to the program, so the agent is to carry the tasks on.
  void hand_over() {
    start_agent();
    self().alert();
  }
  /// The same, but the agent comes after up to `delay`, and only once for any number of calls in that time.
  void summon_agent(std::chrono::nanoseconds delay) noexcept {
    start_agent();
    agent_.alarm().set_within(delay);
  }

  /// Takes in messages and advances tasks, unless another thread is at it. Whether anything happened.
  bool poll();
  /// As poll(), for a caller that goes back to the program afterwards: the agent gets what is left.
  void poll_in_passing() {
    if (poll_before_leaving(Leaver::passer_by, time_of_arrival())) hand_over();
  }

  /// Under the lock: polls until `ready()`, or for about as long as announcing a Wait would cost. It does not poll at
  /// all where others act on that news, by waking the agent or by taking another route to a window.
  template <class Ready>
  void poll_briefly(Ready&& ready) {
    constexpr int most_polls = 48;
    if (crowded() || wants_polling() || network_ != nullptr ||
        self().mailbox().listening.load(std::memory_order_relaxed))
      return;
    for (int polls = 0; polls < most_polls; ++polls) {
      poll_within_host();
      if (ready()) return;
      relax_cpu();
    }
  }

  /// Polls, and drives the host, until `ready()`. That runs outside the lock, and may take it.
  template <class Ready>
  void wait_until(Ready&& ready) {
    if (ready()) return;
    Wait wait(*this);
    do {
      wait.pause();
    } while (!ready());
  }

  /// For calls that a program may spin on, such as flush and test: now and then, polls and drives the host.
  void tick() {
    // Threads may lose each other's ticks, which does no harm.
    const int left = ticks_left_.load(std::memory_order_relaxed) - 1;
    ticks_left_.store(left, std::memory_order_relaxed);
    if (left <= 0) [[unlikely]] {
      catch_up();
    }
  }

  /// What tick() does now and then.
  void catch_up();

  /// Counts the reasons for which a thread that would block in the host should poll here instead.
  void want_polling(int change) noexcept { reasons_to_poll_.fetch_add(change, std::memory_order_relaxed); }
  [[nodiscard]] bool wants_polling() const noexcept { return reasons_to_poll_.load(std::memory_order_relaxed) > 0; }

  /// One wait of one thread, during which neighbours see this process as polling.
  class Wait {
   public:
    explicit Wait(Fabric& fabric) noexcept;
    Wait(const Wait&) = delete;
    Wait& operator=(const Wait&) = delete;
    ~Wait();
    /// Polls once. The longer nothing happens, the more it gives way: it spins, then yields, then naps.
    void pause();

   private:
    void give_way();
    void begin_polling() noexcept;
    void end_polling(Leaver who);

    Fabric& fabric_;
    unsigned polls_ = 0;
    unsigned idle_polls_ = 0;
    Clock::time_point arrived_;
    Clock::time_point idle_since_;
    Clock::time_point resumed_;
  };

 private:
  friend class Agent;

  /// Only the network wants to know, so a job on one host is spared the clock.
  [[nodiscard]] Clock::time_point time_of_arrival() const noexcept {
    return network_ == nullptr ? Clock::time_point() : Clock::now();
  }
  bool poll_locked(bool with_network);
  void poll_within_host();
  bool network_has_turn() noexcept;
  bool poll_rings();
  void accept_rings();
  bool advance_tasks();
  /// The last poll of a thread that stops polling. Whether work is left that no message will call it back to.
  bool poll_before_leaving(Leaver who, Clock::time_point arrived);
  bool leaves_network_to_agent(Leaver who, Clock::time_point arrived) noexcept;

  Host& host_;
  bool threaded_;
  std::atomic<int> ticks_left_{0};
  std::atomic<int> reasons_to_poll_{0};
  Machine machine_;

  SpinLock lock_;
  Promoter promoter_{machine_, lock_};
  Farewell farewell_;
  Receivers receivers_{nullptr, nullptr, &farewell_};
  std::unique_ptr<Network> network_;
  Rdma* rdma_;
  unsigned network_turns_ = 0;
  std::vector<RingReader> rings_;
  std::vector<std::unique_ptr<Peer>> peers_;
  std::vector<Peer*> backlogged_;
  std::vector<Task*> tasks_;
  bool tasks_blocked_ = false;

  Agent agent_;  // last: its thread stops before the rest is destroyed
};

}  // namespace farside::fabric
