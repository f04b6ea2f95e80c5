#pragma once

#include <map>
#include <memory>
#include <unordered_map>

#include "base/error.hpp"
#include "runtime/job.hpp"
#include "shmem/shortcuts.hpp"

namespace farside::shmem {

/// The world's number for a team's PE. Throws if the team has no such PE.
inline int member(std::span<const int> world_pes, int pe) {
  if (pe < 0 || pe >= std::ssize(world_pes))
    fail(Fault::rank, "there is no PE {} in a team of {}", pe, world_pes.size());
  return world_pes[pe];
}

struct Team {
  Team(std::shared_ptr<const Group> members, std::uint64_t identity, shmem_team_t predefined)
      : communicator(std::move(members), identity), root(predefined) {}

  runtime::Communicator communicator;
  /// The predefined team that it descends from, which is its atomicity domain.
  shmem_team_t root;
  shmem_team_config_t config{};

  [[nodiscard]] const Group& group() const noexcept { return *communicator.group(); }
  [[nodiscard]] int world_pe(int pe) const { return member(group().world_ranks(), pe); }
};

/// The PEs start, start + stride and so on, as a parent team numbers them.
struct Progression {
  std::int64_t start;
  std::int64_t stride;
  std::int64_t size;

  [[nodiscard]] bool fits_in(int pes) const noexcept;
  [[nodiscard]] bool contains(int pe) const noexcept;
  auto operator<=>(const Progression&) const = default;  // NOLINT(modernize-use-nullptr): it means <=>'s own 0
};

/// This PE's teams and contexts. Handles are never reused, so a stale one is always told apart. Thread-safe.
class Teams {
 public:
  Teams(runtime::Job& job, std::uint64_t identity);
  Teams(const Teams&) = delete;
  Teams& operator=(const Teams&) = delete;
  ~Teams();

  Team& world() noexcept { return *world_; }
  /// These two throw for an invalid or destroyed handle.
  Team& find(shmem_team_t handle);
  [[nodiscard]] const Context& find(shmem_ctx_t handle) const;

  /// Called by the whole parent, and takes no message. Gives those outside `members` SHMEM_TEAM_INVALID.
  shmem_team_t split(Team& parent, const Progression& members, const shmem_team_config_t& config);
  void destroy(shmem_team_t handle);

  /// The team behind an active set, made on first use. Collectives with different lanes may run at the same time.
  Team& active_set(const Progression& members, std::uint64_t lane);

  shmem_ctx_t make_context(shmem_team_t team);
  void destroy(shmem_ctx_t handle);

 private:
  std::unique_ptr<Team> make_team(std::vector<int> world_pes, std::uint64_t identity, shmem_team_t root);
  Team& add(shmem_team_t handle, std::unique_ptr<Team> team);

  runtime::Job& job_;
  std::uint64_t identity_;
  SpinLock lock_;
  HandleTable<shmem_team_t, Team> teams_;
  std::map<std::pair<Progression, std::uint64_t>, std::unique_ptr<Team>> active_sets_;
  std::unordered_map<shmem_ctx_t, Context> contexts_;
  Team* world_;
  Context default_context_;
};

}  // namespace farside::shmem
