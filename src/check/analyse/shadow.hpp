// For each byte of one process's memory, the accesses that a later one might race with.
#pragma once

#include <array>
#include <functional>
#include <map>
#include <memory>

#include "check/analyse/clock.hpp"
#include "check/analyse/finding.hpp"

namespace farside::check {

/// The one-sided calls of one process to one target, through one window or context.
struct Route {
  std::array<Timeline, 2> stages;
  Timeline fenced;  ///< "complete" here means that a shmem_fence has followed
  Clock grant;      ///< what precedes the present epoch's accesses to the target
  std::array<bool, 2> used_grant{};

  Timeline& timeline(model::Stage stage) { return stages[static_cast<int>(stage)]; }
};

/// An access. All the bytes that it touches share one of these.
struct Use {
  Party party;
  Stamp issued{};
  std::shared_ptr<Route> route{};
  bool pending = false;                  ///< false if it was complete when its call returned
  std::shared_ptr<Timeline> shortcut{};  ///< a request or a flag that completes it too

  /// Whether it is complete before the point whose clock is `now`.
  [[nodiscard]] bool done(const Clock& now) const;
  /// Whether any thread has completed it.
  [[nodiscard]] bool done() const;

 private:
  friend class Shadow;
  // Its standing against the latest access that met it, so that each pair is judged once.
  std::uint64_t judged_for_ = 0;
  bool races_ = false;
  bool obsolete_ = false;
};

class Shadow {
 public:
  /// `again` is set if this pair has already been reported for other bytes.
  using OnRace = std::function<void(const Use& earlier, model::Range bytes, bool again)>;

  /// Adds an access that begins at `now`. `serial` differs for each `use`, and is not 0.
  void add(model::Range range, const std::shared_ptr<Use>& use, std::uint64_t serial, const Clock& now,
           const OnRace& on_race);
  void forget(model::Range range);
  /// Drops the accesses that are complete before what `floor` gives for their bytes, and keeps the marks of the others.
  void sweep(const std::function<const Clock&(model::Range)>& floor);
  [[nodiscard]] std::size_t size() const { return pieces_.size(); }

 private:
  struct Piece {
    std::uint64_t end;
    std::vector<std::shared_ptr<Use>> uses;
  };
  using Pieces = std::map<std::uint64_t, Piece>;

  /// Returns the first piece at or after the address, splitting one that straddles it.
  Pieces::iterator split_at(std::uint64_t address);
  /// Joins a piece to the one before it, if they are adjacent and alike. Returns the piece after it.
  Pieces::iterator coalesce(Pieces::iterator piece);

  Pieces pieces_;
};

}  // namespace farside::check
