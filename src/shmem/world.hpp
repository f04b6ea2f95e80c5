#pragma once

#include "collective/team.hpp"
#include "shmem/settings.hpp"
#include "shmem/stop_notice.hpp"
#include "shmem/symmetric_heap.hpp"

namespace farside::shmem {

/// OpenSHMEM in this process, from the first init to the last finalize.
class World {
 public:
  /// Null outside that time.
  static inline constinit World* current = nullptr;
  static World& required();

  /// Collective. `only_thread` says that the program has no thread but the caller.
  World(runtime::Job& job, const Settings& settings, int thread_level, bool only_thread);
  /// Collective. Afterwards the world may be destroyed.
  void close();

  [[nodiscard]] int pe() const noexcept { return group_.self(); }
  [[nodiscard]] int pes() const noexcept { return group_.size(); }
  [[nodiscard]] bool is_near(int pe) const noexcept { return group_.near_indices()[pe] >= 0; }
  [[nodiscard]] bool spans_hosts() const noexcept { return group_.spans_hosts(); }
  [[nodiscard]] bool runs_same_executable(int pe) const noexcept { return strangers_.empty() || !strangers_[pe]; }
  [[nodiscard]] int thread_level() const noexcept { return thread_level_; }
  /// Whether any PE may call from several threads at once.
  [[nodiscard]] bool threaded() const noexcept { return threaded_; }

  fabric::Fabric& fabric() noexcept { return job_.fabric(); }
  Teams& teams() noexcept { return teams_; }
  Segments& segments() noexcept { return segments_; }
  SymmetricHeap& heap() noexcept { return *heap_; }
  StopNotice& stop_notice() noexcept { return stop_notice_; }
  collective::Team& collectives(Team& team) {
    if (caller.stops_job) finish_global_exit();
    return job_.team_of(team.communicator);
  }

  /// Throws for a bad context, or a number that its team does not have.
  [[nodiscard]] int world_pe(shmem_ctx_t ctx, int pe) const { return member(teams_.find(ctx).world_pes, pe); }

  /// Completes all of this PE's operations, or those to one world PE.
  void quiet();
  void quiet(int pe);
  /// Whether operations on another host take effect in the order of their calls. Two RDMA puts need not.
  [[nodiscard]] bool keeps_order() noexcept { return fabric().rdma() == nullptr; }
  /// Sends what is waiting for company on the way to a PE.
  void push(int pe);
  /// For a call that a program may spin on: makes progress if that is due.
  void keep_moving();

 private:
  void describe_segments();

  runtime::Job& job_;
  int thread_level_;
  bool threaded_ = false;
  std::vector<bool> strangers_;
  StopNotice stop_notice_;
  Teams teams_;
  const Group& group_;
  std::optional<SymmetricHeap> heap_;  // outlives the windows on it
  Segments segments_;
};

/// Runs what a call does when it takes no shortcut, given the world.
template <class Body>
auto in_world(Body&& body) noexcept {
  return guarded([&] { return body(World::required()); });
}

}  // namespace farside::shmem
