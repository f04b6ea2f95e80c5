#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <ctime>

#include "base/error.hpp"
#include "cli/bench_launch.hpp"
#include "cli/commands.hpp"
#include "cli/detect.hpp"
#include "cli/output.hpp"
#include "report/quantity.hpp"

namespace farside::cli {
namespace {

/// One line on a terminal, which is gone again at the end. In a log it would be clutter.
class ProgressBar {
 public:
  ProgressBar() = default;
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { print(""); }

  void show(double share, const std::string& activity) const {
    constexpr int width = 30;
    const std::string bar(std::lround(share * width), '#');
    print(compose("[{:.<30}] {:3}% {:.40}", {bar, std::lround(share * 100), activity}));
  }

 private:
  void print(const std::string& line) const {
    if (terminal_) std::fprintf(stderr, "\r%s\033[K", line.c_str());
  }

  bool terminal_ = isatty(STDERR_FILENO) != 0;
};

std::string list_of_groups() {
  std::string text = "Options of mpiexec may stand among these, and any word at all after a --.\n\nGroups:\n";
  for (const bench::Group& group : bench::catalogue())
    text += compose("  {:18}{}\n", {group.shown.name, group.shown.title});
  return text;
}

std::vector<std::int64_t> parse_sizes(const Words& texts) {
  std::set<std::int64_t> sizes;
  for (const std::string& text : texts) {
    const double size = report::parse_bytes(text).value_or(0);
    if (size < 8 || size > 256 << 20 || std::fmod(size, 8) != 0) {
      fail(Fault::argument, "--sizes takes multiples of 8 bytes up to 256MiB, not '{}'", text);
    }
    sizes.insert(static_cast<std::int64_t>(size));
  }
  return {sizes.begin(), sizes.end()};
}

std::vector<bench::Mpi> find_mpis(const BenchJob& job, const Words& named, const Words& farside_on) {
  std::vector<bench::Mpi> mpis;
  for (const std::string& text : named.empty() ? Words{name_of(default_family())} : named) {
    bench::Mpi mpi = job.mpi(text);
    if (mpi.name.empty() || mpi.name.find('/') != std::string::npos ||
        std::ranges::count(mpis, mpi.name, &bench::Mpi::name) > 0) {
      fail(Fault::argument, "--mpi '{}' needs a name of its own, without a slash: write NAME=PREFIX", text);
    }
    if (!farside_on.empty() && std::ranges::count(farside_on, mpi.name) == 0) mpi.under_farside.clear();
    mpis.push_back(std::move(mpi));
  }
  for (const std::string& name : farside_on) {
    if (name != "none" && std::ranges::count(mpis, name, &bench::Mpi::name) == 0) {
      fail(Fault::argument, "--farside-on '{}' is not among the names that --mpi gives", name);
    }
  }
  return mpis;
}

report::Results measure(bench::Session session) {
  const ProgressBar bar;
  session.show_progress = [&](double share, const std::string& activity) { bar.show(share, activity); };
  return session.run();
}

std::string utc_now() {
  const std::time_t now = std::time(nullptr);
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%F %R UTC", std::gmtime(&now))};
}

}  // namespace

int bench_command(CommandLine& line) {
  Output output;
  BenchJob job;
  Words mpis;
  Words farside_on;
  Words groups;
  Words memories;
  Words sizes{"8", "64", "512", "4K", "32K", "256K", "1M"};
  bool compare = false;
  bench::Session session;
  session.runs = 3;
  output.declare(line);
  line.add(
      {"--mpi", &mpis, "LIST", "The MPIs to measure, each [NAME=] and mpich, openmpi or a prefix [that of mpiexec]"});
  line.add({"--farside-on", &farside_on, "LIST", "Those under which Farside is measured too, or none [all]"});
  line.add({"--groups", &groups, "LIST", "Only these groups of cases; * is a wildcard"});
  line.add({"--memory",
            &memories,
            "LIST",
            "Only these kinds of memory",
            {"allocate", "create", "threaded", "dynamic", "heap", "global"}});
  line.add({"--sizes", &sizes, "LIST", "The sizes of the sweeps [8,64,512,4K,32K,256K,1M]"});
  line.add({"--runs", &session.runs, "N", "Launches of each contender [3]"});
  job.declare(line);
  line.add({"--dpu", &session.named_dpus, "LIST", "Hosts to count as DPUs, beside those that are detected"});
  line.add({"--compare", &compare, "", "Measure nothing: set two saved runs, A.json B.json, side by side"});
  line.explain(list_of_groups());
  const Words rest = line.parse_declared();
  output.check();
  if (compare) {
    if (rest.size() != 2) fail(Fault::argument, "--compare takes two files from --json, and was given {}", rest.size());
    output.write(report::side_by_side(report::load_results(rest[0]), report::load_results(rest[1])));
    return 0;
  }

  if (session.runs < 1 || session.runs > 1000)
    fail(Fault::argument, "--runs must be from 1 to 1000, not {}", session.runs);
  job.settle(rest);
  session.sizes = parse_sizes(sizes);
  session.groups = bench::select_groups(groups, memories);
  session.mpis = find_mpis(job, mpis, farside_on);
  report::Results results = measure(std::move(session));
  results.details.emplace_back("ranks", job.describe());
  results.details.emplace_back("Farside", FARSIDE_VERSION);
  results.details.emplace_back("date", utc_now());
  output.write(results);
  return bench::farside_at_fault(results) ? 1 : 0;
}

}  // namespace farside::cli
