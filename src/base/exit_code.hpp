// The exit codes that Farside's commands share.
#pragma once

#include <sys/wait.h>

namespace farside {

/// Bad input, or a job that could not be done at all.
inline constexpr int exit_refused = 2;

/// As a shell gives it.
constexpr int exit_code_of_signal(int signal) { return 128 + signal; }

/// From the status that waitpid gives.
constexpr int exit_code_of_status(int status) {
  return WIFSIGNALED(status) ? exit_code_of_signal(WTERMSIG(status)) : WEXITSTATUS(status);
}

}  // namespace farside
