#include "bench/session.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace farside::bench {
namespace {

constexpr const char* farside_on = "Farside/";

void enter(std::vector<Contender>& field, const std::string& name, const std::map<Interface, Launch>& launches,
           const Survey& survey, const Session& session) {
  for (const auto& launch : launches) {
    std::vector<Group> groups = session.groups;
    std::erase_if(groups, [&](const Group& group) { return group.interface != launch.first; });
    const std::vector<PlacedPart> parts = survey.plan(groups, session.sizes);
    if (!parts.empty()) field.emplace_back(name, launch.second, parts);
  }
}

void add_comparisons(report::Results& results) {
  std::vector<std::string> bare = results.contenders;
  std::erase_if(bare, [](const std::string& name) { return name.starts_with(farside_on); });
  if (bare.empty()) return;
  std::string rivals = bare.size() == 1 ? "bare " : "the best of ";
  for (const std::string& name : bare)
    rivals += (&name == &bare.front() ? "" : &name == &bare.back() ? " and " : ", ") + name;
  for (const std::string& name : results.contenders) {
    if (name.starts_with(farside_on))
      results.comparisons.push_back({compose("{} against {}", {name, rivals}), name, bare});
  }
}

void add_groups(report::Results& results, const std::vector<Group>& groups) {
  for (const Group& group : groups) {
    results.groups.push_back(group.shown);
    const auto in_it = [&](const report::Measurement& measurement) {
      return measurement.what.group == group.shown.name;
    };
    if (std::ranges::any_of(results.measurements, in_it)) continue;
    const char* need =
        group.scope == Scope::trio ? "two ranks on one host and a third on another" : "an OpenSHMEM library";
    results.notes.push_back(compose("{} did not run: it needs {}.", {group.shown.name, need}));
  }
}

}  // namespace

report::Results Session::run() const {
  report::Results results;
  results.title = "Farside benchmark";
  std::vector<Contender> field;
  for (const Mpi& mpi : mpis) {
    // Each launcher has its own way of placing ranks.
    show_progress(0, mpi.name + ": survey");
    Survey survey = take_survey(mpi.name, mpi.bare.at(Interface::mpi));
    survey.named_dpus = named_dpus;
    for (const std::string& host : named_dpus) {
      if (std::ranges::count(survey.places, host, &Place::host) == 0) {
        fail(Fault::argument, "--dpu names '{}', where no rank runs; rank 0's host calls itself '{}'", host,
             survey.places[0].host);
      }
    }
    if (results.matrix.empty()) survey.describe(results);
    results.details.emplace_back(mpi.name, survey.library);
    enter(field, mpi.name, mpi.bare, survey, *this);
    enter(field, farside_on + mpi.name, mpi.under_farside, survey, *this);
  }
  std::stable_partition(field.begin(), field.end(),
                        [](const Contender& one) { return !one.name().starts_with(farside_on); });

  std::size_t total = 0;
  for (const Contender& contender : field) total += contender.parts() * runs;
  std::size_t finished = 0;
  for (int run = 0; run < runs; ++run) {
    for (Contender& contender : field) {
      std::size_t begun = 0;
      contender.run([&](const Part& part) {
        const std::size_t done = finished + std::min(begun++, contender.parts());
        show_progress(static_cast<double>(done) / static_cast<double>(total), contender.name() + ": " + part.group);
      });
      finished += contender.parts();
    }
  }

  for (const Contender& contender : field) contender.report_to(results);
  for (const Contender& contender : field) contender.report_missed_to(results);
  add_comparisons(results);
  add_groups(results, groups);
  results.details.emplace_back(
      "figures", compose("the median of all samples of {} launch{}, ± half the distance between their quartiles",
                         {runs, runs == 1 ? "" : "es"}));
  return results;
}

bool farside_at_fault(const report::Results& results) {
  return std::ranges::any_of(results.measurements, [](const report::Measurement& measurement) {
    return measurement.contender.starts_with(farside_on) && measurement.figure.status != report::Status::right;
  });
}

}  // namespace farside::bench
