// What `farside bench` and its workers say to each other.
#pragma once

#include <cstdint>
#include <set>
#include <sstream>
#include <string>
#include <vector>

namespace farside::bench {

/// One group of cases on one kind of memory, between certain ranks. A worker gets each part as one argument.
struct Part {
  std::string group;
  std::string memory = "-";
  int origin = 0;
  int target = 0;
  int neighbour = 0;  ///< in a mixed epoch, the rank on the origin's host
  std::vector<std::int64_t> sizes{};
  std::set<int> skipped{};  ///< cases, by their number in the part

  /// Without spaces, which some launchers lose on the way to another host.
  [[nodiscard]] std::string text() const {
    std::ostringstream out;
    out << group << ',' << memory << ',' << origin << ',' << target << ',' << neighbour << ',' << sizes.size();
    for (const std::int64_t size : sizes) out << ',' << size;
    for (const int number : skipped) out << ',' << number;
    return out.str();
  }

  static Part parse(std::string text) {
    for (char& c : text) c = c == ',' ? ' ' : c;
    std::istringstream in(text);
    Part part;
    std::size_t count = 0;
    in >> part.group >> part.memory >> part.origin >> part.target >> part.neighbour >> count;
    for (std::int64_t size = 0; part.sizes.size() < count && in >> size;) part.sizes.push_back(size);
    for (int number = 0; in >> number;) part.skipped.insert(number);
    return part;
  }
};

/// Rank 0 prints lines of these words and their values, each after the mark. Other output is passed over.
namespace word {
inline constexpr const char* mark = "@farside-bench ";
inline constexpr const char* part = "part";        ///< the next part begins
inline constexpr const char* begin = "case";       ///< its number, name and bytes
inline constexpr const char* samples = "samples";  ///< of that case, in its group's unit
inline constexpr const char* wrong = "wrong";      ///< in their place
inline constexpr const char* done = "done";        ///< all parts are

// The answer to the group "survey".
inline constexpr const char* library = "library";  ///< the MPI's version, as text
inline constexpr const char* rank = "rank";        ///< a Place, for each rank in turn
inline constexpr const char* trip = "trip";        ///< two ranks, and the nanoseconds of a round trip between them
}  // namespace word

inline constexpr const char* survey_group = "survey";

/// The ranks of the placement matrix: all of a small job, and otherwise an even choice.
inline std::vector<int> matrix_ranks(int ranks) {
  const int count = std::min(ranks, 12);
  std::vector<int> chosen(count);
  for (int i = 1; i < count; ++i) chosen[i] = static_cast<int>(std::int64_t{i} * (ranks - 1) / (count - 1));
  return chosen;
}

}  // namespace farside::bench
