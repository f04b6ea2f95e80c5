// The calls that make, query and destroy teams and contexts.
#include "shmem/checking.hpp"
#include "shmem/operations.hpp"
#include "shmem/world.hpp"

namespace farside::shmem {
namespace {

constexpr int success = 0;
constexpr int failure = -1;

/// These calls answer -1 for SHMEM_TEAM_INVALID.
template <class Body>
int on_team(shmem_team_t handle, Body&& body) noexcept {
  return in_world(
      [&](World& world) { return handle == SHMEM_TEAM_INVALID ? failure : body(world, world.teams().find(handle)); });
}

/// Readies a handle for the case that the call fails.
template <class Handle>
void invalidate(Handle* handle, const char* parameter) noexcept try {
  require_pointer(handle, parameter);
  *handle = nullptr;
} catch (const std::exception& error) {
  refuse(error);
}

shmem_team_config_t masked(const shmem_team_config_t* config, long mask) {
  if ((mask & SHMEM_TEAM_NUM_CONTEXTS) == 0) return {};
  require_pointer(config, "config");
  return *config;
}

}  // namespace

int do_team_my_pe(shmem_team_t team) noexcept {
  return on_team(team, [](World&, Team& found) { return found.group().self(); });
}

int do_team_n_pes(shmem_team_t team) noexcept {
  return on_team(team, [](World&, Team& found) { return found.group().size(); });
}

int do_team_get_config(shmem_team_t team, long mask, shmem_team_config_t* config) noexcept {
  return on_team(team, [&](World&, Team& found) {
    if ((mask & SHMEM_TEAM_NUM_CONTEXTS) == 0) return success;
    require_pointer(config, "config");
    *config = found.config;
    return success;
  });
}

int do_team_translate_pe(shmem_team_t from, int pe, shmem_team_t to) noexcept {
  return on_team(from, [&](World& world, Team& source) {
    if (to == SHMEM_TEAM_INVALID || pe < 0 || pe >= source.group().size()) return failure;
    // Splitting keeps the order of PEs, or reverses it.
    const std::span<const int> pes = world.teams().find(to).group().world_ranks();
    const bool rising = pes.front() < pes.back();
    const auto found = std::lower_bound(pes.begin(), pes.end(), source.world_pe(pe),
                                        [&](int a, int b) { return rising ? a < b : a > b; });
    return found != pes.end() && *found == source.world_pe(pe) ? static_cast<int>(found - pes.begin()) : failure;
  });
}

int do_team_split_strided(shmem_team_t parent, int start, int stride, int size, const shmem_team_config_t* config,
                          long mask, shmem_team_t* team) noexcept {
  invalidate(team, "new_team");
  return on_team(parent, [&](World& world, Team& whole) {
    const Progression members{start, stride, size};
    if (!members.fits_in(whole.group().size())) return failure;
    *team = world.teams().split(whole, members, masked(config, mask));
    return success;
  });
}

int do_team_split_2d(shmem_team_t parent, int width, const shmem_team_config_t* row_config, long row_mask,
                     shmem_team_t* row, const shmem_team_config_t* column_config, long column_mask,
                     shmem_team_t* column) noexcept {
  invalidate(row, "xaxis_team");
  invalidate(column, "yaxis_team");
  return on_team(parent, [&](World& world, Team& whole) {
    if (width <= 0) return failure;
    const int size = whole.group().size();
    const int x = whole.group().self() % width;
    const int row_start = whole.group().self() - x;
    *row = world.teams().split(whole, {row_start, 1, std::min(width, size - row_start)}, masked(row_config, row_mask));
    *column = world.teams().split(whole, {x, width, (size - 1 - x) / width + 1}, masked(column_config, column_mask));
    return success;
  });
}

void do_team_destroy(shmem_team_t team) noexcept {
  on_team(team, [&](World& world, Team&) {
    world.quiet();  // for its contexts
    world.teams().destroy(team);
    return success;
  });
}

int do_ctx_create(shmem_team_t team, long options, shmem_ctx_t* ctx) noexcept {
  invalidate(ctx, "ctx");
  return on_team(team, [&](World& world, Team&) {
    if ((options & ~(SHMEM_CTX_SERIALIZED | SHMEM_CTX_PRIVATE | SHMEM_CTX_NOSTORE)) != 0) return failure;
    *ctx = world.teams().make_context(team);
    return success;
  });
}

void do_ctx_destroy(shmem_ctx_t ctx) noexcept {
  in_world([&](World& world) {
    if (ctx == SHMEM_CTX_INVALID) return;
    world.quiet();
    world.teams().destroy(ctx);
    checked::destroy(ctx);
  });
}

int do_ctx_get_team(shmem_ctx_t ctx, shmem_team_t* team) noexcept {
  invalidate(team, "team");
  return in_world([&](World& world) {
    if (ctx == SHMEM_CTX_INVALID) return failure;
    *team = world.teams().find(ctx).team;
    return success;
  });
}

}  // namespace farside::shmem
