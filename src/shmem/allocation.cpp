// The calls that allocate and free symmetric memory.
#include "base/error.hpp"
#include "shmem/checking.hpp"
#include "shmem/operations.hpp"
#include "shmem/world.hpp"

namespace farside::shmem {
namespace {

void barrier(World& world) {
  world.quiet();
  world.collectives(world.teams().world()).barrier();
  checked::barrier(world);
}

/// A barrier that also compares the PEs' arguments. Were they to differ, so would every later address.
void agree(World& world, const void* block, std::size_t size, std::size_t alignment) {
  const std::uint64_t place = block == nullptr ? 0 : world.segments().find(block).value().identity;
  // The largest complement is that of the smallest value.
  std::array<std::uint64_t, 6> most{size, ~size, alignment, ~alignment, place, ~place};
  world.quiet();
  world.collectives(world.teams().world())
      .allreduce(std::as_writable_bytes(std::span(most)), layout::Op::max, layout::Element::uint64);
  checked::barrier(world);
  if (most[0] != ~most[1]) fail(Fault::size, "the PEs ask for different sizes, from {} to {} bytes", ~most[1], most[0]);
  if (most[2] != ~most[3]) fail(Fault::argument, "the PEs ask for different alignments");
  if (most[4] != ~most[5]) fail(Fault::base, "the PEs name different blocks");
}

/// Needs no barrier on the way out: another PE may use the block here before this one has taken it off its list.
std::byte* allocate(World& world, std::size_t size, std::size_t alignment = cache_line) {
  if (size == 0) return nullptr;
  agree(world, nullptr, size, alignment);
  return world.heap().allocate(size, std::max(alignment, cache_line));
}

std::byte* resize(World& world, void* block, std::size_t size) {
  const std::size_t old_size = world.heap().size_of(block);
  agree(world, block, size, cache_line);
  if (size <= old_size) {
    world.heap().trim(block, size);
    return size == 0 ? nullptr : static_cast<std::byte*>(block);
  }
  std::byte* moved = world.heap().allocate(size, cache_line);
  if (moved == nullptr) return nullptr;
  std::memcpy(moved, block, old_size);
  world.heap().trim(block, 0);
  barrier(world);
  return moved;
}

}  // namespace

void* do_malloc(std::size_t size) noexcept {
  return in_world([&](World& world) { return allocate(world, size); });
}

void* do_calloc(std::size_t count, std::size_t size) noexcept {
  return in_world([&](World& world) {
    std::size_t total = 0;
    if (__builtin_mul_overflow(count, size, &total)) total = SIZE_MAX;
    std::byte* block = allocate(world, total);
    if (block == nullptr) return block;
    std::memset(block, 0, total);
    barrier(world);
    return block;
  });
}

void* do_align(std::size_t alignment, std::size_t size) noexcept {
  return in_world([&](World& world) {
    if (size > 0 && !std::has_single_bit(alignment)) {
      fail(Fault::argument, "the alignment {} is not a power of two", alignment);
    }
    return allocate(world, size, alignment);
  });
}

void* do_realloc(void* address, std::size_t size) noexcept {
  return in_world(
      [&](World& world) { return address == nullptr ? allocate(world, size) : resize(world, address, size); });
}

void do_free(void* address) noexcept {
  if (!is_ending()) do_realloc(address, 0);
}

}  // namespace farside::shmem
