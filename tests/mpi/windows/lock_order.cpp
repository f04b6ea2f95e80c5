// Ranks that all take their locks in one order must not deadlock, though a lock on another host is granted late.
#include <unistd.h>

#include "window.hpp"

namespace test {
namespace {

/// Rank 0 holds its own lock of `first`, and takes the last rank's of `second` only when the others have had time to
/// ask for both. The last rank must not get that one while it still waits for the first.
void contend_in_order(const Window& first, const Window& second, bool locks_all) {
  const int last = ranks() - 1;
  if (rank() != 0) MPI_Barrier(MPI_COMM_WORLD);
  const Lock earlier(first, 0, MPI_LOCK_EXCLUSIVE);
  if (rank() == 0) {
    MPI_Barrier(MPI_COMM_WORLD);
    usleep(20'000);
  }
  const bool sweeps = locks_all && rank() == last;
  sweeps ? MPI_Win_lock_all(0, second) : MPI_Win_lock(MPI_LOCK_EXCLUSIVE, last, 0, second);
  const int earlier_turn = fetch_and_op(first, 0, 0, MPI_SUM, 1);
  CHECK_EQ(fetch_and_op(second, last, 0, MPI_SUM, 1), earlier_turn);
  sweeps ? MPI_Win_unlock_all(second) : MPI_Win_unlock(last, second);
}

CASE(locks_on_two_ranks_are_granted_in_the_order_of_the_calls) {
  const Window window(Flavour::allocate, 1);
  contend_in_order(window, window, false);
}

CASE(locks_on_two_windows_are_granted_in_the_order_of_the_calls) {
  for (const bool locks_all : {false, true}) {
    const Window first(Flavour::allocate, 1);
    const Window second(Flavour::allocate, 1);
    contend_in_order(first, second, locks_all);
  }
}

}  // namespace
}  // namespace test
