// The windows that Farside serves.
#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "base/handle_table.hpp"
#include "mpi/groups.hpp"
#include "mpi/hints.hpp"
#include "mpi/polling_scope.hpp"
#include "mpi/process.hpp"
#include "mpi/shadow.hpp"
#include "rma/window.hpp"

namespace farside::mpi {

/// A window of the core's, and what MPI adds to it.
struct Window {
  /// C programs get pointers to these.
  struct PredefinedAttributes {
    void* base = nullptr;
    MPI_Aint size = 0;
    int unit = 1;
    int flavour = 0;
    int model = MPI_WIN_UNIFIED;
  };

  /// Collective, and an Error is thrown on every member or on none.
  Window(MPI_Comm comm, const rma::Request& request);

  /// Runs the callbacks of the user's attributes, newest first. Returns the first failure, for which the host has
  /// called the handler.
  int delete_attributes();

  rma::Window core;
  HostGroup group;
  std::optional<PollingScope> polling;
  std::unique_ptr<Shadow> shadow;
  PredefinedAttributes predefined;
  SubgroupRanks origins;
  SubgroupRanks targets;

  std::mutex mutex;  ///< guards the rest
  WindowHints hints;
  std::vector<int> attribute_keys;  ///< of the user's attributes, which the shadow holds
};

inline constinit HandleTable<MPI_Win, Window> windows;

/// Null for a window of the host's.
inline Window* find_window(MPI_Win handle) noexcept { return windows.find(handle); }

/// What an entry point returns for a window that was not found.
inline Outcome forward_hosts_window() noexcept {
  return job() == nullptr ? forward_without_job() : forward("the window is the host's");
}

/// Returns how many windows the program left unfreed. Those are kept.
std::size_t close_windows() noexcept;

}  // namespace farside::mpi
