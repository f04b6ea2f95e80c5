// The synchronisation calls of windows.
#include "mpi/shortcuts.hpp"
#include "mpi/windows.hpp"

namespace farside::mpi {
namespace {

constexpr int exposure_modes = MPI_MODE_NOSTORE | MPI_MODE_NOPUT;

rma::Promises promises(int assertion, int allowed) {
  if ((assertion & ~allowed) != 0) fail(Fault::assertion, "this call does not take the assertion {}", assertion);
  return {.no_check = (assertion & MPI_MODE_NOCHECK) != 0, .no_succeed = (assertion & MPI_MODE_NOSUCCEED) != 0};
}

template <class Action>
[[gnu::always_inline]] inline Outcome with_window(MPI_Win handle, Action action) {
  Window* window = find_window(handle);
  if (window == nullptr) [[unlikely]] {
    return forward_hosts_window();
  }
  action(*window);
  return MPI_SUCCESS;
}

template <void (rma::Window::*call)()>
Outcome on_window(MPI_Win handle) {
  return with_window(handle, [](Window& window) { (window.core.*call)(); });
}

template <void (rma::Window::*call)(int)>
Outcome on_target(int rank, MPI_Win handle) {
  return with_window(handle, [rank](Window& window) {
    if (rank != MPI_PROC_NULL) (window.core.*call)(rank);
  });
}

Outcome fence(int assertion, MPI_Win handle) {
  return with_window(handle, [=](Window& window) {
    window.core.fence(promises(assertion, exposure_modes | MPI_MODE_NOPRECEDE | MPI_MODE_NOSUCCEED));
  });
}

Outcome post(MPI_Group origins, int assertion, MPI_Win handle) {
  return with_window(handle, [=](Window& window) {
    window.core.post(window.origins.of(origins, window.group), promises(assertion, exposure_modes | MPI_MODE_NOCHECK));
  });
}

Outcome start(MPI_Group targets, int assertion, MPI_Win handle) {
  return with_window(handle, [=](Window& window) {
    window.core.start(window.targets.of(targets, window.group), promises(assertion, MPI_MODE_NOCHECK));
  });
}

Outcome test(MPI_Win handle, int* done) {
  return with_window(handle, [=](Window& window) {
    require_results(done);
    *done = window.core.test();
  });
}

Outcome lock(int type, int rank, int assertion, MPI_Win handle) {
  return with_window(handle, [=](Window& window) {
    if (type != MPI_LOCK_SHARED && type != MPI_LOCK_EXCLUSIVE) {
      fail(Fault::lock_type, "{} is neither MPI_LOCK_SHARED nor MPI_LOCK_EXCLUSIVE", type);
    }
    const rma::LockKind kind = type == MPI_LOCK_SHARED ? rma::LockKind::shared : rma::LockKind::exclusive;
    if (rank != MPI_PROC_NULL) window.core.lock(rank, kind, promises(assertion, MPI_MODE_NOCHECK));
  });
}

Outcome lock_all(int assertion, MPI_Win handle) {
  return with_window(handle, [=](Window& window) { window.core.lock_all(promises(assertion, MPI_MODE_NOCHECK)); });
}

}  // namespace

FARSIDE_ENTRY(Win_fence, 2, OnWindow<1>, fence)
FARSIDE_ENTRY(Win_post, 3, OnWindow<2>, post)
FARSIDE_ENTRY(Win_start, 3, OnWindow<2>, start)
FARSIDE_ENTRY(Win_complete, 1, OnWindow<0>, on_window<&rma::Window::complete>)
FARSIDE_ENTRY(Win_wait, 1, OnWindow<0>, on_window<&rma::Window::wait>)
FARSIDE_ENTRY(Win_test, 2, OnWindow<0>, test)
FARSIDE_ENTRY(Win_lock, 4, OnWindow<3>, lock)
FARSIDE_ENTRY(Win_unlock, 2, OnWindow<1>, on_target<&rma::Window::unlock>)
FARSIDE_ENTRY(Win_lock_all, 2, OnWindow<1>, lock_all)
FARSIDE_ENTRY(Win_unlock_all, 1, OnWindow<0>, on_window<&rma::Window::unlock_all>)
FARSIDE_ENTRY(Win_flush, 2, OnWindow<1>, on_target<&rma::Window::flush>, shortcut::flush<rma::Until::remote>)
FARSIDE_ENTRY(Win_flush_all, 1, OnWindow<0>, on_window<&rma::Window::flush_all>)
FARSIDE_ENTRY(Win_flush_local, 2, OnWindow<1>, on_target<&rma::Window::flush_local>, shortcut::flush<rma::Until::local>)
FARSIDE_ENTRY(Win_flush_local_all, 1, OnWindow<0>, on_window<&rma::Window::flush_local_all>)
FARSIDE_ENTRY(Win_sync, 1, OnWindow<0>, on_window<&rma::Window::sync>)

}  // namespace farside::mpi
