#include "mpi/host_exit.hpp"

#include <atomic>
#include <cstdlib>

#include "mpi/entry.hpp"
#include "mpi/interposing.hpp"

namespace farside::mpi {
namespace {

struct Handler {
  void (*function)(void*);
  void* argument;
  bool postponed;
};

/// Hosts register one or two. Any beyond these simply keep their turn.
constinit std::array<Handler, 16> handlers{};
constinit std::size_t noted = 0;
constinit bool postponing = false;
constinit std::atomic<bool> hook_was_called{false};
/// Where the host's library is loaded, while this thread starts it.
constinit thread_local void* starting_host = nullptr;

void* library_of(const void* address) noexcept {
  Dl_info found{};
  return dladdr(address, &found) != 0 ? found.dli_fbase : nullptr;
}

void run_or_postpone(void* noted_handler) {
  auto& handler = *static_cast<Handler*>(noted_handler);
  handler.postponed = postponing;
  if (!postponing) handler.function(handler.argument);
}

}  // namespace

int note_hosts_exit_handlers(const std::function<int()>& start_host) {
  starting_host = library_of(find_host_function("PMPI_Init"));
  const int code = start_host();
  starting_host = nullptr;
  return code;
}

bool postpone_hosts_exit_handlers() noexcept {
  std::atexit([] {});  // This goes the same way as the host's calls.
  postponing = hook_was_called;
  return postponing;
}

void run_hosts_exit_handlers() noexcept {
  postponing = false;
  for (auto handler = handlers.rbegin(); handler != handlers.rend(); ++handler) {
    if (handler->postponed) run_or_postpone(&*handler);
  }
}

FARSIDE_HOOK(__cxa_atexit)

/// What atexit() calls.
FARSIDE_EXPORT int farside_hook___cxa_atexit(void (*function)(void*), void* argument, void* library) noexcept {
  hook_was_called = true;
  if (starting_host != nullptr && noted < handlers.size() &&
      library_of(reinterpret_cast<void*>(function)) == starting_host) {
    argument = &(handlers[noted++] = {function, argument, false});
    function = run_or_postpone;
  }
  return next_definition<"__cxa_atexit", int(void (*)(void*), void*, void*)>()(function, argument, library);
}

}  // namespace farside::mpi
