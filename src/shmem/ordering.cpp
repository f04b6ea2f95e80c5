// Fence and quiet. Contexts share their resources, so these act on all of them at once.
#include "shmem/checking.hpp"
#include "shmem/operations.hpp"
#include "shmem/world.hpp"

namespace farside::shmem {
namespace {

/// False for SHMEM_CTX_INVALID, on which these calls do nothing. Throws for any other bad context.
bool is_valid(World& world, shmem_ctx_t ctx) {
  return ctx != SHMEM_CTX_INVALID && !world.teams().find(ctx).world_pes.empty();
}

}  // namespace

void fence(shmem_ctx_t ctx) noexcept {
  in_world([&](World& world) {
    if (is_valid(world, ctx) && !world.keeps_order()) world.quiet();
    checked::complete(model::Sync::shmem_fence, ctx);
    std::atomic_thread_fence(std::memory_order_release);
  });
}

void quiet(shmem_ctx_t ctx) noexcept {
  in_world([&](World& world) {
    if (is_valid(world, ctx)) world.quiet();
    checked::complete(model::Sync::quiet, ctx);
    world.keep_moving();
  });
}

void do_pe_quiet(const int* pes, std::size_t count, shmem_ctx_t ctx) noexcept {
  in_world([&](World& world) {
    if (!is_valid(world, ctx) || count == 0) return;
    require_pointer(pes, "target_pes");
    // All packets leave before the first answer is awaited.
    for (const int pe : std::span(pes, count)) world.push(world.world_pe(ctx, pe));
    for (const int pe : std::span(pes, count)) {
      world.quiet(world.world_pe(ctx, pe));
      checked::complete(model::Sync::quiet, ctx, world.world_pe(ctx, pe));
    }
  });
}

void do_ctx_session_start(shmem_ctx_t ctx) noexcept {
  in_world([&](World& world) { is_valid(world, ctx); });
}

}  // namespace farside::shmem
