#include "shmem/checking.hpp"

#include <map>
#include <mutex>
#include <set>
#include <string_view>

#include "base/error.hpp"
#include "mpi/checking.hpp"
#include "shmem/world.hpp"

namespace farside::shmem::checked {
namespace {

using model::Event;
using mpi::checker;

struct Books {
  std::mutex mutex;
  std::map<std::uint64_t, std::uint64_t> meetings;  ///< how many each team has held
  std::set<std::pair<std::uint64_t, int>> mapped;
  std::set<shmem_ctx_t> unquiet;  ///< contexts other than the default that may have operations pending
  bool noted_unquiet = false;
};

Books& books() {
  static auto* const instance = new Books;
  return *instance;
}

std::uint64_t window_of(const Place& place) { return place.identity - place.offset; }

check::Location location_of(const Place& place, int pe) { return {window_of(place), pe, place.offset}; }

std::uint64_t scope_of(shmem_ctx_t ctx) { return reinterpret_cast<std::uintptr_t>(ctx); }

model::Range range_of(const std::byte* base, const Segment& segment) {
  const auto begin = reinterpret_cast<std::uintptr_t>(base);
  return {begin, begin + segment.memory().size()};
}

check::Transfer aim(World& world, const Place& place, int pe, shmem_ctx_t ctx, Waits waits) {
  check::Transfer transfer;
  transfer.target = location_of(place, pe);
  transfer.domain = world.teams().find(world.teams().find(ctx).team).root == SHMEM_TEAM_WORLD ? 0 : 1;
  transfer.epoch = model::Epoch::openshmem;
  transfer.scope = scope_of(ctx);
  transfer.blocking = waits == Waits::yes;
  return transfer;
}

/// The atomics take every type as a word. Only the routine's name tells that of a floating-point one.
layout::Element element_of(const Update& update) {
  const std::string_view routine = caller.routine;
  if (routine.find("_float_") != std::string_view::npos) return layout::Element::float32;
  if (routine.find("_double_") != std::string_view::npos) return layout::Element::float64;
  return update.width == sizeof(std::uint64_t) ? layout::Element::uint64 : layout::Element::uint32;
}

void record_transfer(const check::Transfer& transfer, shmem_ctx_t ctx) {
  checker()->transfer(transfer);
  if (ctx == SHMEM_CTX_DEFAULT || (transfer.blocking && transfer.fetches)) return;
  const std::lock_guard lock(books().mutex);
  books().unquiet.insert(ctx);
}

void record_lock(Event::Kind kind, const Place& lock) {
  checker()->record_in_turn({.kind = kind, .flags = Event::exclusive, .peer = 0, .object = ~lock.identity}, 0);
}

}  // namespace

void expose(Team& world, const Place& start) {
  if (checker() == nullptr) return;
  // shmem_init began before there was a checker.
  const CheckedCall call;
  const model::Range range = range_of(start.segment->memory().data(), *start.segment);
  checker()->record({.kind = Event::Kind::expose, .object = window_of(start), .scope = 1, .value = range.begin});
  checker()->record({.kind = Event::Kind::attach, .object = window_of(start)}, {&range, 1});
  Meeting(world).leave();
}

void close(const Place& start) {
  if (checker() == nullptr) return;
  checker()->record({.kind = Event::Kind::close, .object = window_of(start)});
  const std::lock_guard lock(books().mutex);
  books().mapped.clear();
}

void map(const Place& place, int pe) {
  if (checker() == nullptr) return;
  const std::lock_guard lock(books().mutex);
  if (!books().mapped.emplace(window_of(place), pe).second) return;
  const model::Range range = range_of(place.segment->bases()[pe], *place.segment);
  checker()->record({.kind = Event::Kind::alias, .peer = pe, .object = window_of(place)}, {&range, 1});
}

void transfer(World& world, const Transfer& transfer, int pe, const Place& place, const layout::Array& there,
              const layout::Source& here) {
  if (checker() == nullptr) return;
  check::Transfer described = aim(world, place, pe, transfer.ctx, transfer.waits);
  described.bytes = there;
  described.writes = transfer.direction == Direction::put;
  described.fetches = !described.writes;
  (described.writes ? described.sources[0] : described.result) = here;
  if (transfer.signal != nullptr)
    described.signal = location_of(world.segments().find(transfer.signal->address).value(), pe);
  record_transfer(described, transfer.ctx);
}

void update(World& world, const Update& update, const Place& place, int pe, shmem_ctx_t ctx) {
  if (checker() == nullptr) return;
  check::Transfer described = aim(world, place, pe, ctx, update.waits);
  described.bytes = layout::byte_array(static_cast<Bytes>(update.width));
  described.atomic = element_of(update);
  described.writes = update.op != Op::no_op;
  described.fetches = update.result != nullptr;
  if (update.waits == Waits::no) described.result = {static_cast<const std::byte*>(update.result), described.bytes};
  record_transfer(described, ctx);
}

void complete(model::Sync sync, shmem_ctx_t ctx, int pe) {
  if (checker() == nullptr) return;
  checker()->complete(sync, scope_of(ctx), pe);
  const std::lock_guard lock(books().mutex);
  if (sync == model::Sync::quiet) books().unquiet.erase(ctx);
}

void complete_for_barrier() {
  if (checker() == nullptr) return;
  checker()->complete(model::Sync::quiet, scope_of(SHMEM_CTX_DEFAULT));
  const std::lock_guard lock(books().mutex);
  for (shmem_ctx_t ctx : books().unquiet) checker()->complete(model::Sync::quiet, scope_of(ctx));
  if (books().unquiet.empty() || std::exchange(books().noted_unquiet, true)) return;
  tell_user(
      compose("note: {} on PE {} finds operations pending on a context other than the default. Farside completes "
              "them, and the checker counts on that; for other libraries, call shmem_ctx_quiet first",
              {caller.routine, World::current->pe()}));
}

void destroy(shmem_ctx_t ctx) {
  if (checker() == nullptr) return;
  complete(model::Sync::quiet, ctx);
  checker()->record({.kind = Event::Kind::close, .object = scope_of(ctx)});
}

void observe(World& world, const void* variables, std::size_t size, std::optional<int> pe) {
  if (checker() == nullptr || size == 0) return;
  const Place place = world.segments().find(variables).value();
  if (place.segment != nullptr) checker()->observe(location_of(place, pe.value_or(world.pe())), size);
}

void barrier(World& world) {
  complete_for_barrier();
  Meeting(world.teams().world()).leave();
}

void lock(const Place& lock) {
  if (checker() != nullptr) record_lock(Event::Kind::lock, lock);
}

void unlock(const Place& lock) {
  if (checker() == nullptr) return;
  complete(model::Sync::quiet, SHMEM_CTX_DEFAULT);
  record_lock(Event::Kind::unlock, lock);
}

Meeting::Meeting(const Team& team) {
  if (checker() == nullptr) return;
  team_ = mpi::identity_for_checker(team.communicator);
  const std::lock_guard lock(books().mutex);
  number_ = ++books().meetings[team_];
  checker()->record({.kind = Event::Kind::arrive, .peer = team.group().size(), .object = team_, .value = number_});
}

void Meeting::leave(int pe) const {
  if (checker() == nullptr) return;
  Event event{.kind = Event::Kind::leave, .object = team_, .value = number_};
  if (pe == model::every_peer) return checker()->record(event);
  event.flags = Event::listed;
  const model::Range source{static_cast<std::uint64_t>(pe), static_cast<std::uint64_t>(pe) + 1};
  checker()->record(event, {&source, 1});
}

void touch(const layout::Source& buffer, bool writes) {
  if (checker() != nullptr && buffer.array.item != nullptr) checker()->touch(buffer, writes);
}

}  // namespace farside::shmem::checked

namespace farside::shmem {

CheckedCall::CheckedCall() noexcept : recorder_(mpi::checker()) {
  if (recorder_ != nullptr) recorder_->enter(caller.routine, caller.return_address);
}

CheckedCall::~CheckedCall() {
  if (recorder_ != nullptr) recorder_->leave();
}

}  // namespace farside::shmem
