// Keeping promotion safe: the fabric's promoter hears of all that could touch or remap the program's memory unseen.
#pragma once

#include "mpi/datatypes.hpp"
#include "mpi/entry.hpp"
#include "mpi/process.hpp"
#include "runtime/job.hpp"

namespace farside::mpi {

/// While it lives, new threads are the host's or Farside's. Promotion can't hold those off, so the program's signal
/// handlers must not run on them. Only for a program that has just one thread.
class StartOfHostThreads {
 public:
  StartOfHostThreads() noexcept { under_way_ = true; }
  StartOfHostThreads(const StartOfHostThreads&) = delete;
  StartOfHostThreads& operator=(const StartOfHostThreads&) = delete;
  ~StartOfHostThreads() { under_way_ = false; }

  static bool is_under_way() noexcept { return under_way_; }

 private:
  static inline constinit std::atomic<bool> under_way_{false};
};

/// After start-up, if the program had just one thread before it.
void enable_promotion();
/// Whether the caller is the thread that enabled it.
bool is_promoting_thread() noexcept;

namespace detail {
/// Null for a type that the host will refuse.
const Datatype* learn_datatype_quietly(MPI_Datatype handle) noexcept;
}  // namespace detail

/// Before a buffer goes to a request of the host's.
inline void lend_to_host(const void* buffer, MPI_Count count, MPI_Datatype handle) noexcept {
  if (job() == nullptr || count <= 0) return;
  const Datatype* type = detail::datatypes.find(handle);
  if (type == nullptr) type = detail::learn_datatype_quietly(handle);
  if (type == nullptr) return;
  fabric::Promoter& promoter = job()->fabric().promoter();
  if (static_cast<std::uint64_t>(count) >= type->count_limit) return promoter.forbid("a message's extent is unknown");
  const layout::Array array = type->array(count);
  const auto base = reinterpret_cast<std::uintptr_t>(buffer);
  promoter.lend({base + static_cast<std::uintptr_t>(array.lowest()), base + static_cast<std::uintptr_t>(array.end())});
}

/// For a forwarded call after which the host may use any memory at any time. Returns its argument.
Outcome lending_everything(Outcome forwarding) noexcept;

}  // namespace farside::mpi
