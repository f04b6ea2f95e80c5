#include "cli/commands.hpp"
#include "cli/launch.hpp"

namespace farside::cli {

int run_command(CommandLine& line) {
  Job job;
  job.parse(line);
  replace_process(prepare_launch(job));
}

}  // namespace farside::cli
