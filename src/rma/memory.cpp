#include "rma/memory.hpp"

#include <algorithm>
#include <exception>

#include "base/error.hpp"

namespace farside::rma {
namespace {

constexpr const char* card_may_pin = "a network card may pin a window's pages";

/// One member's step in making a window. Its failure is kept until all have heard of it.
class Attempt {
 public:
  template <class Step>
  explicit Attempt(const Step& step) {
    try {
      step();
    } catch (const Error& error) {
      error_ = std::current_exception();
      outcome_ = static_cast<int>(error.fault());
    }
  }

  [[nodiscard]] int outcome() const noexcept { return outcome_; }

  /// Throws if that member failed; this member's own error goes first.
  void heed(int rank, int outcome) const {
    if (outcome == success) return;
    if (error_) std::rethrow_exception(error_);
    fail(static_cast<Fault>(outcome), "rank {} could not make its part of the window", rank);
  }

  void agree(Exchange& exchange, int members) const {
    const std::vector<int> outcomes = exchange.gather_from(members, outcome_);
    for (int rank = 0; rank < members; ++rank) heed(rank, outcomes[rank]);
  }

 private:
  static constexpr int success = -1;
  std::exception_ptr error_;
  int outcome_ = success;
};

}  // namespace

/// What a member tells the others of its part.
struct Memory::Offer {
  Extent extent;
  Bytes address;
  fabric::Offset data;  // zero for memory outside the heap
  fabric::Offset control;
  std::int16_t outcome;
  bool joined;  // the part lies in rank 0's heap
};

Memory::Memory(fabric::Fabric& fabric, std::shared_ptr<const Group> group, Flavour flavour)
    : fabric_(fabric),
      group_(flavour == Flavour::shared && group->spans_hosts() ? std::make_shared<const Group>(group->joined())
                                                                : std::move(group)),
      near_indices_(group_->near_indices()),
      near_(new Target[group_->near_ranks().size()]),
      flavour_(flavour) {}

Memory::~Memory() {
  if (flavour_ == Flavour::create) forget(self().address, self().address + self().size);
  if (regions_) {
    for (const Region& region : regions_->entries()) forget(region.first, region.end);
  }
  if (forbids_promotion_) fabric_.promoter().allow(card_may_pin);
}

/// Memory is also demoted when it enters a window: it may have been freed and mapped anew since it was promoted.
void Memory::forget(Bytes first, Bytes end) noexcept {
  fabric_.promoter().forget({static_cast<std::uintptr_t>(first), static_cast<std::uintptr_t>(end)});
}

void Memory::attach(void* base, Bytes size) {
  const Region region = own_regions().attach(base, size);
  forget(region.first, region.end);
}

void Memory::detach(const void* base) {
  const Region region = own_regions().detach(base);
  forget(region.first, region.end);
}

void Memory::open(Exchange& exchange, const Request& request) {
  const int members = group_->size();
  Offer mine{};
  const Attempt offering([&] { mine = make_offer(request); });
  mine.outcome = static_cast<std::int16_t>(offering.outcome());
  std::vector<Offer> offers = exchange.gather_from(members, mine);
  for (int rank = 0; rank < members; ++rank) offering.heed(rank, offers[rank].outcome);

  if (std::any_of(offers.begin(), offers.end(), [](const Offer& offer) { return offer.joined; })) {
    join_parts(exchange, offers);
  }
  Attempt([&] { accept(offers); }).agree(exchange, members);
}

Memory::Offer Memory::make_offer(const Request& request) {
  if (request.refused) fail(Fault::other, "this rank could not make its part of the window");
  if (request.size < 0) fail(Fault::size, "the size {} is negative", request.size);
  if (request.unit <= 0) fail(Fault::displacement, "the displacement unit {} is not positive", request.unit);
  if (flavour_ == Flavour::create && request.base == nullptr && request.size > 0) {
    fail(Fault::base, "the address of the window's {} bytes is null", request.size);
  }
  const auto size = static_cast<std::size_t>(request.size);
  fabric::Heap& heap = fabric_.heap();

  const std::size_t neighbours = group_->near_ranks().size();
  control_ = fabric::Block(heap, sizeof(Control) + neighbours * sizeof(Tally));
  auto* control = new (control_.data()) Control(group_->spans_hosts());
  std::uninitialized_value_construct_n(control->posts(), neighbours);

  Offer offer{};
  offer.extent = {request.size, request.unit};
  offer.control = control_.offset();
  offer.joined = flavour_ == Flavour::shared && request.contiguous;
  if (flavour_ == Flavour::dynamic) {
    regions_.emplace(control->regions, heap);
  } else if (flavour_ == Flavour::create) {
    offer.address = reinterpret_cast<Bytes>(request.base);
    offer.data = heap.view().offset_of(request.base, size).value_or(0);
    forget(offer.address, offer.address + request.size);
    forbids_promotion_ = group_->spans_hosts() && fabric_.rdma() != nullptr;
    if (forbids_promotion_) fabric_.promoter().forbid(card_may_pin);
  } else if (!offer.joined && size > 0) {
    data_ = fabric::Block(heap, size);
    offer.address = reinterpret_cast<Bytes>(data_.data());
    offer.data = data_.offset();
  }
  return offer;
}

void Memory::join_parts(Exchange& exchange, std::span<Offer> offers) {
  struct Whole {
    Bytes address;
    fabric::Offset data;
    int outcome;
  };
  data_ = {};
  const Attempt allocating([&] {
    std::size_t total = 0;
    for (const Offer& offer : offers) {
      if (__builtin_add_overflow(total, offer.extent.size, &total)) fail(Fault::no_memory, "the sizes' sum overflows");
    }
    if (group_->self() == 0) data_ = fabric::Block(fabric_.heap(), total);
  });
  const Whole mine{reinterpret_cast<Bytes>(data_.data()), data_.offset(), allocating.outcome()};
  Whole rest = exchange.gather_from(group_->size(), mine).front();
  allocating.heed(0, rest.outcome);

  for (Offer& offer : offers) {
    offer.joined = true;
    offer.address = std::exchange(rest.address, rest.address + offer.extent.size);
    offer.data = std::exchange(rest.data, rest.data + static_cast<fabric::Offset>(offer.extent.size));
  }
}

void Memory::accept(std::span<const Offer> offers) {
  const auto is_private = [&](const Offer& offer) {
    return flavour_ == Flavour::dynamic || (offer.data == 0 && offer.extent.size > 0);
  };
  needs_messages_ =
      group_->spans_hosts() || (offers.size() > 1 && std::any_of(offers.begin(), offers.end(), is_private));

  for (const int rank : group_->near_ranks()) {
    const Offer& offer = offers[rank];
    Target& target = *near(rank);
    fabric::Neighbour& owner = *fabric_.neighbour(group_->world_rank(rank));
    target.rank = rank;
    target.size = offer.extent.size;
    target.unit = offer.extent.unit;
    target.address = offer.address;
    target.control = &owner.heap().object_at<Control>(offer.control);
    target.neighbour = offer.joined ? fabric_.neighbour(group_->world_rank(0)) : &owner;
    target.mapped = !is_private(offer) || (rank == group_->self() && flavour_ != Flavour::dynamic);
    if (offer.joined) {  // an empty last part may start just past the end of a segment
      target.base = target.neighbour->heap().at(offers[0].data) + (offer.data - offers[0].data);
    } else if (rank == group_->self()) {
      target.base = reinterpret_cast<std::byte*>(offer.address);
    } else if (offer.data != 0) {
      target.base = owner.heap().at(offer.data);
    }
    if (target.mapped) target.direct = {.base = reinterpret_cast<std::uintptr_t>(target.base), .end = target.size};
  }

  if (!group_->spans_hosts()) return;
  const auto differs = [&](const Offer& offer) {
    return offer.extent.size != offers[0].extent.size || offer.extent.unit != offers[0].extent.unit;
  };
  for (const Offer& offer : std::any_of(offers.begin(), offers.end(), differs) ? offers : offers.first(1)) {
    extents_.push_back(offer.extent);
  }
}

Part Memory::part(int rank) const noexcept {
  if (const Target* target = near(rank)) return {target->base, target->size, target->unit};
  const Extent& extent = extents_[extents_.size() == 1 ? 0 : rank];
  return {nullptr, extent.size, extent.unit};
}

Target& Memory::member(int rank) {
  if (Target* target = near(rank)) return *target;
  const auto [place, is_new] = far_.try_emplace(rank);
  Target& target = place->second;
  if (is_new) {
    target.rank = rank;
    target.size = part(rank).size;
    target.unit = part(rank).unit;
  }
  return target;
}

OwnRegions& Memory::own_regions() {
  if (!regions_) fail(Fault::flavour, "the window is not dynamic");
  return *regions_;
}

}  // namespace farside::rma
