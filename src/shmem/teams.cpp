#include "shmem/teams.hpp"

#include <numeric>

#include "base/error.hpp"
#include "shmem/checking.hpp"

namespace farside::shmem {
namespace {

constexpr auto derive_identity = runtime::Communicator::derive_identity;
enum Distinction : std::uint64_t { world_team, shared_team, active_sets };

template <class Handle>
Handle new_handle() noexcept {
  static constinit std::atomic<std::uintptr_t> next{16};  // after the predefined ones
  return reinterpret_cast<Handle>(next.fetch_add(1, std::memory_order_relaxed));
}

std::vector<int> world_pes_of(const Group& parent, const Progression& members) {
  std::vector<int> pes;
  for (int i = 0; i < members.size; ++i) {
    pes.push_back(parent.world_rank(static_cast<int>(members.start + i * members.stride)));
  }
  return pes;
}

}  // namespace

bool Progression::fits_in(int pes) const noexcept {
  const std::int64_t last = start + (size - 1) * stride;
  return size > 0 && (stride != 0 || size == 1) && std::min(start, last) >= 0 && std::max(start, last) < pes;
}

bool Progression::contains(int pe) const noexcept {
  const std::int64_t index = stride == 0 ? 0 : (pe - start) / stride;
  return index >= 0 && index < size && start + index * stride == pe;
}

Teams::Teams(runtime::Job& job, std::uint64_t identity) : job_(job), identity_(identity) {
  std::vector<int> all(job.fabric().placement().host.size());
  std::iota(all.begin(), all.end(), 0);
  world_ = &add(SHMEM_TEAM_WORLD, make_team(std::move(all), derive_identity(identity, world_team), SHMEM_TEAM_WORLD));
  const std::span<const int> near = world_->group().near_ranks();
  add(SHMEM_TEAM_SHARED,
      make_team({near.begin(), near.end()}, derive_identity(identity, shared_team), SHMEM_TEAM_SHARED));
  default_context_ = {SHMEM_TEAM_WORLD, world_->group().world_ranks()};
}

Teams::~Teams() {
  contexts.clear();
  teams_.delete_all();
}

std::unique_ptr<Team> Teams::make_team(std::vector<int> world_pes, std::uint64_t identity, shmem_team_t root) {
  // Teams that one call makes side by side have different first members.
  identity = derive_identity(identity, static_cast<std::uint64_t>(world_pes.front()));
  return std::make_unique<Team>(job_.make_group(std::move(world_pes)), identity, root);
}

Team& Teams::add(shmem_team_t handle, std::unique_ptr<Team> team) { return *teams_.insert(handle, team.release()); }

Team& Teams::find(shmem_team_t handle) {
  if (handle == SHMEM_TEAM_INVALID) fail(Fault::group, "the team is SHMEM_TEAM_INVALID");
  Team* team = teams_.find(handle);
  if (team == nullptr) fail(Fault::group, "the team has been destroyed, or never existed");
  return *team;
}

const Context& Teams::find(shmem_ctx_t handle) const {
  if (handle == SHMEM_CTX_DEFAULT) return default_context_;
  if (handle == SHMEM_CTX_INVALID) fail(Fault::argument, "the context is SHMEM_CTX_INVALID");
  const Context* context = contexts.find(handle);
  if (context == nullptr) fail(Fault::argument, "the context has been destroyed, or never existed");
  return *context;
}

shmem_team_t Teams::split(Team& parent, const Progression& members, const shmem_team_config_t& config) {
  const std::uint64_t identity = parent.communicator.next_identity();
  if (!members.contains(parent.group().self())) return SHMEM_TEAM_INVALID;
  const auto handle = new_handle<shmem_team_t>();
  add(handle, make_team(world_pes_of(parent.group(), members), identity, parent.root)).config = config;
  return handle;
}

void Teams::destroy(shmem_team_t handle) {
  if (find(handle).root == handle) fail(Fault::group, "a predefined team cannot be destroyed");
  const std::scoped_lock lock(lock_);
  std::erase_if(contexts_, [&](const auto& entry) {
    if (entry.second.team == handle) checked::destroy(entry.first);
    return entry.second.team == handle && contexts.erase(entry.first) != nullptr;
  });
  delete teams_.erase(handle);
}

Team& Teams::active_set(const Progression& members, std::uint64_t lane) {
  const std::scoped_lock lock(lock_);
  std::unique_ptr<Team>& team = active_sets_[{members, lane}];
  if (team == nullptr) {
    std::uint64_t identity = derive_identity(derive_identity(identity_, active_sets), lane);
    for (const std::int64_t number : {members.stride, members.size}) identity = derive_identity(identity, number);
    team = make_team(world_pes_of(world_->group(), members), identity, SHMEM_TEAM_WORLD);
  }
  return *team;
}

shmem_ctx_t Teams::make_context(shmem_team_t team) {
  const Context context{team, find(team).group().world_ranks()};
  const auto handle = new_handle<shmem_ctx_t>();
  const std::scoped_lock lock(lock_);
  contexts.insert(handle, &(contexts_[handle] = context));
  return handle;
}

void Teams::destroy(shmem_ctx_t handle) {
  if (&find(handle) == &default_context_) fail(Fault::argument, "the default context cannot be destroyed");
  const std::scoped_lock lock(lock_);
  contexts.erase(handle);
  contexts_.erase(handle);
}

}  // namespace farside::shmem
