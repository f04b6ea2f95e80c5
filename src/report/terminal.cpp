#include "report/terminal.hpp"

#include <fmt/format.h>

#include <cctype>

#include "report/quantity.hpp"
#include "report/tables.hpp"

namespace farside::report {
namespace {

using Lines = std::vector<std::vector<std::string>>;

std::string printable(std::string text) {
  std::replace_if(
      text.begin(), text.end(), [](unsigned char c) { return std::iscntrl(c) != 0; }, '?');
  return text;
}

std::size_t characters_in(const std::string& utf8) {
  return std::count_if(utf8.begin(), utf8.end(), [](char byte) { return (byte & 0xC0) != 0x80; });
}

/// The first column is set left and the others right.
std::string block(const std::string& title, const Lines& lines) {
  std::vector<std::size_t> widths(lines[0].size());
  for (const auto& line : lines) {
    for (std::size_t i = 0; i < line.size(); ++i) widths[i] = std::max(widths[i], characters_in(line[i]));
  }
  std::string text = '\n' + printable(title) + '\n';
  for (const auto& line : lines) {
    text += fmt::format("  {:<{}}", printable(line[0]), widths[0]);
    for (std::size_t i = 1; i < line.size(); ++i) text += fmt::format("  {:>{}}", printable(line[i]), widths[i]);
    text += '\n';
  }
  return text;
}

Lines matrix_lines(const std::vector<PlacedRank>& matrix) {
  Lines lines{{"from", "to", "placement", "round trip"}};
  std::vector<std::string> shown;
  for (std::size_t from = 0; from < matrix.size(); ++from) {
    for (std::size_t to = from + 1; to < matrix.size(); ++to) {
      const Link& link = matrix[from].links[to];
      if (index_in(shown, link.placement) + 1 < lines.size()) continue;
      lines.push_back(
          {matrix[from].label, matrix[to].label, link.placement, quantity_text(link.round_trip_ns, Unit::nanoseconds)});
    }
  }
  return lines;
}

}  // namespace

std::string to_terminal_text(const Results& results) {
  const std::string mark = results.simulated ? " [simulated]" : "";
  std::string text = printable(results.title) + mark + '\n';
  for (const auto& [name, value] : results.details)
    text += fmt::format("  {}: {}\n", printable(name), printable(value));
  if (!results.matrix.empty()) text += block("One pair of ranks for each placement", matrix_lines(results.matrix));

  const std::vector<Table> tables = tables_of(results);
  for (const Table& table : tables)
    text += block(table.label() + ": " + table.group.title + mark, table_lines(results, table));
  for (std::size_t i = 0; i < results.comparisons.size(); ++i) {
    const Lines lines = summary_lines(tables, i);
    if (lines.size() > 1) text += block(summary_title(results, i) + mark, lines);
  }
  if (!results.notes.empty()) text += '\n';
  for (const std::string& note : results.notes) text += "Note: " + printable(note) + '\n';
  return text;
}

}  // namespace farside::report
