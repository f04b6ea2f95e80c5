#include "simulate/study.hpp"

#include "base/error.hpp"
#include "simulate/experiment.hpp"

namespace farside::simulate {
namespace {

using report::Unit;

report::Results empty_results(const Parameters& parameters) {
  report::Results results;
  results.title = "Unpacking on a sPIN network card";
  results.simulated = true;
  for (const Parameter& parameter : all_parameters()) {
    results.details.emplace_back(parameter.option,
                                 compose("{} {} ({})", {parameter.text(parameters), parameter.unit, parameter.help}));
  }
  for (const Strategy strategy : strategies) results.contenders.emplace_back(name_of(strategy));
  const std::string ours = name_of(Strategy::stateless);
  results.comparisons = {
      {"Farside's handlers against unpacking on the host", ours, {name_of(Strategy::host)}},
      {"Farside's handlers against the best of HPU-local, RO-CP and RW-CP",
       ours,
       {name_of(Strategy::hpu_local), name_of(Strategy::read_only), name_of(Strategy::progressing)}},
      {"Farside's handlers against specialised ones", ours, {name_of(Strategy::specialised)}},
  };
  const std::string axis = "block size";
  results.groups = {
      {"throughput", "Receiving one message, with the handler's state already on the card", Unit::gigabits_per_second,
       true, axis},
      {"first-use", "The same, and before it making that state and copying it to the card", Unit::gigabits_per_second,
       true, axis},
      {"card-memory", "The handler's state: description, tables, cursors and checkpoints", Unit::bytes, false, axis},
      {"host-traffic", "Bytes moved to and from the host's memory", Unit::bytes, false, axis},
  };
  return results;
}

void add(report::Results& results, const Workload& workload, Strategy strategy, const Outcome& outcome) {
  const double bits = 8 * static_cast<double>(workload.layout.size());
  const auto rate = [&](double nanoseconds) { return nanoseconds > 0 ? bits / nanoseconds : 0; };
  const std::array values{rate(outcome.nanoseconds), rate(outcome.nanoseconds + outcome.preparation_nanoseconds),
                          static_cast<double>(outcome.card_memory), static_cast<double>(outcome.host_traffic)};
  for (std::size_t i = 0; i < values.size(); ++i) {
    results.measurements.push_back({{results.groups[i].name, workload.name, workload.block},
                                    name_of(strategy),
                                    {outcome.status, values[i], values[i], values[i]}});
  }
}

}  // namespace

report::Results study(const std::vector<Workload>& workloads, const Parameters& parameters) {
  if (parameters.card_memory < parameters.packet)
    fail(Fault::argument, "--card-memory must hold at least one --packet");
  report::Results results = empty_results(parameters);
  for (const Workload& workload : workloads) {
    try {
      const Experiment experiment(workload.layout, parameters);
      for (const Strategy strategy : strategies) add(results, workload, strategy, experiment.run(strategy));
    } catch (const Error& error) {
      results.notes.push_back(compose("Layout {} cannot be simulated: {}.", {workload.name, error.what()}));
    }
  }
  if (results.measurements.empty()) fail(Fault::argument, "{}", results.notes.at(0));
  return results;
}

}  // namespace farside::simulate
