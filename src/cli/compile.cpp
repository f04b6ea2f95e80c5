// `farside cc` and `farside c++`: the host MPI's compiler wrapper, with Farside's headers and library added.
#include <algorithm>

#include "base/error.hpp"
#include "cli/commands.hpp"
#include "cli/detect.hpp"
#include "cli/installation.hpp"

namespace farside::cli {
namespace {

/// The wrapper that was installed with the launcher, so that the program is built for the MPI that will run it.
Path find_wrapper(const std::string& name, Family family) {
  const Path launcher = launcher_of({family});
  for (const std::string& file : {name + '.' + name_of(family), name}) {
    if (is_executable(launcher.parent_path() / file)) return launcher.parent_path() / file;
  }
  fail(Fault::other, "there is no {} beside {}: install that MPI's development files", name, launcher.string());
}

/// Compilers warn of a linker's option that they don't use, and take one as a reason to link.
bool links(const Words& arguments) {
  const auto stops_early = [](const std::string& word) {
    return word == "-c" || word == "-S" || word == "-E" || word == "-M" || word == "-MM" || word == "-fsyntax-only";
  };
  const auto asks_a_question = [](const std::string& word) { return word == "-v" || word.ends_with("version"); };
  return std::ranges::none_of(arguments, stops_early) && !std::ranges::all_of(arguments, asks_a_question);
}

/// Has the compiler call the checker for each load and store, as it would ThreadSanitizer.
Words instrumenting_options(const Path& wrapper) {
  // Inlined or fortified copies would go unseen, and link-time optimisation would instrument too late.
  Words options = {"-g",      "-fno-builtin-memcpy", "-fno-builtin-memmove", "-fno-builtin-memset", "-U_FORTIFY_SOURCE",
                   "-fno-lto"};
  if (output_of({wrapper, "--version"}).find("Free Software Foundation") != std::string::npos) {
    options.push_back("-specs=" + require_part("lib/farside/check.specs").string());
  } else {
    // An unrolled loop would be recorded as several runs with gaps, which cost far more than one without.
    append(options, {"-fsanitize=thread", "-fno-sanitize-link-runtime", "-fno-sanitize-thread-func-entry-exit",
                     "-fno-unroll-loops", "-Xclang", "-mllvm", "-Xclang", "-tsan-distinguish-volatile"});
  }
  return options;
}

int compile(CommandLine& line, const std::string& wrapper) {
  std::string mpi;
  line.add({"--mpi", &mpi, "FAMILY", "The MPI to build for; by default, that of mpiexec", {"mpich", "openmpi"}});
  bool check = false;
  line.add({"--check", &check, "", "Let `farside check` see the program's loads and stores too"});
  line.explain("All other arguments go to the compiler. -show prints its command line and does not run it.");
  const Words arguments = line.parse_declared();
  if (arguments.empty()) fail(Fault::argument, "no input files");
  const Family family = mpi.empty() ? default_family() : family_named(mpi).value();
  const std::string folder = require_library(family).parent_path();

  // First, since Open MPI has a shmem.h of its own.
  Words command = {find_wrapper(wrapper, family), "-I" + (own_prefix() / "include").string()};
  append(command, arguments);
  if (check) append(command, instrumenting_options(command.front()));
  if (check && links(arguments)) {
    append(command, {"-L" + folder, "-lfarside-instruments", "-Wl,--wrap=memcpy,--wrap=memmove,--wrap=memset"});
  }
  if (links(arguments)) {
    // The wrapper adds MPI after this. The program may not name it, but Farside needs it loaded.
    append(command, {"-L" + folder, "-Wl,-rpath," + folder, "-Wl,--no-as-needed", "-lfarside-" + name_of(family)});
  }
  replace_process(command);
}

}  // namespace

int cc_command(CommandLine& line) { return compile(line, "mpicc"); }

int cxx_command(CommandLine& line) { return compile(line, "mpicxx"); }

}  // namespace farside::cli
