// What `farside bench` and `farside simulate` find, and the file that keeps it.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

namespace farside::report {

enum class Unit : std::uint8_t { nanoseconds, gigabytes_per_second, gigabits_per_second, millions_per_second, bytes };

/// Cases that are shown together and share a unit.
struct Group {
  std::string name;
  std::string title;
  Unit unit = Unit::nanoseconds;
  bool rated = true;                  ///< whether its cases count in speed-ups
  std::string axis = "message size";  ///< what a case's `bytes` are
};

struct Case {
  std::string group;
  std::string name;
  std::int64_t bytes = 0;  ///< the place in a sweep; zero outside one
  std::string memory{};    ///< such as a window's flavour
  std::string placement{};

  bool operator==(const Case&) const = default;
};

enum class Status : std::uint8_t {
  right,
  wrong,   ///< the data were checked and differed
  failed,  ///< crashed or hung
  no_room  ///< needs more memory than there is
};

/// A median between its quartiles. The numbers mean nothing unless the status is `right`.
struct Figure {
  Status status = Status::right;
  double median = 0;
  double low = 0;
  double high = 0;

  /// `samples` must not be empty.
  static Figure of(std::vector<double> samples);
};

struct Measurement {
  Case what;
  std::string contender;
  Figure figure;
};

/// Asks for the speed-up of one contender over the best, case by case, of some others.
struct Comparison {
  std::string title;
  std::string subject;
  std::vector<std::string> rivals;
};

/// Where two ranks lie relative to each other.
struct Link {
  std::string placement;
  double round_trip_ns = 0;
};

struct PlacedRank {
  std::string label;
  std::vector<Link> links;  ///< to each rank of the matrix
};

struct Results {
  std::string title;
  bool simulated = false;
  std::vector<std::pair<std::string, std::string>> details;  ///< the machine and the method
  std::vector<std::string> notes;
  std::vector<PlacedRank> matrix;
  std::vector<std::string> contenders;
  std::vector<Comparison> comparisons;
  std::vector<Group> groups;
  std::vector<Measurement> measurements;
};

std::string to_json_text(const Results& results);

/// Throws an Error that names the file and what is wrong with it.
Results load_results(const std::string& path);

/// Two runs as one, with each contender of the second set against itself in the first. Throws an Error if they
/// have no group of cases in common.
Results side_by_side(const Results& first, const Results& second);

}  // namespace farside::report
