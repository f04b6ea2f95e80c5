#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace farside {

/// The pieces that are not empty, with the separator between them. It spares its callers the compiling of fmt.
std::string join(std::vector<std::string> pieces, std::string_view separator);

}  // namespace farside
