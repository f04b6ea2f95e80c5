// A layout's description crosses a link once. The sender decides what the receiver keeps, and tells it with
// `define` and `forget` packets, so the receiver never misses.
#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "packet/format.hpp"

namespace farside::packet {

inline constexpr std::size_t cache_slots = 128;
/// Descriptions are forgotten, oldest first, while they add up to more. The newest stays, however large.
inline constexpr std::size_t cache_bytes = std::size_t{4} << 20;

/// The sender's record of what one receiver holds.
class SentLayouts {
 public:
  /// The shape that stands for the layout, once the packets that are due have been sent.
  std::uint8_t shape_for(const layout::Layout& layout);

  /// Passes each packet that is due, none longer than `largest`, to `send(header, payload)` until that returns
  /// false. Whether all are sent; until then, shape_for() must not be called.
  template <class Send>
  bool send_due(std::size_t largest, Send&& send) {
    for (; !to_forget_.empty(); to_forget_.pop_back()) {
      if (!send(Header{.kind = Kind::forget, .shape = to_forget_.back()}, std::span<const std::byte>())) return false;
    }
    while (!unsent_.empty()) {
      const auto part = unsent_.first(std::min(unsent_.size(), largest - sizeof(Header)));
      if (!send(Header{.kind = Kind::define, .shape = newest_, .argument = std::ssize(description_)}, part))
        return false;
      unsent_ = unsent_.subspan(part.size());
    }
    return true;
  }

 private:
  struct Slot {
    layout::Layout layout;
    std::size_t bytes = 0;
  };

  std::array<std::uint64_t, cache_slots> hashes_{};
  std::array<Slot, cache_slots> slots_;
  std::size_t next_ = 0;
  std::size_t bytes_ = 0;

  std::vector<std::uint8_t> to_forget_;
  std::uint8_t newest_ = 0;
  std::vector<std::byte> description_;
  std::span<const std::byte> unsent_;
};

/// What one sender has defined.
class ReceivedLayouts {
 public:
  /// Takes a `define` or `forget` packet. False for a damaged one.
  bool update(const Packet& packet);
  /// Null if the shape names no layout.
  [[nodiscard]] const layout::Layout* find(std::uint8_t shape) const noexcept;

 private:
  std::vector<std::optional<layout::Layout>> slots_;
  std::vector<std::byte> description_;
};

}  // namespace farside::packet
