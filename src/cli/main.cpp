#include <algorithm>
#include <cstdio>
#include <exception>
#include <string_view>

#include "base/error.hpp"
#include "base/exit_code.hpp"
#include "cli/commands.hpp"

namespace farside::cli {
namespace {

struct Command {
  const char* name;
  int (*main)(CommandLine&);
  const char* summary;
};

constexpr Command commands[] = {
    {"run", run_command, "Launch an MPI or OpenSHMEM program with Farside"},
    {"exec", exec_command, "Start one rank with Farside, under a launcher of your own"},
    {"cc", cc_command, "Compile an OpenSHMEM or MPI program in C"},
    {"c++", cxx_command, "Compile an OpenSHMEM or MPI program in C++"},
    {"bench", bench_command, "Measure this machine or cluster, with and without Farside"},
    {"simulate", simulate_command, "Simulate what unpacking datatypes on a network card would gain"},
    {"check", check_command, "Run a program, and report its one-sided races"},
    {"litmus", litmus_command, "List the outcomes that the memory model allows a small program"},
    {"info", info_command, "Show the MPIs, SIMD target and transports that were found"},
};

void print_help() {
  std::puts("Fast one-sided communication under the MPI that you already have.\nUsage: farside COMMAND ...\n");
  for (const Command& command : commands) std::printf("  %-10s%s\n", command.name, command.summary);
  std::puts("\n`farside COMMAND --help` lists a command's options; `farside --version` prints the version.");
}

/// Under one of OpenSHMEM's customary names, this program is a subcommand.
Words words_of(int argc, char** argv) {
  constexpr std::pair<std::string_view, const char*> aliases[] = {
      {"oshcc", "cc"}, {"oshc++", "c++"}, {"oshrun", "run"}};
  const std::string_view path = argv[0];
  Words words(argv + 1, argv + argc);
  for (const auto& [alias, command] : aliases) {
    if (path.substr(path.rfind('/') + 1) == alias) words.insert(words.begin(), command);
  }
  return words;
}

int dispatch(const Words& words) {
  if (words.empty()) fail(Fault::argument, "no command given; `farside --help` lists them");
  const std::string& name = words.front();
  if (name == "--help" || name == "-h" || name == "help") {
    print_help();
    return 0;
  }
  if (name == "--version") {
    std::puts("farside " FARSIDE_VERSION);
    return 0;
  }
  const auto* command = std::ranges::find(commands, name, &Command::name);
  if (command == std::end(commands)) {
    fail(Fault::argument, "unknown {} '{}'; `farside --help` lists the commands",
         name.starts_with('-') ? "option" : "command", name);
  }
  CommandLine line(name, command->summary, {words.begin() + 1, words.end()});
  return command->main(line);
}

}  // namespace
}  // namespace farside::cli

int main(int argc, char** argv) {
  try {
    return farside::cli::dispatch(farside::cli::words_of(argc, argv));
  } catch (const farside::cli::HelpShown&) {
    return 0;
  } catch (const std::exception& error) {
    farside::tell_user(error.what());
    return farside::exit_refused;
  }
}
