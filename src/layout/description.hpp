// A layout as bytes that mean the same on every architecture.
#pragma once

#include <optional>
#include <vector>

#include "layout/layout.hpp"

namespace farside::layout {

std::vector<std::byte> describe(const Layout& layout);

/// Nothing for a damaged description. Size and bounds are worked out anew, never taken on trust.
std::optional<Layout> parse_description(std::span<const std::byte> description);

}  // namespace farside::layout
