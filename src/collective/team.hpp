#pragma once

#include "base/host.hpp"
#include "collective/engine.hpp"
#include "collective/topology.hpp"

namespace farside::collective {

/// The collectives of one group. All members make the same calls in the same order, one thread at a time, and never
/// under the fabric's lock. The fabric must join the group. Making a team takes no message, and destroying one lets
/// what it has started run on. Arguments are the caller's to check, except where it says otherwise.
class Team final : public Exchange {
 public:
  /// `identity` is the same on all members, and no other team of theirs ever has it.
  Team(Engine& engine, std::shared_ptr<const Group> group, std::uint64_t identity);
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;
  ~Team() override { engine_.close_lane(lane_); }

  /// Polls until the collective is done. Throws Fault::operation for a reduction that the element lacks, and
  /// Fault::truncation afterwards if a block did not fit.
  void perform(const Call& call) {
    Run run;
    start(call, run, Engine::Caller::waits);
    run.wait();
    engine_.fabric().tick();  // A rank that always comes last never waits, and would never drive the host.
    run.check();
  }
  /// Returns at once. `run` must be new. The collective gets done even if this thread never polls again.
  void start(const Call& call, Run& run) { start(call, run, Engine::Caller::may_leave); }

  // Shorthands for perform(), on plain bytes.
  void barrier() { perform({}); }
  void allgather(std::span<const std::byte> mine, std::span<std::byte> all) override;
  void allreduce(std::span<std::byte> values, layout::Op op, layout::Element element);

 private:
  friend class Persistent;

  void start(const Call& call, Run& run, Engine::Caller caller);
  void plan_alone(const Call& call, Run& run) const;

  Engine& engine_;
  std::shared_ptr<const Group> group_;
  Topology topology_;
  Lane& lane_;
  std::uint64_t last_identity_;
};

/// A collective that is planned once and started many times. Members make theirs in the order of the team's other
/// calls, but may start them in any order: each has a lane of its own. It may outlive its team.
class Persistent {
 public:
  Persistent(Team& team, const Call& call);
  Persistent(const Persistent&) = delete;
  Persistent& operator=(const Persistent&) = delete;
  /// The run must be done.
  ~Persistent() { engine_.close_lane(*lane_); }

  /// The run must be done, as it is at first.
  void start() { engine_.start(*lane_, run_, Engine::Caller::may_leave, engine_.fabric().lock()); }
  [[nodiscard]] Run& run() noexcept { return run_; }

 private:
  Engine& engine_;
  Lane* lane_;
  Run run_;
};

}  // namespace farside::collective
