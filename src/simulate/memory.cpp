#include "simulate/memory.hpp"

#include <algorithm>
#include <cstring>

#include "base/error.hpp"

namespace farside::simulate {

Memory::Page& Memory::page(Bytes number) {
  if (recent_ == nullptr || recent_->first != number) {
    if (std::ssize(pages_) > (Bytes{1} << 30) / page_size)
      fail(Fault::size, "it is spread over more than 1 GiB of pages");
    recent_ = &*pages_.try_emplace(number).first;
  }
  return recent_->second;
}

void Memory::write(Bytes address, std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const Bytes within = address & (page_size - 1);
    const Bytes length = std::min(std::ssize(bytes), page_size - within);
    std::byte* to = page(address >> page_bits).data() + within;
    static constexpr Page blank{};
    written_twice_ |= std::memcmp(to, blank.data(), length) != 0;
    std::memcpy(to, bytes.data(), length);
    address += length;
    bytes = bytes.subspan(length);
  }
}

Memory::Lines Memory::lines() const {
  static constexpr std::array<std::byte, line> blank{};
  Lines lines;
  for (const auto& [number, page] : pages_) {
    for (Bytes at = 0; at < page_size; at += line) {
      if (std::memcmp(&page[at], blank.data(), line) == 0) continue;
      ++lines.touched;
      if (std::memchr(&page[at], 0, line) != nullptr) ++lines.partly;
    }
  }
  return lines;
}

}  // namespace farside::simulate
