#include <algorithm>

#include "base/error.hpp"
#include "report/results.hpp"
#include "report/tables.hpp"

namespace farside::report {
namespace {

void add_run(Results& both, const Results& run, const std::string& mark) {
  for (const auto& [name, value] : run.details) both.details.emplace_back(mark + name, value);
  for (const std::string& note : run.notes) both.notes.push_back(mark + note);
  for (const Group& group : run.groups) {
    const auto known = std::find_if(both.groups.begin(), both.groups.end(),
                                    [&](const Group& other) { return other.name == group.name; });
    if (known == both.groups.end()) {
      both.groups.push_back(group);
    } else if (known->unit != group.unit) {
      fail(Fault::argument, R"(the two runs give group "{}" in different units)", group.name);
    }
  }
  for (const auto& [what, contender, figure] : run.measurements)
    both.measurements.push_back({what, mark + contender, figure});
}

/// With one placement in each run, the placement may be the very thing that is compared.
void merge_placements(const Results& first, const Results& second, Results& both) {
  for (const Group& group : both.groups) {
    const auto placements = [&](const Results& run) {
      std::vector<std::string> found;
      for (const Measurement& measurement : run.measurements) {
        if (measurement.what.group == group.name) index_in(found, measurement.what.placement);
      }
      return found;
    };
    const std::vector<std::string> a = placements(first);
    const std::vector<std::string> b = placements(second);
    if (a.size() != 1 || b.size() != 1 || a == b) continue;
    for (Measurement& measurement : both.measurements) {
      if (measurement.what.group == group.name) measurement.what.placement = "A " + a[0] + ", B " + b[0];
    }
  }
}

}  // namespace

Results side_by_side(const Results& first, const Results& second) {
  if (first.simulated != second.simulated) fail(Fault::argument, "one run is simulated and the other is measured");
  Results both;
  both.title = "Two runs side by side";
  both.simulated = first.simulated;
  add_run(both, first, "A: ");
  add_run(both, second, "B: ");
  merge_placements(first, second, both);

  for (const std::string& name : first.contenders) {
    both.contenders.push_back("A: " + name);
    if (std::find(second.contenders.begin(), second.contenders.end(), name) == second.contenders.end()) continue;
    both.contenders.push_back("B: " + name);
    both.comparisons.push_back({name + ", B against A", "B: " + name, {"A: " + name}});
  }
  for (const std::string& name : second.contenders) index_in(both.contenders, "B: " + name);

  const std::vector<Table> tables = tables_of(both);
  const auto shared = [](const Table& table) {
    const auto from = [&](const char* mark) {
      return std::any_of(table.contenders.begin(), table.contenders.end(),
                         [&](const std::string& name) { return name.starts_with(mark); });
    };
    return from("A: ") && from("B: ");
  };
  if (std::none_of(tables.begin(), tables.end(), shared))
    fail(Fault::argument, "the two runs have no group of cases in common");
  return both;
}

}  // namespace farside::report
