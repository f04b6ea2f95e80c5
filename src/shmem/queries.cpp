// Calls that only answer a question.
#include "base/error.hpp"
#include "shmem/checking.hpp"
#include "shmem/operations.hpp"
#include "shmem/world.hpp"

namespace farside::shmem {
namespace {

void answer(int* result, const char* parameter, int value) {
  require_pointer(result, parameter);
  *result = value;
}

}  // namespace

void do_query_initialized(int* initialized) noexcept {
  guarded([&] { answer(initialized, "initialized", World::current != nullptr ? 1 : 0); });
}

void do_query_thread(int* provided) noexcept {
  in_world([&](World& world) { answer(provided, "provided", world.thread_level()); });
}

int do_my_pe() noexcept {
  return shortcuts.pes != 0 ? shortcuts.self : in_world([](World& world) { return world.pe(); });
}

int do_n_pes() noexcept {
  return shortcuts.pes != 0 ? static_cast<int>(shortcuts.pes) : in_world([](World& world) { return world.pes(); });
}

int do_pe_accessible(int pe) noexcept {
  return in_world([&](World& world) { return pe >= 0 && pe < world.pes() && world.runs_same_executable(pe); });
}

int do_addr_accessible(const void* address, int pe) noexcept {
  return in_world([&](World& world) { return pe >= 0 && pe < world.pes() && world.segments().find(address); });
}

void* do_ptr(shmem_team_t team, const void* address, int pe) noexcept {
  return in_world([&](World& world) -> void* {
    if (team == SHMEM_TEAM_INVALID) return nullptr;
    const int target = world.teams().find(team).world_pe(pe);
    const std::optional<Place> place = world.segments().find(address);
    if (place && target == world.pe()) return const_cast<void*>(address);
    std::byte* base = place && place->segment != nullptr ? place->segment->bases()[target] : nullptr;
    if (base == nullptr) return nullptr;
    checked::map(*place, target);
    return base + place->offset;
  });
}

void do_info_get_version(int* major, int* minor) noexcept {
  guarded([&] {
    answer(major, "major", SHMEM_MAJOR_VERSION);
    answer(minor, "minor", SHMEM_MINOR_VERSION);
  });
}

void do_info_get_name(char* name) noexcept {
  guarded([&] {
    require_pointer(name, "name");
    std::memcpy(name, SHMEM_VENDOR_STRING, sizeof SHMEM_VENDOR_STRING);
  });
}

void do_pcontrol() noexcept { count_call(); }

}  // namespace farside::shmem
