// Happens-before as vector clocks, and the completion of one-sided accesses as marks on such clocks.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace farside::check {

/// A point in one thread's life. Threads are numbered over the whole job.
struct Stamp {
  std::uint32_t thread;
  std::uint64_t tick;

  friend bool operator==(const Stamp&, const Stamp&) = default;
};

/// For each thread, the last of its ticks that happens before some point.
class Clock {
 public:
  [[nodiscard]] std::uint64_t operator[](std::size_t thread) const {
    return thread < ticks_.size() ? ticks_[thread] : 0;
  }
  [[nodiscard]] bool covers(Stamp stamp) const { return (*this)[stamp.thread] >= stamp.tick; }
  [[nodiscard]] bool covers(const Clock& other) const;
  [[nodiscard]] bool empty() const { return ticks_.empty(); }

  void raise(Stamp stamp) {
    if (stamp.thread >= ticks_.size()) ticks_.resize(stamp.thread + 1);
    ticks_[stamp.thread] = std::max(ticks_[stamp.thread], stamp.tick);
  }
  void join(const Clock& other);
  void meet(const Clock& other);

 private:
  std::vector<std::uint64_t> ticks_;
};

/// When the accesses of one class, such as one process's writes to one target, were complete. A flush costs one
/// mark however many accesses it completes, and any number of threads may learn of a completion separately.
class Timeline {
 public:
  void issue(Stamp access);
  /// The accesses whose issue `issued` covers are complete at `at`.
  void complete(const Clock& issued, Stamp at);

  /// Whether the access is complete before the point whose clock is `now`.
  [[nodiscard]] bool done(Stamp access, const Clock& now) const;
  /// Whether any thread has completed it.
  [[nodiscard]] bool done(Stamp access) const;
  /// Covers the accesses that are complete before `now`.
  [[nodiscard]] Clock frontier(const Clock& now) const;

  /// Spares the marks that answer for this access from the next `prune`.
  void keep(Stamp access);
  void prune();

 private:
  struct Mark {
    std::uint64_t issued;
    std::uint64_t at;
    bool kept = false;
  };
  struct Lane {
    std::uint32_t issuer;
    std::uint32_t completer;
    std::vector<Mark> marks;  ///< never empty; both ticks rise
  };

  /// The index of the first mark that completes the access, or -1.
  static std::ptrdiff_t first_mark(const Lane& lane, Stamp access);

  std::vector<Stamp> last_issued_;
  std::vector<Lane> lanes_;
};

}  // namespace farside::check
