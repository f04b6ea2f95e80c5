#include "cli/launch.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <string_view>

#include "base/error.hpp"
#include "base/text_file.hpp"
#include "cli/detect.hpp"
#include "cli/installation.hpp"
#include "cli/launcher_options.hpp"

namespace farside::cli {
namespace {

/// The folder that the launcher's options name for the ranks to start in, or else the current one.
std::string working_folder(const Words& options) {
  for (auto word = options.begin(); word != options.end(); ++word) {
    const std::size_t equals = word->find('=');
    const std::string name = word->substr(0, equals);
    if (name != "-wdir" && name != "--wdir" && name != "-wd" && name != "--wd") continue;
    if (equals != std::string::npos) return word->substr(equals + 1);
    if (word + 1 != options.end()) return word[1];
  }
  return ".";
}

/// Detects the host from the folder in which the ranks will start.
Host host_of(const Job& job) {
  const Path here = std::filesystem::current_path();
  const std::string folder = working_folder(job.launcher_options);
  if (chdir(folder.c_str()) != 0) fail_with_errno(Fault::argument, "cannot enter " + folder);
  Host host = detect_host(job.command, family_named(job.options.mpi));
  std::filesystem::current_path(here);
  return host;
}

/// The absolute path, since the ranks may start in another folder.
std::string output_file(const std::string& name) {
  require_writable(name);
  return std::filesystem::absolute(name);
}

/// The words that go before each program, so that it alone gets Farside, and the launcher's own processes do not.
Words exec_words(const RankOptions& options, Family family) {
  Words words = {own_program(), "exec", "--mpi=" + name_of(family)};
  if (options.host_buffers) words.emplace_back("--host-buffers");
  if (!options.layouts.empty()) words.push_back("--save-layouts=" + output_file(options.layouts));
  if (options.report == "-") {
    words.emplace_back("--report=-");
  } else if (!options.report.empty()) {
    words.push_back("--report=" + output_file(options.report));
  }
  return words;
}

/// How many of the words after a ":" are the launcher's.
std::size_t length_of_options(std::span<const std::string> words) {
  std::size_t length = 0;
  while (length < words.size() && words[length].starts_with('-')) {
    const std::string& word = words[length];
    const std::size_t more = word == "-n" || word == "-np" ? 2 : launcher_option_length(words.subspan(length));
    if (more == 0) fail(Fault::argument, "unknown option '{}' after ':'", word);
    length += more;
  }
  if (length >= words.size()) fail(Fault::argument, "no program given after ':'");
  return length;
}

}  // namespace

Words prepare_open_mpi() {
  setenv("OMPI_MCA_rmaps_base_oversubscribe", "1", 0);
  setenv("PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe", 0);
  if (geteuid() == 0) {
    setenv("OMPI_ALLOW_RUN_AS_ROOT", "1", 0);
    setenv("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1", 0);
  }
  Words options;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view variable = *entry;
    if (variable.starts_with("FARSIDE_") || variable.starts_with("SHMEM_") || variable.starts_with("SMA_") ||
        variable.starts_with("LD_PRELOAD=")) {
      append(options, {"-x", std::string(variable.substr(0, variable.find('=')))});
    }
  }
  return options;
}

void check_patience(int seconds) {
  if (seconds < 1 || seconds > 86400)
    fail(Fault::argument, "--patience must be from 1 to 86400 seconds, not {}", seconds);
}

void declare_mpi_option(CommandLine& line, std::string& mpi) {
  line.add({"--mpi", &mpi, "FAMILY", "The family of the host MPI, in place of detecting it", {"mpich", "openmpi"}});
}

void RankOptions::declare(CommandLine& line) {
  declare_mpi_option(line, mpi);
  line.add({"--report", &report, "FILE", "Write which calls were handled and forwarded, as JSON; - prints a table"});
  line.add({"--save-layouts", &layouts, "FILE", "Save the layouts that the program moves, for `farside simulate`"});
  line.add({"--host-buffers", &host_buffers, "", "Declare that no buffer is in GPU memory"});
}

void Job::parse(CommandLine& line) {
  line.add({.names = "-n", .target = &ranks, .value_name = "N", .help = "The number of ranks", .required = true});
  options.declare(line);
  line.explain("The options, among which those of mpiexec may stand, are followed by PROGRAM and its arguments.");
  for (const char* spelling : {"-np", "--np"}) line.respell(spelling, "-n");
  command = line.parse_up_to_program(&launcher_options);
  if (ranks < 1) fail(Fault::argument, "-n must be at least 1, not {}", ranks);
}

Words prepare_launch(const Job& job) {
  const Host host = host_of(job);
  require_library(host.family);
  const Words exec = job.bare ? Words{} : exec_words(job.options, host.family);
  const Words each_program = host.family == Family::openmpi ? prepare_open_mpi() : Words{};

  Words words = {launcher_of(host), "-n", std::to_string(job.ranks)};
  append(words, job.launcher_options);
  for (auto program = job.command.begin();;) {
    const auto end = std::find(program, job.command.end(), ":");
    append(words, each_program);
    append(words, exec);
    words.insert(words.end(), program, end);
    if (end == job.command.end()) return words;
    program = end + 1 + static_cast<std::ptrdiff_t>(length_of_options({end + 1, job.command.end()}));
    words.insert(words.end(), end, program);
  }
}

}  // namespace farside::cli
