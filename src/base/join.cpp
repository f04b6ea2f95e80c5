#include "base/join.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace farside {

std::string join(std::vector<std::string> pieces, std::string_view separator) {
  std::erase(pieces, "");
  return fmt::to_string(fmt::join(pieces, separator));
}

}  // namespace farside
