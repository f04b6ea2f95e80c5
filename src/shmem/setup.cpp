// Start-up and shutdown.
#include <cxxabi.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <optional>

#include "base/error.hpp"
#include "mpi/guest.hpp"
#include "mpi/host_exit.hpp"
#include "shmem/checking.hpp"
#include "shmem/operations.hpp"
#include "shmem/world.hpp"

namespace farside::shmem {
namespace {

/// Inits that have had no finalize yet.
constinit int depth = 0;
constinit pid_t owner = 0;
/// Set once the program's exit handlers have no more use for shmem_finalize.
constinit bool exiting = false;
constinit std::optional<int> exit_status;
constinit bool destructors_ran = false;
constinit bool hosts_handlers_wait = false;
constinit std::atomic<bool> stopping_all{false};

void close_world() {
  World::current->close();
  delete std::exchange(World::current, nullptr);
  depth = 0;
  mpi::dismiss_guest();
}

/// The host cannot be started twice, but OpenSHMEM can. So the host lives until the process ends, and outlives the
/// program's exit handlers and destructors, whenever those were registered. That takes two hooks: an exit handler,
/// which alone learns the status, and the library's destructor. The later of them does the work. That is the
/// destructor, unless another library's constructor started OpenSHMEM. Where the host's exit handlers cannot be made to
/// wait, the host ends ahead of them if OpenSHMEM is done with it.
void end_process() noexcept try {
  if (getpid() != owner || !exit_status) return;  // A forked child is not the owner.
  if (!destructors_ran && (hosts_handlers_wait || World::current != nullptr)) return;
  if (stopping_all) finish_global_exit();
  // Too late to sign off, so the first PE to leave may get the others killed. This is glibc's last step of exit: it
  // leaves the streams open and unbuffered, and unlike fflush does not wait for a thread that is reading one.
  if (destructors_ran && !hosts_handlers_wait) fcloseall();
  caller.routine = "exit";
  exiting = true;
  // After a failure the others may never come, and the launcher ends them.
  if (World::current != nullptr && *exit_status == EXIT_SUCCESS) close_world();
  if (World::current == nullptr) mpi::finish_for_guest();
  mpi::run_hosts_exit_handlers();
} catch (const std::exception& error) {
  refuse(error);
}

void note_exit_status(int status, void* /*argument*/) noexcept {
  if (!exit_status) exit_status = status;
  if (status != EXIT_SUCCESS && World::current != nullptr) exiting = caller.stops_job = true;
  end_process();
}

[[gnu::destructor]] void note_destructors() noexcept {
  destructors_ran = true;
  end_process();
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
  if (std::exchange(owner, getpid()) == 0) {
    on_exit(note_exit_status, nullptr);
    hosts_handlers_wait = mpi::postpone_hosts_exit_handlers();
  }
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

void finish_global_exit() noexcept {
  abi::__cxa_finalize(nullptr);  // the globals of libraries whose turn comes after Farside's
  std::fflush(nullptr);
  mpi::abort_job(exit_status.value_or(EXIT_FAILURE));
}

void do_global_exit(int status) noexcept {
  if (caller.stops_job && stopping_all) finish_global_exit();
  in_world([](World& world) {
    while (stopping_all.exchange(true)) pause();  // another thread is at it
    world.stop_notice().send();
  });
  exit_status = status;
  caller.stops_job = true;
  std::exit(status);
}

}  // namespace farside::shmem
