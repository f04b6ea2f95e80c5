#pragma once

#include <array>
#include <unordered_map>

#include "simulate/parameters.hpp"

namespace farside::simulate {

/// The host's memory. It is sparse, since a layout's bytes may lie anywhere in an address space. It starts as zeros
/// and messages have none, so it also knows what was written.
class Memory {
 public:
  static constexpr Bytes line = 64;

  struct Lines {
    std::int64_t touched = 0;
    std::int64_t partly = 0;  ///< of those
  };

  Memory() = default;
  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;

  /// Throws an Error once the pages that were written take more than 1 GiB.
  void write(Bytes address, std::span<const std::byte> bytes);

  /// The cache lines that were written.
  [[nodiscard]] Lines lines() const;
  [[nodiscard]] bool written_twice() const { return written_twice_; }
  bool operator==(const Memory& other) const {
    return written_twice_ == other.written_twice_ && pages_ == other.pages_;
  }

 private:
  static constexpr int page_bits = 10;
  static constexpr Bytes page_size = Bytes{1} << page_bits;
  using Page = std::array<std::byte, page_size>;

  Page& page(Bytes number);

  std::unordered_map<Bytes, Page> pages_;
  std::pair<const Bytes, Page>* recent_ = nullptr;
  bool written_twice_ = false;
};

}  // namespace farside::simulate
