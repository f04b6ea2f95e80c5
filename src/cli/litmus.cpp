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

/// The command that launches the runner.
Words prepare_run(const Program& program, Job job, std::int64_t runs) {
  const bool openshmem = program.api == model::Api::openshmem;
  if (openshmem && job.bare) fail(Fault::argument, "--bare runs on the host MPI, which has no OpenSHMEM");
  if (!is_regular_file(Path(program.file))) fail(Fault::argument, "--run needs a file that every rank can read");
  const Family family = job.options.mpi.empty() ? default_family() : family_named(job.options.mpi).value();
  job.options.mpi = name_of(family);
  job.ranks = program.ranks;
  job.command = {require_part("libexec/farside/farside-litmus-" + job.options.mpi + (openshmem ? "-shmem" : "")),
                 std::to_string(runs), std::filesystem::absolute(program.file)};
  return prepare_launch(job);
}

/// Counts the outcomes that the runner saw. Returns nothing if one of its runs never ended.
std::optional<Tally> run(const Program& program, const Words& command, int patience) {
  Tally seen;
  bool started = false;
  bool ended = false;
  std::string complaints;
  const std::optional<int> code = follow_process(command, patience, [&](const std::string& line) {
    std::istringstream words(line);
    std::string first;
    std::int64_t count = 0;
    Outcome outcome(program.cells.size());
    words >> first >> count;
    for (model::Value& value : outcome) words >> value;
    if (words && first == "outcome") {
      seen[outcome] = count;
    } else if (line == "running") {
      started = true;
    } else if (line == "end") {
      ended = true;
    } else {
      complaints += '\n' + line;
      return false;
    }
    return true;
  });
  if (ended) return seen;
  if (code) fail(Fault::other, "the run failed with exit code {}{}", *code, complaints);
  if (!started) fail(Fault::other, "the run did not start in {} s{}", patience, complaints);
  return std::nullopt;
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

/// Returns whether every claim holds.
bool print_verdict(const Program& program, const Verdict& verdict) {
  if (!verdict.races.empty()) {
    print_races(program, verdict);
  } else {
    const std::size_t count = verdict.outcomes.size();
    print("{}: no race; {} outcome{} allowed", program.file, count, count == 1 ? " is" : "s are");
    for (const Outcome& outcome : verdict.outcomes) print("  {}", program.describe(outcome));
  }
  bool upheld = true;
  for (const model::Claim& claim : program.claims) {
    print("line {}: {}: {}", claim.line, claim.text, verdict.upholds(claim) ? "holds" : "FAILS");
    upheld = upheld && verdict.upholds(claim);
  }
  return upheld;
}

/// Returns whether every outcome that was seen is allowed.
bool print_tally(const Program& program, const Verdict& verdict, Tally seen) {
  if (verdict.races.empty()) {
    for (const Outcome& outcome : verdict.outcomes) seen.try_emplace(outcome, 0);
  }
  bool allowed = true;
  for (const auto& [outcome, count] : seen) {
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
  int patience = 20;
  Job job;
  line.add({.names = "FILE", .target = &file, .value_name = "", .help = "A litmus program", .required = true});
  line.add({"--dot", &graph, "FILE", "Write an execution's graph for Graphviz"});
  line.add({"--run", &runs_too, "", "Also run it, and flag any outcome that the model forbids"});
  line.add({"--runs", &runs, "N", "How many times to run it"});
  line.add(
      {"--patience", &patience, "SECONDS", "How long the start or one run may take before it counts as hung [20]"});
  line.add({"--bare", &job.bare, "", "Run it on the host MPI alone, without Farside"});
  declare_mpi_option(line, job.options.mpi);
  line.parse();
  if (runs < 1) fail(Fault::argument, "--runs must be at least 1, not {}", runs);
  check_patience(patience);
  if (job.bare && !runs_too) fail(Fault::argument, "--bare needs --run");
  job.options.host_buffers = true;

  const Program program = model::read_program(file);
  const Verdict verdict = model::enumerate(program);
  if (!graph.empty()) write_text_file(graph, model::draw(program, verdict));
  if (!verdict.witness) {
    print("{}: deadlock; no execution runs to its end", file);
    return disagreement;
  }

  const Words command = runs_too ? prepare_run(program, job, runs) : Words{};
  const bool upheld = print_verdict(program, verdict);
  if (!runs_too) return upheld ? 0 : disagreement;

  print("running it {} times", runs);
  const std::optional<Tally> seen = run(program, command, patience);
  if (!seen) {
    print("  a wait never ended: one run made no progress in {} s, and the job was stopped", patience);
    return disagreement;
  }
  return print_tally(program, verdict, *seen) && upheld ? 0 : disagreement;
}

}  // namespace farside::cli
