#pragma once

#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "model/event.hpp"

namespace farside::check {

/// A place in the program's code.
struct Site {
  std::string call;  ///< empty for a load or store
  std::string module;
  std::uint64_t address = 0;  ///< as the module's file counts

  // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 takes the implied comparison with 0 for a pointer
  friend auto operator<=>(const Site&, const Site&) = default;
};

/// One side of a finding.
struct Party {
  int rank = 0;
  std::uint32_t thread = 0;  ///< within its process
  const Site* site = nullptr;
  model::Access access{};
  model::Epoch epoch{};
  bool polls = false;
};

struct WindowName {
  int number = 0;  ///< counts the windows of the process, from 1
  const Site* made_at = nullptr;
};

struct Finding {
  Party first;
  std::string broken_rule{};  ///< if set, this is a misuse of epochs by `first`, and no race

  Party second{};
  bool issued_before = false;  ///< the first call happens before the second; only its completion is lacking
  bool completed = false;      ///< some thread had completed the first access
  int owner = 0;               ///< whose memory it is
  std::optional<WindowName> window{};
  model::Range bytes{};  ///< of the first instance, from the window's base if there is one

  std::int64_t count = 1;
};

}  // namespace farside::check
