// Results arranged for reading, with their speed-ups. The terminal and the page both show these tables.
#pragma once

#include <algorithm>
#include <optional>

#include "report/results.hpp"

namespace farside::report {

struct Row {
  std::string name;
  std::int64_t bytes = 0;
  std::vector<std::optional<Figure>> figures;  ///< one for each of the table's contenders

  /// "put 4 KiB"
  [[nodiscard]] std::string label() const;
};

/// One comparison, over the rows of one table.
struct Speedups {
  std::size_t comparison = 0;
  std::vector<std::optional<double>> ratios;  ///< one for each row; none unless the subject and a rival are right
  int faults = 0;                             ///< rows in which the subject is not right
  int rated = 0;                              ///< rows with a ratio; without any, what follows means nothing
  double mean = 0;                            ///< geometric
  std::size_t worst = 0;                      ///< a row
  std::size_t best = 0;
};

/// The cases of one group, on one kind of memory, in one placement.
struct Table {
  Group group;
  std::string setting;  ///< the memory and the placement
  std::vector<std::string> contenders;
  std::vector<Row> rows;
  std::vector<Speedups> speedups;

  /// "latency (allocate, same cache)"
  [[nodiscard]] std::string label() const;
};

std::vector<Table> tables_of(const Results& results);

/// "Speed-up 2: ...", with the number that heads its column in the tables.
std::string summary_title(const Results& results, std::size_t comparison);

/// One comparison over all tables, as text. The first line is the heading.
std::vector<std::vector<std::string>> summary_lines(const std::vector<Table>& tables, std::size_t comparison);

/// One table as text. The first line is the heading.
std::vector<std::vector<std::string>> table_lines(const Results& results, const Table& table);

/// The place of `item` in `list`, to which it is added if need be.
template <class Item>
std::size_t index_in(std::vector<Item>& list, const Item& item) {
  const auto index = static_cast<std::size_t>(std::find(list.begin(), list.end(), item) - list.begin());
  if (index == list.size()) list.push_back(item);
  return index;
}

}  // namespace farside::report
