#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace farside::cli {

using Words = std::vector<std::string>;

/// The non-empty pieces of `text` between any of the separators.
inline Words split(std::string_view text, std::string_view separators) {
  Words words;
  for (std::size_t start = 0; (start = text.find_first_not_of(separators, start)) != std::string_view::npos;) {
    start += words.emplace_back(text.substr(start, text.find_first_of(separators, start) - start)).size();
  }
  return words;
}

inline void append(Words& words, const Words& more) { words.insert(words.end(), more.begin(), more.end()); }

}  // namespace farside::cli
