#pragma once

#include <cstddef>
#include <span>

namespace farside::fabric {

/// On x86-64, and on Arm with pages of 4 KiB.
inline constexpr std::size_t huge_page = std::size_t{2} << 20;

/// Gives one aligned stretch of shared memory a huge page, which the kernel by default would not. It may refuse.
void make_huge_page(std::byte* start) noexcept;

/// Whether most of this process's `memory` lies in huge pages. Always false before Linux 6.7, which cannot tell.
bool is_in_huge_pages(std::span<const std::byte> memory) noexcept;

}  // namespace farside::fabric
