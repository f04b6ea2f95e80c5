#include <unistd.h>

#include <cstdlib>

#include "base/error.hpp"
#include "base/text_file.hpp"
#include "check/trace.hpp"
#include "cli/commands.hpp"
#include "cli/installation.hpp"
#include "cli/launch.hpp"

namespace farside::cli {
namespace {

/// The current folder is the one that other hosts are likeliest to share.
std::string make_trace_folder(std::string parent) {
  if (parent.empty()) parent = access(".", W_OK) == 0 ? "." : std::filesystem::temp_directory_path();
  std::string folder = (std::filesystem::absolute(parent) / ".farside-check-XXXXXX").lexically_normal();
  if (mkdtemp(folder.data()) == nullptr)
    fail_with_errno(Fault::argument, "cannot make a folder for the trace in " + parent);
  return folder;
}

}  // namespace

int check_command(CommandLine& line) {
  std::string json;
  std::string trace_parent;
  line.add({"--json", &json, "FILE", "Also write the findings as JSON"});
  line.add({"--trace-in", &trace_parent, "FOLDER", "Where the ranks pass on their events; every host must share it"});
  Job job;
  job.parse(line);
  const Path analyser = require_part("libexec/farside/farside-analyse");
  require_part(recorder_library);
  if (!json.empty()) require_writable(json);

  const std::string folder = make_trace_folder(trace_parent);
  try {
    setenv(check::trace_variable, folder.c_str(), 1);
    const pid_t launcher = start_process(prepare_launch(job));
    replace_process({analyser, folder, std::to_string(launcher), json});
  } catch (const Error&) {
    std::filesystem::remove_all(folder);
    throw;
  }
}

}  // namespace farside::cli
