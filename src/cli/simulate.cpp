#include <algorithm>

#include "base/error.hpp"
#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "simulate/study.hpp"

namespace farside::cli {
namespace {

std::vector<simulate::Workload> only(std::vector<simulate::Workload> workloads, const Words& names) {
  const auto unwanted = [&](const simulate::Workload& workload) {
    return std::ranges::count(names, workload.name) == 0;
  };
  if (!names.empty()) std::erase_if(workloads, unwanted);
  return workloads;
}

Words built_in_names() {
  Words names;
  for (const simulate::Workload& workload : simulate::built_in_workloads(simulate::smallest_message)) {
    if (names.empty() || names.back() != workload.name) names.push_back(workload.name);
  }
  return names;
}

}  // namespace

int simulate_command(CommandLine& line) {
  Output output;
  Words shapes;
  std::string saved;
  int top = 12;
  output.declare(line);
  line.add({"--shapes", &shapes, "LIST", "Only these built-in layouts", built_in_names()});
  line.add({"--layouts", &saved, "FILE", "In their place, layouts from `farside run --save-layouts FILE`"});
  line.add({"--top", &top, "N", "Of those, the N that moved the most bytes [12]"});
  simulate::Parameters parameters;
  const std::span<const simulate::Parameter> all = simulate::all_parameters();
  Words given(all.size());
  for (std::size_t i = 0; i < all.size(); ++i) {
    given[i] = all[i].text(parameters);
    line.add({all[i].option, &given[i], all[i].unit, compose("{} [{}]", {all[i].help, given[i]})});
  }
  line.parse();
  for (std::size_t i = 0; i < all.size(); ++i) all[i].set(parameters, given[i]);
  if (top < 1) fail(Fault::argument, "--top must be at least 1, not {}", top);
  if (!saved.empty() && !shapes.empty()) fail(Fault::argument, "give --shapes or --layouts, not both");
  output.check();

  std::vector<simulate::Workload> workloads =
      saved.empty() ? only(simulate::built_in_workloads(parameters.message), shapes) : simulate::saved_workloads(saved);
  const std::size_t found = workloads.size();
  if (!saved.empty()) workloads.resize(std::min<std::size_t>(found, top));
  report::Results results = simulate::study(workloads, parameters);
  if (!saved.empty()) {
    results.details.front() = {"--layouts", compose("{} ({} of its {} layouts)", {saved, workloads.size(), found})};
  }
  output.write(results);
  const auto wrong = [](const report::Measurement& measurement) {
    return measurement.figure.status == report::Status::wrong;
  };
  return std::ranges::any_of(results.measurements, wrong) ? 1 : 0;
}

}  // namespace farside::cli
