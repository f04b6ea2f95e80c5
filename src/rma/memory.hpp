#pragma once

#include <memory>
#include <unordered_map>
#include <vector>

#include "base/group.hpp"
#include "base/host.hpp"
#include "fabric/fabric.hpp"
#include "rma/regions.hpp"
#include "rma/target.hpp"

namespace farside::rma {

enum class Flavour : std::uint8_t { create, allocate, shared, dynamic };

/// What one member asks of a new window.
struct Request {
  Flavour flavour;
  void* base = nullptr;
  Bytes size = 0;
  Bytes unit = 1;
  bool contiguous = true;  ///< a shared window's parts follow each other, if any member asks
  bool refused = false;    ///< this member has failed already, so all must
};

struct Part {
  std::byte* base;
  Bytes size;
  Bytes unit;
};

/// The memory of a window's members: this one's own, and how to reach each of the others'.
class Memory {
 public:
  Memory(fabric::Fabric& fabric, std::shared_ptr<const Group> group, Flavour flavour);
  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;
  ~Memory();

  /// Collective, and an Error is thrown on every member or on none. No member returns before all can be accessed.
  void open(Exchange& exchange, const Request& request);

  [[nodiscard]] const Group& group() const noexcept { return *group_; }
  [[nodiscard]] Flavour flavour() const noexcept { return flavour_; }
  /// Whether some member can't load and store another's memory.
  [[nodiscard]] bool needs_messages() const noexcept { return needs_messages_; }
  /// The rank must be valid.
  [[nodiscard]] Part part(int rank) const noexcept;

  /// Null unless the rank is valid and on this host.
  [[nodiscard]] Target* near(int rank) const noexcept {
    if (static_cast<std::size_t>(rank) >= near_indices_.size() || near_indices_[rank] < 0) return nullptr;
    return &near_[near_indices_[rank]];
  }
  [[nodiscard]] std::span<Target> all_near() const noexcept { return {near_.get(), group_->near_ranks().size()}; }
  [[nodiscard]] Target& self() const noexcept { return *near(group_->self()); }
  /// Under the fabric's lock. A member on another host takes memory only from its first use on.
  Target& member(int rank);
  std::unordered_map<int, Target>& far_in_use() noexcept { return far_; }

  /// Where a member's posts to this process are counted, and where this process's posts to a near one are.
  [[nodiscard]] Tally& posts_of(Target& member) const noexcept {
    return member.control == nullptr ? member.posts_by_packet : self().control->posts()[near_indices_[member.rank]];
  }
  [[nodiscard]] Tally& posts_to(const Target& near) const noexcept {
    return near.control->posts()[near_indices_[group_->self()]];
  }

  /// For a dynamic window.
  void attach(void* base, Bytes size);
  void detach(const void* base);
  static RegionView regions_of(const Target& near) { return {near.control->regions, near.neighbour->heap()}; }

 private:
  struct Offer;
  struct Extent {
    Bytes size;
    Bytes unit;
  };

  OwnRegions& own_regions();
  void forget(Bytes first, Bytes end) noexcept;
  Offer make_offer(const Request& request);
  void join_parts(Exchange& exchange, std::span<Offer> offers);
  void accept(std::span<const Offer> offers);

  fabric::Fabric& fabric_;
  std::shared_ptr<const Group> group_;
  std::span<const int> near_indices_;
  std::unique_ptr<Target[]> near_;  // NOLINT(modernize-avoid-c-arrays): targets can't move
  Flavour flavour_;
  bool needs_messages_ = false;

  std::unordered_map<int, Target> far_;
  std::vector<Extent> extents_;  // just one if all are alike
  fabric::Block data_;
  fabric::Block control_;
  std::optional<OwnRegions> regions_;
  bool forbids_promotion_ = false;
};

}  // namespace farside::rma
