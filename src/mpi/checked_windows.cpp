// Feeds the checker windows, their epochs and their one-sided calls.
#include <set>

#include "mpi/checked_call.hpp"
#include "mpi/datatypes.hpp"
#include "mpi/windows.hpp"
#include "mpi/world.hpp"
#include "runtime/communicator.hpp"

namespace farside::mpi {
namespace {

using Kind = Event::Kind;
using model::every_peer;
using model::Sync;

/// The tags of an exposure epoch's notices.
enum Notice : std::uint64_t { posted, completed };

struct CheckedWindow {
  CheckedWindow(Window& served, const Meetings& own) : window(served), meetings(own) {}

  [[nodiscard]] std::uint64_t identity() const { return meetings.identity; }
  [[nodiscard]] bool shared() const { return window.core.flavour() == rma::Flavour::shared; }
  [[nodiscard]] int world_rank(std::intptr_t rank) const {
    if (rank < 0 || rank >= meetings.members) fail(Fault::rank, "no such rank");
    return window.core.group().world_rank(static_cast<int>(rank));
  }
  [[nodiscard]] bool in_epoch() const { return locked || !origins.empty() || !targets.empty(); }
  /// Where the tickets for its locks are drawn.
  [[nodiscard]] int counter() const { return world_rank(0); }

  Window& window;
  Meetings meetings;
  std::vector<int> origins;
  std::vector<int> targets;

  std::mutex mutex;  ///< guards the rest
  /// The locks held, by world rank, with their flags; nothing if MPI_MODE_NOCHECK waived the lock.
  std::map<int, std::optional<std::uint16_t>> locks;
  std::set<int> mapped;
  std::atomic<bool> locked{false};
};

constinit HandleTable<MPI_Win, CheckedWindow> checked_windows;
constinit std::atomic<std::uint64_t> requests_made{0};

CheckedWindow& window_of(MPI_Win handle) {
  CheckedWindow* window = checked_windows.find(handle);
  if (window == nullptr) fail(Fault::argument, "the window is not Farside's");
  return *window;
}

CheckedWindow& window_at(const CheckedCall& call, std::size_t position) {
  return window_of(call.at<MPI_Win>(position));
}

void record_memory(Kind kind, const CheckedWindow& window, int owner, const void* base, std::int64_t size) {
  const auto begin = reinterpret_cast<std::uintptr_t>(base);
  const model::Range range{begin, begin + size};
  if (size > 0) checker()->record({.kind = kind, .peer = owner, .object = window.identity()}, {&range, 1});
}

/// The program may from now on load and store the other members' memory.
void map_neighbours(CheckedWindow& window) {
  const std::lock_guard lock(window.mutex);
  for (int rank = 0; rank < window.meetings.members; ++rank) {
    const rma::Part part = window.window.core.part(rank);
    if (part.base == nullptr || rank == window.window.core.group().self() || !window.mapped.insert(rank).second)
      continue;
    record_memory(Kind::alias, window, window.world_rank(rank), part.base, part.size);
  }
}

void note_made(CheckedCall& call, std::size_t comm_position) {
  MPI_Win handle = *call.at<MPI_Win*>(call.words.size() - 1);
  Window* served = find_window(handle);
  if (served == nullptr) return;
  Meetings& parent = checked_comm(call.at<MPI_Comm>(comm_position))->meetings;
  const std::uint64_t identity = runtime::Communicator::derive_identity(parent.identity, ++parent.held);
  CheckedWindow& window = *checked_windows.insert(handle, new CheckedWindow(*served, {identity, parent.members}));

  const Window::PredefinedAttributes& memory = served->predefined;
  checker()->record({.kind = Kind::expose,
                     .object = identity,
                     .scope = static_cast<std::uint64_t>(memory.unit),
                     .value = reinterpret_cast<std::uintptr_t>(memory.base)});
  record_memory(Kind::attach, window, world().rank(), memory.base, memory.size);
  if (window.shared()) map_neighbours(window);
  // No access may be replayed before its target's base is known.
  const std::uint64_t meeting = window.meetings.arrive();
  PMPI_Barrier(call.at<MPI_Comm>(comm_position));
  window.meetings.leave(meeting);
}

void enter_free(CheckedCall& call) {
  call.note = 0;
  const MPI_Win* handle = call.at<MPI_Win*>(0);
  if (handle == nullptr || window_of(*handle).in_epoch()) return;
  window_of(*handle).meetings.arrive();
  // Taken out now, since another thread may be given the handle as soon as it is free.
  call.note = reinterpret_cast<std::uintptr_t>(checked_windows.erase(*handle));
}

void leave_free(CheckedCall& call) {
  const std::unique_ptr<CheckedWindow> window(reinterpret_cast<CheckedWindow*>(call.note));
  if (!window) return;
  window->meetings.leave(window->meetings.held);
  checker()->record({.kind = Kind::close, .object = window->identity()});
}

// One-sided calls

/// A call with `arity` parameters, not counting a request, whose target's rank is at `rank`.
check::Transfer aim(CheckedCall& call, std::size_t arity, std::size_t rank) {
  const CheckedWindow& window = window_at(call, arity - 1);
  check::Transfer transfer;
  transfer.target = {window.identity(), window.world_rank(call.words[rank]), call.words[rank + 1]};
  transfer.epoch = window.locked            ? model::Epoch::lock
                   : window.targets.empty() ? model::Epoch::fence
                                            : model::Epoch::start;
  transfer.scope = window.identity();
  call.note = transfer.request = call.words.size() > arity ? ++requests_made : 0;
  return transfer;
}

/// For a call whose target has a count and a type of its own.
check::Transfer aim_array(CheckedCall& call, std::size_t arity, std::size_t rank, bool atomic) {
  check::Transfer transfer = aim(call, arity, rank);
  transfer.bytes = call.buffer(0, rank + 2, rank + 3).array;
  if (atomic) transfer.atomic = find_datatype(call.at<MPI_Datatype>(rank + 3)).element;
  return transfer;
}

/// A write that has less to send than its target has room for leaves the rest alone.
void send_from(check::Transfer& transfer, const layout::Source& origin) {
  transfer.writes = true;
  transfer.sources[0] = origin;
  const layout::Bytes item = transfer.bytes.item->size();
  if (!transfer.fetches && origin.array.size() < transfer.bytes.size())
    transfer.bytes.count = (origin.array.size() + item - 1) / item;
}

void put(CheckedCall& call, bool atomic) {
  check::Transfer transfer = aim_array(call, atomic ? 9 : 8, 3, atomic);
  send_from(transfer, call.buffer(0, 1, 2));
  checker()->transfer(transfer);
}

void get(CheckedCall& call) {
  check::Transfer transfer = aim_array(call, 8, 3, false);
  transfer.fetches = true;
  transfer.result = call.buffer(0, 1, 2);
  checker()->transfer(transfer);
}

void get_accumulate(CheckedCall& call) {
  check::Transfer transfer = aim_array(call, 12, 6, true);
  transfer.fetches = true;
  transfer.result = call.buffer(3, 4, 5);
  if (call.at<MPI_Op>(10) != MPI_NO_OP) send_from(transfer, call.buffer(0, 1, 2));
  checker()->transfer(transfer);
}

/// MPI_Fetch_and_op has one operand and MPI_Compare_and_swap two. The result, the type and the rank follow.
void update_element(CheckedCall& call, std::size_t operands) {
  check::Transfer transfer = aim(call, 7, operands + 2);
  const Datatype& type = find_datatype(call.at<MPI_Datatype>(operands + 1));
  transfer.bytes = type.array(1);
  transfer.atomic = type.element;
  transfer.fetches = true;
  transfer.writes = operands == 2 || call.at<MPI_Op>(5) != MPI_NO_OP;
  for (std::size_t i = 0; i < operands && transfer.writes; ++i)
    transfer.sources[i] = {call.at<const std::byte*>(i), transfer.bytes};
  transfer.result = {call.at<const std::byte*>(operands), transfer.bytes};
  checker()->transfer(transfer);
}

void follow_transfer(CheckedCall& call) {
  const auto finish = [request = call.note](const MPI_Status&) { checker()->complete(Sync::request, request); };
  follow_request(*call.at<MPI_Request*>(call.words.size() - 1), {{}, finish});
}

// Active target

void enter_fence(CheckedCall& call) {
  CheckedWindow& window = window_at(call, 1);
  checker()->complete(Sync::fence, window.identity());
  window.meetings.arrive();
}

void leave_fence(CheckedCall& call) {
  const CheckedWindow& window = window_at(call, 1);
  const bool only_opens =
      (call.words[0] & MPI_MODE_NOPRECEDE) != 0 && !model::granted_on_return(false, window.shared());
  window.meetings.leave(window.meetings.held, only_opens ? Event::deferred : 0);
}

std::vector<int> world_ranks_at(const CheckedCall& call) {
  if (call.at<MPI_Group>(0) == MPI_GROUP_NULL) fail(Fault::group, "the group is null");
  return translate_group(call.at<MPI_Group>(0), world().group());
}

void record_notices(Event event, const CheckedWindow& window, const std::vector<int>& ranks) {
  event.object = window.identity();
  for (const int rank : ranks) {
    event.peer = rank;
    checker()->record(event);
  }
}

void post(CheckedCall& call) {
  CheckedWindow& window = window_at(call, 2);
  window.origins = world_ranks_at(call);
  record_notices({.kind = Kind::send, .value = posted}, window, window.origins);
}

void start(CheckedCall& call) {
  CheckedWindow& window = window_at(call, 2);
  window.targets = world_ranks_at(call);
  const bool granted = model::granted_on_return(false, window.shared());
  record_notices({.kind = Kind::receive, .flags = granted ? Event::Flag{} : Event::deferred, .value = posted}, window,
                 window.targets);
}

void complete(CheckedCall& call) {
  CheckedWindow& window = window_at(call, 0);
  checker()->complete(Sync::complete, window.identity());
  record_notices({.kind = Kind::send, .value = completed}, window, std::exchange(window.targets, {}));
}

void end_exposure(CheckedCall& call) {
  if (call.words.size() > 1 && *call.at<int*>(1) == 0) return;
  CheckedWindow& window = window_at(call, 0);
  record_notices({.kind = Kind::receive, .sync = Sync::wait, .value = completed}, window,
                 std::exchange(window.origins, {}));
}

// Passive target. A ticket drawn while the lock is really held tells the order in which the epochs had it.

void note_lock(CheckedWindow& window, std::optional<int> rank, bool exclusive, std::intptr_t assertion) {
  const int target = rank ? window.world_rank(*rank) : every_peer;
  std::optional<std::uint16_t> flags;
  if ((assertion & MPI_MODE_NOCHECK) == 0) {
    window.window.core.await_lock(rank);
    flags = (exclusive ? Event::exclusive : 0) | (window.shared() ? 0 : Event::deferred);
    checker()->record_in_turn({.kind = Kind::lock, .flags = *flags, .peer = target, .object = window.identity()},
                              window.counter());
  }
  const std::lock_guard lock(window.mutex);
  window.locks[target] = flags;
  window.locked = true;
}

void note_unlock(CheckedCall& call) {
  const bool all = call.words.size() == 1;
  CheckedWindow& window = window_at(call, call.words.size() - 1);
  const int target = all ? every_peer : window.world_rank(call.words[0]);
  std::unique_lock lock(window.mutex);
  const auto held = window.locks.extract(target);
  window.locked = !window.locks.empty();
  lock.unlock();
  if (!held) return;
  window.window.core.await_operations(all ? std::nullopt : std::optional(call.at<int>(0)));
  checker()->complete(Sync::unlock, window.identity(), target);
  if (const auto flags = held.mapped()) {
    checker()->record_in_turn({.kind = Kind::unlock, .flags = *flags, .peer = target, .object = window.identity()},
                              window.counter());
  }
}

Hook flushing(Sync sync) {
  return {{}, [sync](CheckedCall& call) {
            const CheckedWindow& window = window_at(call, call.words.size() - 1);
            checker()->complete(sync, window.identity(),
                                call.words.size() == 1 ? every_peer : window.world_rank(call.words[0]));
          }};
}

}  // namespace

void add_window_hooks(Hooks& hooks) {
  hooks["Win_create"] = {{}, [](CheckedCall& call) { note_made(call, 4); }};
  hooks["Win_allocate"] = hooks["Win_allocate_shared"] = {{}, [](CheckedCall& call) { note_made(call, 3); }};
  hooks["Win_create_dynamic"] = {{}, [](CheckedCall& call) { note_made(call, 1); }};
  hooks["Win_shared_query"] = {{}, [](CheckedCall& call) { map_neighbours(window_at(call, 0)); }};
  hooks["Win_attach"] = {{}, [](CheckedCall& call) {
                           record_memory(Kind::attach, window_at(call, 0), world().rank(), call.at<void*>(1),
                                         call.words[2]);
                         }};
  hooks["Win_detach"] = {
      {}, [](CheckedCall& call) {
        checker()->record(
            {.kind = Kind::detach, .object = window_at(call, 0).identity(), .value = call.at<std::uint64_t>(1)});
      }};
  hooks["Win_free"] = {enter_free, leave_free};

  const auto add_transfer = [&](const char* name, const char* requesting_name, void (*before)(CheckedCall&)) {
    hooks[name] = {before, {}};
    hooks[requesting_name] = {before, follow_transfer};
  };
  add_transfer("Put", "Rput", [](CheckedCall& call) { put(call, false); });
  add_transfer("Accumulate", "Raccumulate", [](CheckedCall& call) { put(call, true); });
  add_transfer("Get", "Rget", get);
  add_transfer("Get_accumulate", "Rget_accumulate", get_accumulate);
  hooks["Fetch_and_op"] = {[](CheckedCall& call) { update_element(call, 1); }, {}};
  hooks["Compare_and_swap"] = {[](CheckedCall& call) { update_element(call, 2); }, {}};

  hooks["Win_fence"] = {enter_fence, leave_fence};
  hooks["Win_post"] = {post, {}};
  hooks["Win_start"] = {{}, start};
  hooks["Win_complete"] = {complete, {}};
  hooks["Win_wait"] = hooks["Win_test"] = {{}, end_exposure};

  hooks["Win_lock"] = {{}, [](CheckedCall& call) {
                         note_lock(window_at(call, 3), call.at<int>(1), call.words[0] == MPI_LOCK_EXCLUSIVE,
                                   call.words[2]);
                       }};
  hooks["Win_lock_all"] = {
      {}, [](CheckedCall& call) { note_lock(window_at(call, 1), std::nullopt, false, call.words[0]); }};
  hooks["Win_unlock"] = hooks["Win_unlock_all"] = {note_unlock, {}};
  hooks["Win_flush"] = hooks["Win_flush_all"] = flushing(Sync::flush);
  hooks["Win_flush_local"] = hooks["Win_flush_local_all"] = flushing(Sync::flush_local);
}

void check_windows_at_end() {
  checked_windows.for_each([](const CheckedWindow* window) {
    if (window->in_epoch()) checker()->misuse("an epoch is still open");
  });
  checked_windows.delete_all();
}

}  // namespace farside::mpi
