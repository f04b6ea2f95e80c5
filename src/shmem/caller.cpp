#include "shmem/caller.hpp"

#include <cstdlib>

#include "base/counters.hpp"
#include "base/error.hpp"
#include "base/handle_table.hpp"
#include "mpi/checking.hpp"
#include "shmem/world.hpp"

namespace farside::shmem {
namespace {

/// Made on first use: a static counter for each of 1,800 routines would cost every process time to load.
constinit HandleTable<const char*, CallCounter> counters;

bool reporting() noexcept {
  static const bool wanted = report_path() != nullptr;
  return wanted;
}

std::string this_pe() {
  if (World::current != nullptr) return compose("PE {}", {World::current->pe()});
  for (const char* variable : {"PMIX_RANK", "PMI_RANK", "SLURM_PROCID"}) {
    if (const char* rank = std::getenv(variable)) return compose("PE {}", {rank});
  }
  return "PE 0";
}

}  // namespace

bool calls_are_watched() noexcept { return reporting() || mpi::checker() != nullptr; }

void count_call() noexcept {
  if (!reporting()) return;
  CallCounter* counter = counters.find(caller.routine);
  if (counter == nullptr) {
    auto* made = new CallCounter(caller.routine);
    counter = counters.insert(caller.routine, made);
    if (counter != made) delete made;
  }
  counter->count_handled();
}

void require_pointer(const void* pointer, const char* parameter) {
  if (pointer == nullptr) fail(Fault::argument, "{} is null", parameter);
}

void refuse(const std::exception& error) noexcept {
  die(compose("{} on {}: {}", {caller.routine, this_pe(), error.what()}));
}

}  // namespace farside::shmem
