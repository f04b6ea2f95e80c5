#include "rma/promoted_access.hpp"

#include "rma/local_access.hpp"

namespace farside::rma {
namespace {

// Rough costs in nanoseconds. Waiting until the slow routes have cost as much as promoting does, a program loses at
// most that much again, whatever it goes on to do.
constexpr Bytes cost_of_promoting(Bytes size) { return 200'000 + size / 2; }
constexpr Bytes cost_of_slow_route(Bytes size) { return 400 + size / 32; }
constexpr int most_doublings = 16;

packet::Reach reach_of(const Operation& operation) noexcept {
  return {operation.start + operation.target.lowest(), operation.start + operation.target.end()};
}

/// The whole elements of a dense operation at `wanted` that lie in `pages`.
Stretch stretch_within(const Operation& operation, fabric::Addresses wanted, fabric::Addresses pages) noexcept {
  const Bytes element = packet::is_atomic(operation.kind) ? layout::size_of(operation.reduction.element) : 1;
  const fabric::Addresses part = wanted.within(pages);
  const auto first = static_cast<Bytes>(part.first - wanted.first);
  const Bytes end = std::min(static_cast<Bytes>(part.end - wanted.first), operation.size);
  return {(first + element - 1) / element * element, end / element * element};
}

void open_directly(Target& target, const fabric::Mirror::Mapping& mapping) noexcept {
  const fabric::Serial serial = mapping.serial.load(std::memory_order_relaxed);
  target.direct = {
      .base = reinterpret_cast<std::uintptr_t>(mapping.translate(static_cast<std::uintptr_t>(target.address))),
      .first = static_cast<Bytes>(mapping.pages.first) - target.address,
      .end = static_cast<Bytes>(mapping.pages.end) - target.address,
      .promotion = serial,
      .current = &target.neighbour->mailbox().promotions.slots[fabric::PromotionTable::slot_of(serial)].serial,
      .visits = &target.neighbour->own_visits()};
}

}  // namespace

void count_toll(Target& target, const Operation& operation, packet::Reach memory) noexcept {
  const fabric::Addresses whole = addresses_of(target, memory);
  if (!whole.whole_pages().overlaps(addresses_of(target, reach_of(operation)))) return;
  constexpr auto relaxed = std::memory_order_relaxed;  // threads may lose each other's counts
  const Bytes toll = target.toll.load(relaxed) + cost_of_slow_route(operation.size);
  const int wishes = target.wishes.load(relaxed);
  const bool paid = (toll >> wishes) >= cost_of_promoting(static_cast<Bytes>(whole.size()));
  target.toll.store(paid ? 0 : toll, relaxed);
  if (!paid) return;
  target.wishes.store(std::min(wishes + 1, most_doublings), relaxed);  // the owner may refuse, or demote, again
  target.neighbour->mailbox().promotions.wish_for(whole);
}

Stretch access_promoted(Target& target, const Operation& operation, packet::Reach memory, bool threaded) noexcept {
  const fabric::Addresses whole = addresses_of(target, memory);
  const fabric::Addresses wanted = addresses_of(target, reach_of(operation));
  fabric::Neighbour& owner = *target.neighbour;

  if (owner.mailbox().promotions.slots_in_use.load(std::memory_order_relaxed) != 0) {
    const fabric::Visit visit = owner.visit();
    if (const fabric::Mirror::Mapping* mapping = owner.mirror().find(wanted, whole)) {
      if (!threaded && fabric::Glance::allowed()) open_directly(target, *mapping);
      std::byte* there = mapping->translate(static_cast<std::uintptr_t>(target.address + operation.start));
      if (mapping->pages.contains(wanted)) {
        access_mapped(target, operation, there, 0, operation.size);
        return {0, operation.size};
      }
      // A window seldom starts and ends on a page, so an operation on all of it has its edges outside.
      if (!operation.target.dense() || operation.size <= packet::largest_swap) return {};
      const Stretch stretch = stretch_within(operation, wanted, mapping->pages);
      if (stretch.first >= stretch.end) return {};
      access_mapped(target, operation, there, stretch.first, stretch.end);
      return stretch;
    }
  }
  count_toll(target, operation, memory);
  return {};
}

}  // namespace farside::rma
