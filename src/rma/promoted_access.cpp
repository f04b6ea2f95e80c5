#include "rma/promoted_access.hpp"

#include "rma/local_access.hpp"

namespace farside::rma {
namespace {

// Rough costs in nanoseconds. Waiting until the slow routes have cost as much as promoting does, a program loses at
// most that much again, whatever it goes on to do.
constexpr Bytes cost_of_promoting(Bytes size) { return 200'000 + size / 2; }
constexpr Bytes cost_of_slow_route(Bytes size) { return 400 + size / 32; }
constexpr int most_doublings = 16;

fabric::Addresses addresses_of(const Target& target, packet::Reach reach) noexcept {
  return {static_cast<std::uintptr_t>(target.address + reach.first),
          static_cast<std::uintptr_t>(target.address + reach.end)};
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

PrivatePlace PrivatePlace::of(const Target& target, const Operation& operation, packet::Reach memory) noexcept {
  const packet::Reach reach{operation.start + operation.target.lowest(), operation.start + operation.target.end()};
  return {.wanted = addresses_of(target, reach), .whole = addresses_of(target, memory)};
}

void count_toll(Target& target, Bytes size, PrivatePlace place) noexcept {
  if (!place.whole.whole_pages().overlaps(place.wanted)) return;
  constexpr auto relaxed = std::memory_order_relaxed;  // threads may lose each other's counts
  const Bytes toll = target.toll.load(relaxed) + cost_of_slow_route(size);
  const int wishes = target.wishes.load(relaxed);
  const bool paid = (toll >> wishes) >= cost_of_promoting(static_cast<Bytes>(place.whole.size()));
  target.toll.store(paid ? 0 : toll, relaxed);
  if (!paid) return;
  target.wishes.store(std::min(wishes + 1, most_doublings), relaxed);  // the owner may refuse, or demote, again
  target.neighbour->mailbox().promotions.wish_for(place.whole);
}

std::optional<Stretch> access_promoted(Target& target, const Operation& operation, PrivatePlace place,
                                       bool threaded) noexcept {
  fabric::Neighbour& owner = *target.neighbour;
  if (owner.mailbox().promotions.slots_in_use.load(std::memory_order_relaxed) == 0) return std::nullopt;
  const fabric::Visit visit = owner.visit();
  const fabric::Mirror::Mapping* mapping = owner.mirror().find(place.wanted, place.whole);
  if (mapping == nullptr) return std::nullopt;
  if (!threaded && fabric::Glance::allowed()) open_directly(target, *mapping);

  Stretch stretch{0, operation.size};
  if (!mapping->pages.contains(place.wanted)) {
    // A window seldom starts and ends on a page, so an operation on all of it has its edges outside.
    if (!operation.target.dense() || operation.size <= packet::largest_swap) return Stretch{};
    stretch = stretch_within(operation, place.wanted, mapping->pages);
    if (stretch.first >= stretch.end) return Stretch{};
  }
  std::byte* there = mapping->translate(static_cast<std::uintptr_t>(target.address + operation.start));
  access_mapped(target, operation, there, stretch.first, stretch.end);
  return stretch;
}

}  // namespace farside::rma
