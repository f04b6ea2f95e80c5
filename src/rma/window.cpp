// A window's life, and the choice of a route for each operation.
#include "rma/window.hpp"

#include <limits>

#include "base/error.hpp"
#include "rma/promoted_access.hpp"

namespace farside::rma {
namespace {

using packet::Kind;

/// In an active epoch, the target is about to poll anyway; up to this size, leaving it a packet is cheapest.
constexpr Bytes largest_left_for_target = Bytes{48} << 10;

void check_sizes(const Operation& operation) {
  const Bytes target = operation.target.size();
  if (operation.kind != Kind::compare_and_swap && operation.origin.array.size() > target) {
    fail(Fault::type, "the origin's {} bytes do not fit in the target's {}", operation.origin.array.size(), target);
  }
  if (is_fetch(operation.kind) && operation.result.array.size() < target) {
    fail(Fault::type, "the target's {} bytes do not fit in the {} that are to receive them", target,
         operation.result.array.size());
  }
}

Bytes smallest_deferred_in(const Group& group, Flavour flavour) {
  const bool is_mixed = group.spans_hosts() && group.near_ranks().size() > 1 && flavour != Flavour::shared;
  return is_mixed ? Scheduler::smallest_copy : std::numeric_limits<Bytes>::max();
}

layout::Source operand_of(Reduction reduction, const layout::Source& origin) {
  return reduction.op == layout::Op::no_op ? layout::Source(Operation::no_buffer()) : origin;
}

}  // namespace

Window::Window(Windows& windows, std::shared_ptr<const Group> group, std::uint64_t identity, Exchange& exchange,
               const Request& request)
    : fabric_(windows.fabric()),
      smallest_deferred_(smallest_deferred_in(*group, request.flavour)),
      memory_(fabric_, std::move(group), request.flavour),
      traffic_(windows, memory_, identity),
      server_(fabric_, memory_),
      lock_order_(windows.lock_order()),
      registration_(windows, identity, *this) {
  fabric_.start_agent();
  memory_.open(exchange, request);
  if (needs_polling()) fabric_.want_polling(1);
}

Window::~Window() {
  if (needs_polling()) fabric_.want_polling(-1);
}

void Window::close() {
  require_no_epoch();
  traffic_.complete_all(Until::remote_in_fence);
  barrier();
  traffic_.complete_all(Until::local);
}

Part Window::part(int rank) const {
  check_rank(rank);
  return memory_.part(rank);
}

void Window::check_rank(int rank) const {
  if (rank < 0 || rank >= group().size()) {
    fail(Fault::rank, "rank {} is not among the window's {} ranks", rank, group().size());
  }
}

Target& Window::far_target(int rank) {
  check_rank(rank);
  const auto guard = fabric_.lock();
  return memory_.member(rank);
}

void Window::accumulate(Reduction reduction, const layout::Source& origin, const Where& where, Completion* completion) {
  const layout::Source operand = operand_of(reduction, origin);
  issue({.kind = Kind::accumulate,
         .reduction = reduction,
         .origin = operand,
         .target = where.array,
         .size = operand.array.size(),
         .completion = completion},
        where);
}

void Window::get_accumulate(Reduction reduction, const layout::Source& origin, const layout::Destination& result,
                            const Where& where, Completion* completion) {
  issue({.kind = Kind::get_accumulate,
         .reduction = reduction,
         .origin = operand_of(reduction, origin),
         .result = result,
         .target = where.array,
         .size = where.array.size(),
         .completion = completion},
        where);
  fabric_.tick();
}

void Window::compare_and_swap(const std::byte* desired, const std::byte* expected, std::byte* result,
                              const Where& where) {
  const Bytes size = where.array.size();
  std::array<std::byte, 2 * packet::largest_swap> values;
  std::copy_n(expected, size, std::copy_n(desired, size, values.begin()));
  issue({.kind = Kind::compare_and_swap,
         .origin = {values.data(), layout::byte_array(2 * size)},
         .result = {result, layout::byte_array(size)},
         .target = where.array,
         .size = size},
        where);
  fabric_.tick();
}

void Window::issue(Operation&& operation, const Where& where) {
  Target& to = target(where.rank);
  check_sizes(operation);
  if (!is_open(to)) admit_operations(to);
  if (operation.size == 0) return;

  const Location location = locate(to, where, operation);
  if (to.neighbour == nullptr || is_left_for_target(to, operation)) return send(to, operation, 0);
  if (!location.mapped) return reach_private(to, operation, location.memory);
  // Unless all of a target is mapped, the same bytes may also have been addressed by packets.
  if (!to.mapped && !traffic_.has_drained(to)) return send(to, operation, 0);
  if (operation.size >= smallest_deferred_ && !is_atomic(operation.kind) && operation.completion == nullptr) {
    return traffic_.defer(to, operation, location.there);
  }
  access_mapped(to, operation, location.there, 0, operation.size);
}

bool Window::is_scattered(const layout::Array& array) noexcept {
  constexpr Bytes fewest_bytes = 1024;
  constexpr Bytes most_bytes = Bytes{128} << 10;  // more lines than that are not in the target's cache anyway
  constexpr Bytes longest_run = Bytes{cache_line} / 4;
  const Bytes size = array.size();
  return size >= fewest_bytes && size <= most_bytes && (array.end() - array.lowest()) / 4 >= size &&
         array.item->size() / array.item->runs() <= longest_run;
}

/// A halo's cache lines are in use on the target's core. To store into them from here would move each line there and
/// back for a few bytes, while in an active epoch the target is about to poll, and can unpack them where they are.
bool Window::is_left_for_target(const Target& target, const Operation& operation) const noexcept {
  return operation.kind == Kind::put && will_poll(target) && target.neighbour != nullptr &&
         target.rank != group().self() && flavour() != Flavour::shared && is_scattered(operation.target);
}

void Window::reach_private(Target& near, Operation& operation, packet::Reach memory) {
  const PrivatePlace place = PrivatePlace::of(near, operation, memory);
  const bool drained = traffic_.has_drained(near);  // or else only a packet would not overtake
  const std::optional<Stretch> promoted =
      drained ? access_promoted(near, operation, place, fabric_.threaded()) : std::nullopt;
  if (!promoted) count_toll(near, operation.size, place);
  if (!drained) return send(near, operation, 0);

  const Stretch done = promoted.value_or(Stretch{});
  const Bytes size = std::exchange(operation.size, done.first);
  reach_unpromoted(near, operation, 0);
  operation.size = size;
  reach_unpromoted(near, operation, done.end);
}

/// Whether a packet is cheaper than a system call, though its target is not polling now.
bool Window::can_wait_for(Target& near, const Operation& operation, Bytes size) const noexcept {
  if (!will_poll(near) || size > largest_left_for_target) return false;
  // A fence waits for the target anyway. MPI_Win_complete would only for a reply, so that depends on the last one.
  return !is_fetch(operation.kind) || (operation.completion == nullptr && (!near.started || near.answers_promptly()));
}

void Window::reach_unpromoted(Target& near, const Operation& operation, Bytes offset) {
  if (offset == operation.size) return;
  fabric::Neighbour& owner = *near.neighbour;
  if (!owner.polling() && owner.single_copy() && !can_wait_for(near, operation, operation.size - offset)) {
    owner.mailbox().missed.store(true, std::memory_order_relaxed);
    offset = access_by_single_copy(near, operation, offset);
  }
  if (offset < operation.size) send(near, operation, offset);
}

void Window::send(Target& target, const Operation& operation, Bytes offset) {
  traffic_.send(target, operation, offset);
  if (target.neighbour != nullptr && !will_poll(target)) target.neighbour->alert();
}

Window::Location Window::locate(const Target& target, const Where& where, Operation& operation) const {
  const bool overflows = __builtin_mul_overflow(where.displacement, target.unit, &operation.start);
  const std::optional<packet::Reach> reach = overflows ? std::nullopt : packet::reach_of(where.array, operation.start);
  if (!reach) fail(Fault::range, "the displacement {} is past the end of any window", where.displacement);
  if (flavour() == Flavour::dynamic) return locate_attached(target, *reach, operation);

  if (where.displacement < 0) fail(Fault::displacement, "the displacement {} is negative", where.displacement);
  if (reach->first < 0 || reach->end > target.size) {
    fail(Fault::range, "bytes {} to {} (displacement {}, unit {}) are outside the {} bytes of rank {}'s window",
         reach->first, reach->end - 1, where.displacement, target.unit, target.size, target.rank);
  }
  if (!target.mapped) return {.memory = {0, target.size}};
  return {.mapped = true, .there = target.base + operation.start};
}

Window::Location Window::locate_attached(const Target& target, packet::Reach reach, const Operation& operation) const {
  if (target.neighbour == nullptr) return {};  // only the target knows its regions, and checks
  const RegionView regions = Memory::regions_of(target);
  const std::optional<Region> region = regions.find(reach);
  if (!region && !regions.covers(operation.target, operation.start, 0, operation.target.size())) {
    fail(Fault::range, "the addresses {:#x} to {:#x} are not all attached to rank {}'s window", reach.first,
         reach.end - 1, target.rank);
  }
  if (target.rank == group().self()) return {.mapped = true, .there = reinterpret_cast<std::byte*>(operation.start)};
  if (!region) return {};
  if (region->offset == 0) return {.memory = {region->first, region->end}};
  const auto first = reinterpret_cast<Bytes>(target.neighbour->heap().at(region->offset));
  return {.mapped = true, .there = reinterpret_cast<std::byte*>(first + (operation.start - region->first))};
}

}  // namespace farside::rma
