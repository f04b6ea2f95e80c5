// For each byte of one process's memory, the accesses that a later one might race with.
#pragma once

#include <array>
#include <functional>
#include <map>
#include <memory>
#include <span>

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
  bool reported_ = false;
};

/// The same bytes in rising order, with none twice.
std::vector<model::Range> sorted_ranges(std::span<const model::Blocks> blocks);

/// Most accesses go into a map from bytes to accesses. A few large strided ones are kept whole beside it, and only
/// taken apart against an access that they would race with: an iterative code then costs nothing for each row.
class Shadow {
 public:
  /// An access that begins at `now`. `serial` differs for each `use`, and is not 0.
  struct Arrival {
    const std::shared_ptr<Use>& use;
    std::uint64_t serial;
    const Clock& now;
  };
  /// `again` is set if this pair has already been reported for other bytes.
  using OnRace = std::function<void(const Use& earlier, model::Range bytes, bool again)>;

  /// Returns the number of ranges that it has put in the map.
  std::size_t add(std::span<const model::Blocks> blocks, const Arrival& arrival, const OnRace& on_race);
  void forget(model::Range range);
  /// Drops the accesses that are complete before what `floor` gives for their bytes, and keeps the others' marks.
  void sweep(const std::function<const Clock&(model::Range)>& floor);
  [[nodiscard]] std::size_t size() const { return pieces_.size() + wholes_.size(); }

 private:
  struct Piece {
    std::uint64_t end;
    std::vector<std::shared_ptr<Use>> uses;
  };
  using Pieces = std::map<std::uint64_t, Piece>;

  struct Whole {
    std::shared_ptr<Use> use;
    Clock now;
    std::vector<model::Blocks> blocks;
    model::Range hull;
    std::vector<model::Range> ranges{};  ///< made on first need

    const std::vector<model::Range>& take_apart();
  };

  static void judge(Use& earlier, const Arrival& arrival);
  static void report(Use& earlier, model::Range bytes, const OnRace& on_race);
  static void report_overlaps(Use& earlier, model::Range bytes, Whole& whole, const OnRace& on_race);
  /// False, with nothing done, if it meets so many pieces that it is better put among them.
  bool add_whole(Whole whole, std::size_t ranges, const Arrival& arrival, const OnRace& on_race);
  void add_range(model::Range range, const Arrival& arrival, const OnRace& on_race);
  /// Moves its bytes into the map, and returns how many ranges those are.
  std::size_t dissolve(Whole& whole);

  /// Returns the first piece at or after the address, splitting one that straddles it.
  Pieces::iterator split_at(std::uint64_t address);
  /// Joins a piece to the one before it, if they are adjacent and alike. Returns the piece after it.
  Pieces::iterator coalesce(Pieces::iterator piece);

  Pieces pieces_;
  std::vector<Whole> wholes_;  ///< oldest first
  std::uint64_t dissolved_ = 0;
};

}  // namespace farside::check
