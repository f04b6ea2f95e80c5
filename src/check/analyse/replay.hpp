// Applies the memory model to the events of one run.
#pragma once

#include <deque>
#include <set>
#include <span>
#include <string_view>
#include <unordered_map>

#include "check/analyse/shadow.hpp"

namespace farside::check {

/// An event, with what follows it. Its kind tells how that is to be read.
struct Record {
  const model::Event& event;
  std::span<const std::byte> extra;

  template <class T>
  [[nodiscard]] std::span<const T> as() const {
    return {reinterpret_cast<const T*>(extra.data()), extra.size() / sizeof(T)};
  }
  [[nodiscard]] std::string_view text() const { return {as<char>().data(), extra.size()}; }
};

/// Takes each process's events in their order. Between processes any order will do, since an event that depends on
/// one still to come is put off.
class Replay {
 public:
  explicit Replay(int ranks) : processes_(ranks), turns_(ranks, 1) {}

  /// False, with nothing changed, if the event has to wait for another process. With `force` it never waits, and
  /// goes without the ordering that it would have had.
  bool apply(int rank, const Record& record, bool force = false);

  [[nodiscard]] const std::deque<Finding>& findings() const { return findings_; }
  [[nodiscard]] std::int64_t calls() const { return calls_; }
  [[nodiscard]] bool instrumented() const { return instrumented_; }
  [[nodiscard]] bool finalised() const;
  /// How many pieces of memory, flags and locks are being remembered.
  [[nodiscard]] std::size_t footprint() const;

 private:
  struct Thread {
    Stamp now{};
    Clock clock;
    std::shared_ptr<Timeline> announced;
    bool alive = false;
  };

  /// A window or a context, as one process uses it.
  struct Scope {
    std::map<int, std::shared_ptr<Route>> routes;
    Clock grant;  ///< of an opening fence
  };

  struct Window {
    std::uint64_t base = 0;
    std::uint64_t unit = 1;
    WindowName name;
  };

  /// Memory that belongs to a window: this process's own part, or its mapping of the part of `owner`.
  struct Region {
    model::Range range;
    std::uint64_t window;
    int owner;
  };

  /// A location that atomics write. Whoever reads it learns what their callers knew.
  struct Flag {
    Clock clock;
    std::shared_ptr<Timeline> riders = std::make_shared<Timeline>();
    std::map<std::shared_ptr<Route>, Clock> fenced;  ///< puts that were delivered before it was written
  };

  struct Process {
    std::deque<Thread> threads;
    std::unordered_map<std::uint64_t, Clock> unborn;  ///< what the threads that are yet to start will inherit
    Clock floor;  ///< what all its threads knew at a sweep; objects that know no more are dropped
    std::vector<const Site*> sites{nullptr};
    std::unordered_map<std::uint64_t, Window> windows;
    std::unordered_map<std::uint64_t, Scope> scopes;
    std::unordered_map<std::uint64_t, std::pair<std::shared_ptr<Timeline>, std::shared_ptr<Route>>> requests;
    std::unordered_map<std::uint64_t, Clock> objects;
    std::map<std::uint64_t, Flag> flags;
    std::vector<Region> regions;
    Shadow shadow;
    int windows_made = 0;
    bool finalised = false;
  };

  struct Lock {
    Clock released;
    Clock released_exclusively;
  };

  struct Meeting {
    std::map<int, Clock> arrivals;
    Clock all;
    int members = 0;
    int left = 0;
  };

  /// What every handler needs.
  struct Step {
    int rank;
    Process& process;
    Thread& thread;
    const model::Event& event;
    std::span<const model::Range> ranges;
    std::span<const model::Blocks> blocks;
  };

  /// Communicator, sender, receiver and tag.
  using Channel = std::tuple<std::uint64_t, int, int, std::uint64_t>;

  [[nodiscard]] bool ready(int rank, const Record& record) const;
  Thread& thread_of(Process& process, std::uint32_t number);
  static const std::shared_ptr<Route>& route_of(Process& process, std::uint64_t scope, int target);
  [[nodiscard]] static Party party_of(const Step& step);
  /// The address that the event's displacement stands for; nothing if the target has no such window.
  [[nodiscard]] std::optional<std::uint64_t> target_address(const model::Event& event) const;
  void sweep();

  // replay_memory.cpp
  void change_windows(const Step& step);
  void access(const Step& step);
  void access_own_memory(const Step& step, const std::shared_ptr<Use>& use);
  void add_use(int owner, std::span<const model::Blocks> blocks, const std::shared_ptr<Use>& use, const Clock& now);
  void note_race(const Use& earlier, const Use& later, const Clock& now, int owner, model::Range bytes, bool again);
  void misuse(const Step& step, std::string_view rule);

  // replay_order.cpp
  static void complete(const Step& step);
  void pass_flags(const Step& step);
  static void grant(const Step& step, int target, const Clock& clock, bool deferred);
  void lock(const Step& step);
  void unlock(const Step& step);
  void receive(const Step& step);
  void arrive(const Step& step);
  void leave(const Step& step);

  std::vector<Process> processes_;
  std::vector<std::uint64_t> turns_;  ///< the next ticket of each counter
  std::uint32_t thread_count_ = 0;
  std::set<Site> sites_;
  std::unordered_map<std::uint64_t, std::map<int, Lock>> locks_;
  std::map<Channel, std::deque<Clock>> messages_;
  std::map<std::pair<std::uint64_t, std::uint64_t>, Meeting> meetings_;

  std::deque<Finding> findings_;
  std::map<std::tuple<const Site*, const Site*, model::Actor, model::Actor>, Finding*> folded_;
  std::pair<Finding*, std::uint64_t> growing_{};  ///< the newest finding, and the serial of its second access
  std::uint64_t serial_ = 0;
  std::int64_t calls_ = 0;
  bool instrumented_ = false;
  std::size_t work_since_sweep_ = 0;
  std::size_t footprint_after_sweep_ = 0;
  Clock scratch_;
  std::vector<model::Blocks> placed_;
};

}  // namespace farside::check
