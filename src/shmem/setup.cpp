// Start-up and shutdown.
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "base/error.hpp"
#include "mpi/guest.hpp"
#include "shmem/checking.hpp"
#include "shmem/operations.hpp"
#include "shmem/world.hpp"

namespace farside::shmem {
namespace {

/// Inits that have had no finalize yet.
constinit int depth = 0;
constinit pid_t owner = 0;
constinit bool exiting = false;
constinit std::atomic<bool> stopping_all{false};

void close_world() {
  World::current->close();
  delete std::exchange(World::current, nullptr);
  depth = 0;
  mpi::dismiss_guest();
}

/// The host cannot be started twice, but OpenSHMEM can. So the host lives until the process ends.
void at_exit(int status, void* /*argument*/) noexcept try {
  if (getpid() != owner) return;  // a forked child
  if (stopping_all) {
    std::fflush(nullptr);
    mpi::abort_job(status);
  }
  caller.routine = "exit";
  exiting = true;
  if (World::current != nullptr) {
    if (status != EXIT_SUCCESS) return;  // the others may never come, and the launcher ends them
    close_world();
  }
  mpi::finish_for_guest();
} catch (const std::exception& error) {
  refuse(error);
}

int open_world(int requested) {
  if (requested < SHMEM_THREAD_SINGLE || requested > SHMEM_THREAD_MULTIPLE) {
    fail(Fault::argument, "{} is no thread level", requested);
  }
  if (depth++ > 0) return World::current->thread_level();
  const Settings settings = Settings::from_environment();
  const mpi::Admission host = mpi::admit_guest(requested);
  World::current = new World(host.job, settings, host.thread_level, host.only_thread);
  if (World::current->pe() == 0 && (settings.version || settings.info)) {
    std::fputs(settings.greeting().c_str(), stdout);
    std::fflush(stdout);
  }
  // After the host's own handlers, so that it runs before them.
  if (std::exchange(owner, getpid()) == 0) on_exit(at_exit, nullptr);
  return host.thread_level;
}

}  // namespace

void do_init() noexcept {
  guarded([] { open_world(SHMEM_THREAD_SERIALIZED); });
}

int do_init_thread(int requested, int* provided) noexcept {
  guarded([&] {
    require_pointer(provided, "provided");
    *provided = open_world(requested);
  });
  return 0;
}

void do_start_pes() noexcept { depth == 0 ? do_init() : count_call(); }

bool is_ending() noexcept { return exiting || stopping_all; }

void do_finalize() noexcept {
  if (is_ending()) return;
  in_world([](World& world) {
    world.quiet();
    world.collectives(world.teams().world()).barrier();
    checked::barrier(world);
    if (--depth == 0) close_world();
  });
}

void do_global_exit(int status) noexcept {
  in_world([](World& world) {
    while (stopping_all.exchange(true)) pause();  // another thread is at it
    world.stop_notice().send();
  });
  std::exit(status);
}

}  // namespace farside::shmem
