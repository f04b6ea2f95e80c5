#pragma once

#include "fabric/net/transport.hpp"
#include "rma/operation.hpp"

namespace farside::rma {

/// The way to one window on another host by RDMA. Its key is fetched on first use, so only memory that somebody
/// reaches this way is pinned. Guarded by the fabric's lock.
class CardRoute {
 public:
  /// Contiguous gets, and contiguous puts that are too large to gain by sharing a frame.
  static bool suits(const Operation& operation) noexcept;

  /// Whether the key is still to be asked for.
  [[nodiscard]] bool unasked() const noexcept { return key_ == Key::unasked; }
  void note_asked() noexcept { key_ = Key::awaited; }
  [[nodiscard]] bool awaits_key() const noexcept { return key_ == Key::awaited; }
  /// `memory` is null if the target has no key to give.
  void open(fabric::RemoteMemory* memory, Bytes address) noexcept;
  [[nodiscard]] bool is_open() const noexcept { return memory_ != nullptr; }

  /// The route must be open, and the operation suitable and within bounds.
  void start(const Operation& operation);
  /// Transfers whose bytes have not arrived yet.
  [[nodiscard]] int under_way() const noexcept { return under_way_; }

 private:
  enum class Key : std::uint8_t { unasked, awaited, answered };

  Key key_ = Key::unasked;
  int under_way_ = 0;
  fabric::RemoteMemory* memory_ = nullptr;
  Bytes address_ = 0;
};

}  // namespace farside::rma
