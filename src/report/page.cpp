// Makes the data that page.js draws.
#include "report/page.hpp"

#include "report/document.hpp"
#include "report/quantity.hpp"
#include "report/tables.hpp"

namespace farside::report {
namespace {

Json plotted(const Results& results, const Table& table) {
  Json rows = Json::array();
  for (const Row& row : table.rows) {
    Json figures = Json::array();
    for (const auto& figure : row.figures) {
      const bool drawn = figure && figure->status == Status::right && figure->median > 0;
      figures.push_back(drawn ? Json{{"median", figure->median},
                                     {"low", figure->low},
                                     {"high", figure->high},
                                     {"text", figure_text(*figure, table.group.unit)}}
                              : Json());
    }
    rows.push_back({{"name", row.name}, {"bytes", row.bytes}, {"label", row.label()}, {"figures", figures}});
  }
  return {{"label", table.label()},
          {"title", table.group.title},
          {"unit", name_of(table.group.unit)},
          {"moreIsBetter", more_is_better(table.group.unit)},
          {"axis", table.group.axis},
          {"contenders", table.contenders},
          {"rows", rows},
          {"lines", table_lines(results, table)}};
}

Json strip(const Table& table, const Speedups& speedups) {
  Json cases = Json::array();
  for (std::size_t i = 0; i < table.rows.size(); ++i) {
    if (const auto ratio = speedups.ratios[i]) {
      cases.push_back(
          {{"ratio", *ratio}, {"lost", is_loss(*ratio)}, {"text", table.rows[i].label() + ": " + ratio_text(*ratio)}});
    }
  }
  return {{"label", table.label()},
          {"mean", speedups.mean},
          {"text", ratio_text(speedups.mean)},
          {"faults", speedups.faults},
          {"cases", cases}};
}

Json summaries(const Results& results, const std::vector<Table>& tables) {
  Json all = Json::array();
  for (std::size_t i = 0; i < results.comparisons.size(); ++i) {
    Json strips = Json::array();
    for (const Table& table : tables) {
      for (const Speedups& speedups : table.speedups) {
        if (speedups.comparison == i) strips.push_back(strip(table, speedups));
      }
    }
    if (!strips.empty())
      all.push_back({{"title", summary_title(results, i)}, {"strips", strips}, {"lines", summary_lines(tables, i)}});
  }
  return all;
}

Json matrix(const Results& results) {
  Json ranks = Json::array();
  for (const PlacedRank& rank : results.matrix) {
    Json links = Json::array();
    for (const Link& link : rank.links) {
      links.push_back({{"placement", link.placement}, {"text", quantity_text(link.round_trip_ns, Unit::nanoseconds)}});
    }
    ranks.push_back({{"label", rank.label}, {"links", links}});
  }
  return ranks;
}

}  // namespace

std::string to_page(const Results& results) {
  const std::vector<Table> tables = tables_of(results);
  Json data{{"title", results.title}, {"simulated", results.simulated}, {"notes", results.notes}};
  data["details"] = results.details;
  data["contenders"] = results.contenders;
  data["summaries"] = summaries(results, tables);
  data["matrix"] = matrix(results);
  data["subjects"] = data["tables"] = Json::array();
  for (const Comparison& comparison : results.comparisons) data["subjects"].push_back(comparison.subject);
  for (const Table& table : tables) data["tables"].push_back(plotted(results, table));

  // Without a "<", no label can end the script element that holds the data.
  std::string escaped;
  for (const char c : dump(data, -1)) escaped += c == '<' ? std::string_view("\\u003c") : std::string_view(&c, 1);
  constexpr std::string_view slot = "{{data}}";
  std::string page = blank_page;
  return page.replace(page.find(slot), slot.size(), escaped);
}

}  // namespace farside::report
