#include <cstdio>
#include <map>
#include <sstream>

#include "base/error.hpp"
#include "base/text_file.hpp"
#include "cli/commands.hpp"
#include "cli/detect.hpp"
#include "cli/installation.hpp"
#include "cli/launch.hpp"
#include "model/enumerate.hpp"

namespace farside::cli {
namespace {

using model::Outcome;
using model::Program;
using model::Verdict;
using Tally = std::map<Outcome, std::int64_t>;

constexpr int disagreement = 1;

template <class... Details>
void print(const char* pattern, Details... details) {
  std::puts(compose(pattern, {Detail(details)...}).c_str());
}

/// Launches the runner, and counts the outcomes that it saw.
Tally run(const Program& program, Job job, std::int64_t runs) {
  const bool openshmem = program.api == model::Api::openshmem;
  if (openshmem && job.bare) fail(Fault::argument, "--bare runs on the host MPI, which has no OpenSHMEM");
  if (!is_regular_file(Path(program.file))) fail(Fault::argument, "--run needs a file that every rank can read");
  const Family family = job.options.mpi.empty() ? default_family() : family_named(job.options.mpi).value();
  job.options.mpi = name_of(family);
  job.ranks = program.ranks;
  job.command = {require_part("libexec/farside/farside-litmus-" + job.options.mpi + (openshmem ? "-shmem" : "")),
                 std::to_string(runs), std::filesystem::absolute(program.file)};
  const std::string output = output_of(prepare_launch(job));

  Tally seen;
  for (const std::string& line : split(output, "\n")) {
    if (line == "end") return seen;
    std::istringstream words(line);
    std::string first;
    std::int64_t count = 0;
    Outcome outcome(program.cells.size());
    words >> first >> count;
    for (model::Value& value : outcome) words >> value;
    if (words && first == "outcome") seen[outcome] = count;
  }
  fail(Fault::other, "the run failed:\n{}", output);
}

void print_races(const Program& program, const Verdict& verdict) {
  print("{}: a race in {}, so no outcome is defined", program.file,
        verdict.outcomes.empty() ? "every execution" : "some executions");
  for (const model::Race& race : verdict.races) {
    const model::Cell& cell = program.cells[race.first.cell];
    if (race.first.cell == race.second.cell) {
      print("  race on {} between", cell.name);
    } else {
      print("  race on the two copies of rank {}'s window between", cell.owner);
    }
    for (const model::Action& action : {race.first, race.second}) {
      const model::Step& step = program.steps[action.step];
      print("    rank {}, line {}: {}", step.rank, step.line, step.text);
    }
  }
}

/// Returns whether every outcome that was seen is allowed.
bool print_outcomes(const Program& program, const Verdict& verdict, std::optional<Tally> seen) {
  if (!verdict.races.empty()) {
    print_races(program, verdict);
  } else {
    const std::size_t count = verdict.outcomes.size();
    print("{}: no race; {} outcome{} allowed", program.file, count, count == 1 ? " is" : "s are");
    for (const Outcome& outcome : verdict.outcomes) {
      if (seen) {
        seen->try_emplace(outcome, 0);
      } else {
        print("  {}", program.describe(outcome));
      }
    }
  }
  bool allowed = true;
  for (const auto& [outcome, count] : seen.value_or(Tally{})) {
    print("  {}  seen {} times{}", program.describe(outcome), count, verdict.allows(outcome) ? "" : "  FORBIDDEN");
    allowed = allowed && verdict.allows(outcome);
  }
  return allowed;
}

}  // namespace

int litmus_command(CommandLine& line) {
  std::string file;
  std::string graph;
  bool runs_too = false;
  std::int64_t runs = 10'000;
  Job job;
  line.add({.names = "FILE", .target = &file, .value_name = "", .help = "A litmus program", .required = true});
  line.add({"--dot", &graph, "FILE", "Write an execution's graph for Graphviz"});
  line.add({"--run", &runs_too, "", "Also run it, and flag any outcome that the model forbids"});
  line.add({"--runs", &runs, "N", "How many times to run it"});
  line.add({"--bare", &job.bare, "", "Run it on the host MPI alone, without Farside"});
  declare_mpi_option(line, job.options.mpi);
  line.parse();
  if (runs < 1) fail(Fault::argument, "--runs must be at least 1, not {}", runs);
  if (job.bare && !runs_too) fail(Fault::argument, "--bare needs --run");
  job.options.host_buffers = true;

  const Program program = model::read_program(file);
  const Verdict verdict = model::enumerate(program);
  if (!graph.empty()) write_text_file(graph, model::draw(program, verdict));
  if (!verdict.witness) {
    print("{}: deadlock; no execution runs to its end", file);
    return disagreement;
  }

  bool agrees = print_outcomes(program, verdict, runs_too ? std::optional(run(program, job, runs)) : std::nullopt);
  for (const model::Claim& claim : program.claims) {
    print("line {}: {}: {}", claim.line, claim.text, verdict.upholds(claim) ? "holds" : "FAILS");
    agrees = agrees && verdict.upholds(claim);
  }
  return agrees ? 0 : disagreement;
}

}  // namespace farside::cli
