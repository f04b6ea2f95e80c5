#include <algorithm>
#include <cstdlib>

#include "base/error.hpp"
#include "base/join.hpp"
#include "check/trace.hpp"
#include "cli/commands.hpp"
#include "cli/detect.hpp"
#include "cli/installation.hpp"
#include "cli/launch.hpp"

namespace farside::cli {
namespace {

void set_list(const char* variable, const Words& items) { setenv(variable, join(items, ":").c_str(), 1); }

/// Puts the library last in LD_PRELOAD: a profiler there sees each call first, and its PMPI calls reach Farside.
void preload(const Path& library) {
  std::string entry = library;
  if (entry.find(':') != std::string::npos) fail(Fault::other, "cannot preload {}: its path has a colon", entry);
  if (entry.find(' ') != std::string::npos) {
    // LD_PRELOAD is split at spaces, but the search path is not.
    set_list("LD_LIBRARY_PATH", {library.parent_path(), environment("LD_LIBRARY_PATH")});
    entry = library.filename();
  }
  Words entries = split(environment("LD_PRELOAD"), ": ");
  std::erase_if(entries, [](const Path& other) {  // Left by an outer job.
    return std::ranges::any_of(families, [&](Family family) { return other.filename() == library_name(family); });
  });
  entries.push_back(entry);
  set_list("LD_PRELOAD", entries);
  // Otherwise a program built with AddressSanitizer refuses to start behind any preloaded library.
  set_list("ASAN_OPTIONS", {"verify_asan_link_order=0", environment("ASAN_OPTIONS")});
}

}  // namespace

int exec_command(CommandLine& line) {
  RankOptions options;
  options.declare(line);
  line.explain("The options are followed by PROGRAM and its arguments: mpirun -n 4 farside exec ./solver input");
  const Words command = line.parse_up_to_program();

  if (!environment(check::trace_variable).empty()) preload(require_part(recorder_library));
  preload(require_library(detect_family(command, family_named(options.mpi))));
  if (options.host_buffers) setenv("FARSIDE_HOST_BUFFERS", "1", 1);
  if (!options.layouts.empty()) setenv("FARSIDE_SAVE_LAYOUTS", std::filesystem::absolute(options.layouts).c_str(), 1);
  if (!options.report.empty()) {
    // The program may change folder before it ends.
    setenv("FARSIDE_REPORT", options.report == "-" ? "-" : std::filesystem::absolute(options.report).c_str(), 1);
  }
  replace_process(command);
}

}  // namespace farside::cli
