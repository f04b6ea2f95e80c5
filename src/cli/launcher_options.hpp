#pragma once

#include <cstddef>
#include <span>
#include <string>

namespace farside::cli {

/// How many words the first, an option of Hydra or Open MPI, takes up with its values; 0 if neither has it.
/// Guessing would not do: in `--map-by node ./solver`, node may well be a program too.
std::size_t launcher_option_length(std::span<const std::string> words);

}  // namespace farside::cli
