#include "report/tables.hpp"

#include <cmath>
#include <map>

#include "report/quantity.hpp"

namespace farside::report {
namespace {

std::string setting_of(const Case& what) {
  return what.memory + (what.memory.empty() || what.placement.empty() ? "" : ", ") + what.placement;
}

std::optional<Figure> figure_of(const Table& table, const Row& row, const std::string& contender) {
  const auto found = std::find(table.contenders.begin(), table.contenders.end(), contender);
  return found == table.contenders.end() ? std::nullopt : row.figures[found - table.contenders.begin()];
}

bool usable(const std::optional<Figure>& figure) {
  return figure && figure->status == Status::right && figure->median > 0;
}

std::optional<double> ratio_of(const Table& table, const Row& row, const Comparison& comparison) {
  const std::optional<Figure> subject = figure_of(table, row, comparison.subject);
  std::optional<double> least;
  for (const std::string& name : comparison.rivals) {
    const std::optional<Figure> rival = figure_of(table, row, name);
    if (!usable(subject) || !usable(rival)) continue;
    const double ratio =
        more_is_better(table.group.unit) ? subject->median / rival->median : rival->median / subject->median;
    least = std::min(ratio, least.value_or(ratio));
  }
  return least;
}

Speedups speedups_of(const Table& table, const Results& results, std::size_t index) {
  const Comparison& comparison = results.comparisons[index];
  Speedups speedups;
  speedups.comparison = index;
  double logarithms = 0;
  for (const Row& row : table.rows) {
    const std::optional<Figure> subject = figure_of(table, row, comparison.subject);
    if (subject && subject->status != Status::right) ++speedups.faults;
    const std::size_t here = speedups.ratios.size();
    const std::optional<double> ratio = speedups.ratios.emplace_back(ratio_of(table, row, comparison));
    if (!ratio) continue;
    logarithms += std::log(*ratio);
    if (speedups.rated++ == 0) speedups.worst = speedups.best = here;
    if (ratio < speedups.ratios[speedups.worst]) speedups.worst = here;
    if (ratio > speedups.ratios[speedups.best]) speedups.best = here;
  }
  if (speedups.rated > 0) speedups.mean = std::exp(logarithms / speedups.rated);
  return speedups;
}

Table table_of(const Results& results, const Group& group, const std::string& setting,
               const std::vector<const Measurement*>& measurements) {
  Table table{group, setting, {}, {}, {}};
  for (const std::string& name : results.contenders) {
    const auto by_it = [&](const Measurement* measurement) { return measurement->contender == name; };
    if (std::any_of(measurements.begin(), measurements.end(), by_it)) table.contenders.push_back(name);
  }
  // Cases keep the order in which they came, and a sweep's sizes ascend.
  std::vector<std::string> names;
  std::map<std::pair<std::size_t, std::int64_t>, Row> rows;
  for (const Measurement* measurement : measurements) {
    const Case& what = measurement->what;
    Row& row = rows.try_emplace({index_in(names, what.name), what.bytes}, Row{what.name, what.bytes, {}}).first->second;
    row.figures.resize(table.contenders.size());
    row.figures.at(index_in(table.contenders, measurement->contender)) = measurement->figure;
  }
  for (auto& entry : rows) table.rows.push_back(std::move(entry.second));

  for (std::size_t i = 0; group.rated && i < results.comparisons.size(); ++i) {
    Speedups speedups = speedups_of(table, results, i);
    if (speedups.rated + speedups.faults > 0) table.speedups.push_back(std::move(speedups));
  }
  return table;
}

std::vector<std::string> summary_line(const Table& table, const Speedups& speedups) {
  std::string cases = std::to_string(speedups.rated);
  if (speedups.faults > 0) cases += " and " + std::to_string(speedups.faults) + " FAILED";
  if (speedups.rated == 0) return {table.label(), cases, "-", "-", "-", "-"};
  const auto slower = std::count_if(speedups.ratios.begin(), speedups.ratios.end(),
                                    [](auto ratio) { return is_loss(ratio.value_or(1)); });
  const auto extreme = [&](std::size_t row) {
    return table.rows[row].label() + ": " + ratio_text(speedups.ratios[row].value_or(0));
  };
  return {table.label(),         cases, std::to_string(slower), ratio_text(speedups.mean), extreme(speedups.worst),
          extreme(speedups.best)};
}

}  // namespace

std::string Row::label() const {
  return bytes == 0 ? name : name + ' ' + quantity_text(static_cast<double>(bytes), Unit::bytes);
}

std::string Table::label() const { return setting.empty() ? group.name : group.name + " (" + setting + ')'; }

std::vector<Table> tables_of(const Results& results) {
  std::vector<Table> tables;
  for (const Group& group : results.groups) {
    std::vector<std::string> settings;
    std::map<std::size_t, std::vector<const Measurement*>> by_setting;
    for (const Measurement& measurement : results.measurements) {
      if (measurement.what.group == group.name)
        by_setting[index_in(settings, setting_of(measurement.what))].push_back(&measurement);
    }
    for (const auto& [index, measurements] : by_setting)
      tables.push_back(table_of(results, group, settings[index], measurements));
  }
  return tables;
}

std::vector<std::vector<std::string>> summary_lines(const std::vector<Table>& tables, std::size_t comparison) {
  std::vector<std::vector<std::string>> lines{{"group", "cases", "slower", "mean", "worst", "best"}};
  for (const Table& table : tables) {
    for (const Speedups& speedups : table.speedups) {
      if (speedups.comparison == comparison) lines.push_back(summary_line(table, speedups));
    }
  }
  return lines;
}

std::vector<std::vector<std::string>> table_lines(const Results& results, const Table& table) {
  std::vector<std::vector<std::string>> lines{{"case"}};
  lines[0].insert(lines[0].end(), table.contenders.begin(), table.contenders.end());
  for (const Speedups& speedups : table.speedups) {
    lines[0].push_back(results.comparisons.size() == 1 ? "speed-up"
                                                       : "speed-up " + std::to_string(speedups.comparison + 1));
  }
  for (std::size_t i = 0; i < table.rows.size(); ++i) {
    std::vector<std::string>& line = lines.emplace_back(1, table.rows[i].label());
    for (const auto& figure : table.rows[i].figures)
      line.push_back(figure ? figure_text(*figure, table.group.unit) : "-");
    for (const Speedups& speedups : table.speedups) {
      const std::optional<double> ratio = speedups.ratios[i];
      line.push_back(ratio ? ratio_text(*ratio) : "-");
    }
  }
  return lines;
}

std::string summary_title(const Results& results, std::size_t comparison) {
  const std::string number = results.comparisons.size() == 1 ? "" : ' ' + std::to_string(comparison + 1);
  return "Speed-up" + number + ": " + results.comparisons[comparison].title;
}

}  // namespace farside::report
