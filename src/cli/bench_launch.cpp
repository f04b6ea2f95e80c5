#include "cli/bench_launch.hpp"

#include <glob.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/join.hpp"
#include "bench/cores.hpp"
#include "cli/installation.hpp"
#include "cli/launch.hpp"
#include "cli/launcher_options.hpp"
#include "report/quantity.hpp"

namespace farside::cli {
namespace {

using bench::Interface;

constexpr int most_ranks = 4096;

struct Installed {
  Family family;
  Path launcher;
  Path prefix;

  /// The library that matches the pattern and `wanted`, as it is to be preloaded; empty if there is none.
  template <class Wanted>
  [[nodiscard]] std::string library(const char* pattern, Wanted wanted) const {
    glob_t found{};
    glob((prefix / "{lib,lib64,lib/release,lib/*-linux-gnu}" / pattern).c_str(), GLOB_BRACE, nullptr, &found);
    const std::vector<Path> files(found.gl_pathv, found.gl_pathv + found.gl_pathc);
    globfree(&found);
    const auto file = std::ranges::find_if(files, wanted);
    if (file == files.end()) return "";
    // The system's own is left to each host's loader, since a DPU has it in another folder.
    return prefix == "/usr" ? file->filename() : *file;
  }

  [[nodiscard]] bool is_intel() const { return exists(launcher.parent_path() / "hydra_bstrap_proxy"); }
};

Installed find_installed(const std::string& where) {
  if (const auto family = family_named(where)) {
    const Path launcher = launcher_of({*family});
    return {*family, launcher, canonical(launcher).parent_path().parent_path()};
  }
  for (const Family family : families) {
    const Path prefix = std::filesystem::weakly_canonical(std::filesystem::absolute(where));
    if (const auto launcher = launcher_in(prefix / "bin", family)) return {family, *launcher, prefix};
  }
  fail(Fault::argument, "--mpi '{}' is neither mpich nor openmpi, nor a folder with an MPI's bin/mpiexec", where);
}

int slots_of(const std::string& host) {
  const std::size_t colon = host.find(':');
  const double slots = colon == std::string::npos ? 1 : report::parse_number(host.substr(colon + 1)).value_or(0);
  if (colon == 0 || slots < 1 || slots > most_ranks || slots != static_cast<int>(slots)) {
    fail(Fault::argument, "--hosts takes HOST or HOST:RANKS, not '{}'", host);
  }
  return static_cast<int>(slots);
}

/// Intel's launcher reads "HOST:1" as the whole host, so it gets a host for each rank.
Words hosts_for_intel(const Words& hosts) {
  Words each;
  for (const std::string& host : hosts) each.insert(each.end(), slots_of(host), host.substr(0, host.find(':')));
  return {"-hosts", join(each, ","), "-ppn", "1"};
}

/// The launcher with its options.
Words launcher_words(const BenchJob& job, const Installed& mpi) {
  const bool open_mpi = mpi.family == Family::openmpi;
  Words words;
  // What Intel's own set-up script would do.
  if (mpi.is_intel())
    words = {"env", "I_MPI_ROOT=" + mpi.prefix.string(), "I_MPI_PIN=" + std::string(job.bind == "none" ? "0" : "1")};
  append(words, {mpi.launcher, "-n", std::to_string(job.ranks)});
  if (!job.bind.empty() && !mpi.is_intel()) append(words, {open_mpi ? "--bind-to" : "-bind-to", job.bind});
  if (!job.hosts.empty()) {
    append(words,
           mpi.is_intel() ? hosts_for_intel(job.hosts) : Words{open_mpi ? "--host" : "-hosts", join(job.hosts, ",")});
  }
  if (!job.ssh.empty())
    append(words,
           open_mpi ? Words{"--mca", "plm_rsh_agent", job.ssh} : Words{"-launcher", "ssh", "-launcher-exec", job.ssh});
  append(words, job.launcher_options);
  if (open_mpi) append(words, prepare_open_mpi());
  return words;
}

Path worker_file(const std::string& name) { return own_prefix() / "libexec/farside" / name; }

bench::Launch launch_of(Words command, const std::string& library, const std::string& module, int patience) {
  if (!exists(worker_file(module)))
    fail(Fault::other, "this Farside was built without {}", worker_file(module).string());
  if (library.find_first_of(": ") != std::string::npos)
    fail(Fault::argument, "cannot preload {}: its path has a space or a colon", library);
  append(command, {worker_file("bench-worker"), library, worker_file(module)});
  return [=](const Words& arguments, const bench::Listener& listener) -> std::string {
    Words whole = command;
    append(whole, arguments);
    const std::optional<int> code = follow_process(whole, patience, listener);
    if (!code) return compose("no progress in {} s", {patience});
    return *code == 0 ? "" : compose("exit code {}", {*code});
  };
}

}  // namespace

void BenchJob::declare(CommandLine& line) {
  line.add({"-n,--np", &ranks, "N", "The number of ranks [2, or as many as --hosts has]"});
  line.respell("-np", "-n");
  line.add({"--hosts", &hosts, "LIST", "HOST or HOST:RANKS, in the words of every launcher"});
  line.add({"--ssh", &ssh, "PROGRAM", "What reaches those hosts, in place of ssh"});
  line.add({"--bind",
            &bind,
            "",
            "How ranks are bound [to cores, if all run on this host and there are enough]",
            {"core", "none"}});
  line.add({"--patience", &patience, "SECONDS", "How long a start or a case may take before it counts as hung [20]"});
}

void BenchJob::settle(const Words& rest) {
  std::size_t next = 0;
  while (next < rest.size() && rest[next] != "--") {
    const std::size_t length = launcher_option_length(std::span(rest).subspan(next));
    if (length == 0)
      fail(Fault::argument, "unknown option '{}'; if it is the launcher's, put -- before it", rest[next]);
    next += length;
  }
  launcher_options = rest;
  if (next < rest.size()) launcher_options.erase(launcher_options.begin() + static_cast<std::ptrdiff_t>(next));

  int slots = 0;
  for (const std::string& host : hosts) slots += slots_of(host);
  if (ranks == 0) ranks = std::max(slots, 2);
  if (ranks < 2 || ranks > most_ranks) fail(Fault::argument, "-n must be from 2 to {}, not {}", most_ranks, ranks);
  check_patience(patience);
  // The user's own options for the launcher may well bind or place ranks.
  if (bind.empty() && launcher_options.empty()) {
    bind = hosts.empty() && ranks <= bench::count_cores(bench::allowed_cpus()) ? "core" : "none";
  }
}

std::string BenchJob::describe() const {
  std::string text = std::to_string(ranks);
  if (!bind.empty()) text += bind == "core" ? ", bound to cores" : ", not bound by the launcher";
  if (!launcher_options.empty()) text += ", launched with " + join(launcher_options, " ");
  return text;
}

bench::Mpi BenchJob::mpi(const std::string& named) const {
  const std::size_t equals = named.find('=');
  const std::string where = named.substr(equals + 1);
  const Installed installed = find_installed(where);
  const std::string family = name_of(installed.family);
  const std::string library = installed.library(
      "libmpi{,ch}.so.*", [&](const Path& file) { return family_of_library(file.filename()) == installed.family; });
  if (library.empty()) fail(Fault::argument, "found no shared MPI library under {}", installed.prefix.string());
  require_library(installed.family);

  const Words bare = launcher_words(*this, installed);
  Words under_farside = bare;
  append(under_farside, {own_program(), "exec", "--mpi=" + family, "--host-buffers"});
  const std::string module = "bench-mpi-" + family + ".so";
  bench::Mpi mpi{
      equals != std::string::npos ? named.substr(0, equals)
      : family_named(where)       ? where
                                  : installed.prefix.filename().string(),
      {{Interface::mpi, launch_of(bare, library, module, patience)}},
      {{Interface::mpi, launch_of(under_farside, library, module, patience)},
       {Interface::shmem, launch_of(under_farside, library, "bench-shmem-farside.so", patience)}},
  };
  const std::string own_shmem = installed.library("liboshmem.so.*", [](const Path&) { return true; });
  if (installed.family == Family::openmpi && !own_shmem.empty() && exists(worker_file("bench-shmem-openmpi.so"))) {
    mpi.bare[Interface::shmem] = launch_of(bare, own_shmem, "bench-shmem-openmpi.so", patience);
  }
  return mpi;
}

}  // namespace farside::cli
