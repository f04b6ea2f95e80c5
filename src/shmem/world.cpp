#include "shmem/world.hpp"

#include "base/error.hpp"
#include "shmem/executable.hpp"

namespace farside::shmem {
namespace {

constexpr int ticks_when_crowded = 64;
constexpr int ticks_with_own_core = 1024;

std::uint64_t next_identity() noexcept {
  constexpr std::uint64_t openshmem = 0x73686d656d;
  static constinit std::uint64_t worlds = 0;
  return runtime::Communicator::derive_identity(openshmem, ++worlds);
}

/// What all PEs must know of each other.
struct Introduction {
  std::uint64_t executable;
  std::uint64_t heap_size;
  std::int64_t thread_level;
};

}  // namespace

World& World::required() {
  if (current == nullptr) fail(Fault::other, "OpenSHMEM is not initialised: call shmem_init first");
  return *current;
}

World::World(runtime::Job& job, const Settings& settings, int thread_level, bool only_thread)
    : job_(job),
      thread_level_(thread_level),
      stop_notice_(job.fabric()),
      teams_(job, next_identity()),
      group_(teams_.world().group()),
      segments_(job, teams_.world()) {
  if (!fabric().joins(group_)) fail(Fault::other, "the job spans hosts, which needs UCX, and UCX could not be started");

  Executable executable = Executable::survey();
  const Introduction mine{executable.fingerprint, settings.symmetric_size, thread_level};
  std::size_t heap_size = 0;
  for (const Introduction& other : collectives(teams_.world()).gather_from(pes(), mine)) {
    heap_size = std::max(heap_size, other.heap_size);
    threaded_ |= other.thread_level == SHMEM_THREAD_MULTIPLE;
    strangers_.push_back(other.executable != mine.executable);
  }
  if (std::find(strangers_.begin(), strangers_.end(), true) == strangers_.end()) strangers_ = {};

  heap_.emplace(fabric().heap(), segments_, heap_size);
  if (strangers_.empty()) {
    for (const auto variables : executable.variables) segments_.add(variables, share_variables(variables, only_thread));
    segments_.add_constants(std::move(executable.constants));
  }
  if (settings.debug) describe_segments();

  if (calls_are_watched()) return;
  shortcuts.pes = static_cast<unsigned>(pes());
  shortcuts.self = pe();
  shortcuts.one_host = !spans_hosts();
  shortcuts.may_spin = !spans_hosts() && !fabric().crowded();
}

void World::close() {
  shortcuts.pes = 0;
  shortcuts.one_host = shortcuts.may_spin = false;
  segments_.close();
}

void World::describe_segments() {
  for (const auto& segment : segments_.all()) {
    const auto mapped =
        std::count_if(segment->bases().begin(), segment->bases().end(), [](auto* base) { return base; });
    tell_user(compose("PE {}: {} of {} bytes at {}; {} of {} PEs are reached by load and store",
                      {pe(), segment == segments_.all().front() ? "heap" : "variables", segment->memory().size(),
                       segment->memory().data(), mapped, pes()}));
  }
}

void World::quiet() {
  if (!spans_hosts()) return full_fence();
  for (const auto& segment : segments_.all()) segment->window().flush_all();
}

void World::quiet(int pe) {
  if (is_near(pe)) return full_fence();
  for (const auto& segment : segments_.all()) segment->window().flush(pe);
}

void World::push(int pe) {
  if (is_near(pe)) return;
  const auto lock = fabric().lock();
  fabric().peer(pe).push();
}

void World::keep_moving() {
  if (Shortcuts::tick()) return;
  caller.ticks = fabric().crowded() ? ticks_when_crowded : ticks_with_own_core;
  fabric().catch_up();
}

}  // namespace farside::shmem
