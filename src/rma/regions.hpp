#pragma once

#include <optional>

#include "fabric/heap.hpp"
#include "packet/format.hpp"
#include "rma/control.hpp"

namespace farside::rma {

/// Memory attached to a dynamic window.
struct Region {
  layout::Bytes first;  ///< addresses in the owner
  layout::Bytes end;
  fabric::Offset offset;  ///< in the owner's heap, or zero
};

/// Changes this process's table. Thread-safe.
class OwnRegions {
 public:
  OwnRegions(RegionTable& table, fabric::Heap& heap) : table_(table), heap_(heap) {}

  Region attach(void* base, layout::Bytes size);
  Region detach(const void* base);
  /// Valid until the next change.
  [[nodiscard]] std::span<Region> entries() const noexcept;

 private:
  RegionTable& table_;
  fabric::Heap& heap_;
  fabric::Block storage_;
  std::size_t capacity_ = 0;
};

/// Reads the table of a process on this host. Thread-safe.
class RegionView {
 public:
  RegionView(RegionTable& table, fabric::HeapView& heap) : table_(table), heap_(heap) {}

  /// The one region that holds all of `reach`, if there is one.
  [[nodiscard]] std::optional<Region> find(packet::Reach reach) const;
  /// Whether a piece of the stream of an array at `start` is attached. It may lie in several regions.
  [[nodiscard]] bool covers(const layout::Array& array, layout::Bytes start, layout::Bytes offset,
                            layout::Bytes size) const;
  [[nodiscard]] bool covers(packet::Reach reach) const;

 private:
  RegionTable& table_;
  fabric::HeapView& heap_;
};

}  // namespace farside::rma
