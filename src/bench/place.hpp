#pragma once

#include <array>
#include <iomanip>
#include <sstream>
#include <string>

namespace farside::bench {

/// Where a rank runs.
struct Place {
  std::string host;
  std::string architecture;
  std::string processor{};
  std::string board{};  ///< the product's name, in which a DPU shows
  std::string kernel{};
  std::string cpus{};  ///< that it may run on, as a list such as 0-3
  int core = -1;       ///< the one core that holds them all, if there is one
  int cache = -1;      ///< likewise, the last-level cache

  friend std::ostream& operator<<(std::ostream& out, const Place& place) {
    for (const auto text : texts()) out << std::quoted(place.*text) << ' ';
    return out << place.core << ' ' << place.cache;
  }

  friend std::istream& operator>>(std::istream& in, Place& place) {
    for (const auto text : texts()) in >> std::quoted(place.*text);
    return in >> place.core >> place.cache;
  }

 private:
  static std::array<std::string Place::*, 6> texts() {
    return {&Place::host, &Place::architecture, &Place::processor, &Place::board, &Place::kernel, &Place::cpus};
  }
};

}  // namespace farside::bench
