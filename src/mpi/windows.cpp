// Making, freeing and querying windows.
#include "mpi/windows.hpp"

#include <climits>
#include <exception>

#include "mpi/communicators.hpp"
#include "mpi/promotion.hpp"
#include "mpi/world.hpp"
#include "runtime/job.hpp"

namespace farside::mpi {
namespace {

using rma::Flavour;

int flavour_constant(Flavour flavour) {
  switch (flavour) {
    case Flavour::create:
      return MPI_WIN_FLAVOR_CREATE;
    case Flavour::allocate:
      return MPI_WIN_FLAVOR_ALLOCATE;
    case Flavour::shared:
      return MPI_WIN_FLAVOR_SHARED;
    case Flavour::dynamic:
      break;
  }
  return MPI_WIN_FLAVOR_DYNAMIC;
}

rma::Window make_core(MPI_Comm comm, const rma::Request& request) {
  runtime::Communicator& communicator = *find_communicator(comm);
  CommExchange exchange(comm);
  return {job()->windows(), communicator.group(), communicator.next_identity(), exchange, request};
}

/// Tells the other members that this one has failed, so that they fail too and nobody waits.
void refuse(MPI_Comm comm, rma::Request request) noexcept {
  request.refused = true;
  try {
    make_core(comm, request);
  } catch (const std::exception&) {
    return;  // as expected; the caller knows the cause better
  }
}

/// `base_result` is for the flavours that allocate.
Outcome make_window(rma::Request request, MPI_Info info, MPI_Comm comm, void* base_result, MPI_Win* result) {
  const runtime::Communicator* communicator = find_communicator(comm);
  if (communicator == nullptr) return lending_everything(forward_unknown_communicator());
  const Group& group = *communicator->group();
  const bool shared = request.flavour == Flavour::shared;
  if (shared && group.spans_machines()) return forward("its ranks share no memory");
  if (!shared && !job()->fabric().joins(group))
    return lending_everything(forward("Farside has no link between the window's hosts"));

  const bool allocates = shared || request.flavour == Flavour::allocate;
  WindowHints hints;
  std::unique_ptr<Shadow> shadow;
  try {
    require_results(result);
    if (allocates) require_results(base_result);
    hints.update(info);
    shadow = std::make_unique<Shadow>();
  } catch (const std::exception&) {
    refuse(comm, request);
    throw;
  }
  request.contiguous = !hints.allows_gaps_between_ranks();
  auto window = std::make_unique<Window>(comm, request);
  window->hints = std::move(hints);
  window->shadow = std::move(shadow);
  if (allocates) *static_cast<void**>(base_result) = window->predefined.base;
  *result = window->shadow->handle();
  windows.insert(*result, window.release());
  return MPI_SUCCESS;
}

template <class Unit>
Outcome create(void* base, MPI_Aint size, Unit unit, MPI_Info info, MPI_Comm comm, MPI_Win* result) {
  return make_window({Flavour::create, base, size, unit}, info, comm, nullptr, result);
}

template <Flavour flavour, class Unit>
Outcome allocate(MPI_Aint size, Unit unit, MPI_Info info, MPI_Comm comm, void* base, MPI_Win* result) {
  return make_window({flavour, nullptr, size, unit}, info, comm, base, result);
}

Outcome create_dynamic(MPI_Info info, MPI_Comm comm, MPI_Win* result) {
  return make_window({Flavour::dynamic, nullptr, 0, 1}, info, comm, nullptr, result);
}

Outcome free_window(MPI_Win* handle) {
  Window* window = handle == nullptr ? nullptr : find_window(*handle);
  if (window == nullptr) return forward_hosts_window();
  window->core.require_no_epoch();
  if (const int code = window->delete_attributes(); code != MPI_SUCCESS) return code;
  window->core.close();
  delete windows.erase(*handle);
  *handle = MPI_WIN_NULL;
  return MPI_SUCCESS;
}

Outcome attach(MPI_Win handle, void* base, MPI_Aint size) {
  Window* window = find_window(handle);
  if (window == nullptr) return forward_hosts_window();
  window->core.attach(base, size);
  return MPI_SUCCESS;
}

Outcome detach(MPI_Win handle, const void* base) {
  Window* window = find_window(handle);
  if (window == nullptr) return forward_hosts_window();
  window->core.detach(base);
  return MPI_SUCCESS;
}

/// MPI_PROC_NULL stands for the lowest rank whose memory is there to be shared.
rma::Part shared_part(const rma::Window& core, int rank) {
  if (rank != MPI_PROC_NULL) return core.part(rank);
  for (int candidate = 0; candidate < core.group().size(); ++candidate) {
    if (const rma::Part part = core.part(candidate); part.size > 0 && part.base != nullptr) return part;
  }
  return core.part(0);
}

template <class Unit>
Outcome shared_query(MPI_Win handle, int rank, MPI_Aint* size, Unit* unit, void* base) {
  const Window* window = find_window(handle);
  if (window == nullptr) return forward_hosts_window();
  require_results(size, unit, base);
  if (window->core.flavour() == Flavour::dynamic) fail(Fault::flavour, "a dynamic window has no memory to share");
  const rma::Part part = shared_part(window->core, rank);
  if (!std::in_range<Unit>(part.unit)) fail(Fault::size, "the unit, {}, needs the large-count call", part.unit);
  *size = part.base == nullptr ? 0 : part.size;
  *unit = static_cast<Unit>(part.unit);
  *static_cast<void**>(base) = part.base;
  return MPI_SUCCESS;
}

Outcome get_group(MPI_Win handle, MPI_Group* group) {
  const Window* window = find_window(handle);
  if (window == nullptr) return forward_hosts_window();
  require_results(group);
  return HOST(Group_union)(window->group.handle(), MPI_GROUP_EMPTY, group);  // There is no call that copies a group.
}

Outcome set_info(MPI_Win handle, MPI_Info info) {
  Window* window = find_window(handle);
  if (window == nullptr) return forward_hosts_window();
  const std::lock_guard lock(window->mutex);
  window->hints.update(info);
  return MPI_SUCCESS;
}

Outcome get_info(MPI_Win handle, MPI_Info* info) {
  Window* window = find_window(handle);
  if (window == nullptr) return forward_hosts_window();
  require_results(info);
  const std::lock_guard lock(window->mutex);
  *info = window->hints.to_info();
  return MPI_SUCCESS;
}

}  // namespace

Window::Window(MPI_Comm comm, const rma::Request& request) : core(make_core(comm, request)), group(comm) {
  const bool allocated = request.flavour == Flavour::allocate || request.flavour == Flavour::shared;
  predefined.base = allocated ? core.part(core.group().self()).base : request.base;
  predefined.size = request.size;
  predefined.unit = static_cast<int>(std::min<rma::Bytes>(request.unit, INT_MAX));
  predefined.flavour = flavour_constant(request.flavour);
  if (core.needs_polling()) polling.emplace(comm);
}

std::size_t close_windows() noexcept {
  Shadow::close_pool();
  return windows.size();
}

FARSIDE_ENTRY(Win_create, 6, OnComm<4>, create<int>)
FARSIDE_ENTRY(Win_create_c, 6, OnComm<4>, create<MPI_Aint>)
FARSIDE_ENTRY(Win_allocate, 6, OnComm<3>, allocate<Flavour::allocate, int>)
FARSIDE_ENTRY(Win_allocate_c, 6, OnComm<3>, allocate<Flavour::allocate, MPI_Aint>)
FARSIDE_ENTRY(Win_allocate_shared, 6, OnComm<3>, allocate<Flavour::shared, int>)
FARSIDE_ENTRY(Win_allocate_shared_c, 6, OnComm<3>, allocate<Flavour::shared, MPI_Aint>)
FARSIDE_ENTRY(Win_create_dynamic, 3, OnComm<1>, create_dynamic)
FARSIDE_ENTRY(Win_free, 1, OnWindow<0>, free_window)
FARSIDE_ENTRY(Win_attach, 3, OnWindow<0>, attach)
FARSIDE_ENTRY(Win_detach, 2, OnWindow<0>, detach)
FARSIDE_ENTRY(Win_shared_query, 5, OnWindow<0>, shared_query<int>)
FARSIDE_ENTRY(Win_shared_query_c, 5, OnWindow<0>, shared_query<MPI_Aint>)
FARSIDE_ENTRY(Win_get_group, 2, OnWindow<0>, get_group)
FARSIDE_ENTRY(Win_set_info, 2, OnWindow<0>, set_info)
FARSIDE_ENTRY(Win_get_info, 2, OnWindow<0>, get_info)

}  // namespace farside::mpi
