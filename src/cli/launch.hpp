#pragma once

#include <optional>
#include <string>

#include "cli/command_line.hpp"
#include "cli/family.hpp"

namespace farside::cli {

/// What each rank is told: the options that `run` and `exec` share.
struct RankOptions {
  std::string mpi;
  std::string report;
  std::string layouts;
  bool host_buffers = false;

  void declare(CommandLine& line);
};

/// Makes Open MPI behave as Hydra does: any number of ranks, any user, and our variables on every host.
/// The user's own settings win. Returns options for the launcher.
Words prepare_open_mpi();

/// Refuses a value of --patience that is out of range.
void check_patience(int seconds);

/// Declares --mpi alone.
void declare_mpi_option(CommandLine& line, std::string& mpi);

/// A job to be launched with Farside.
struct Job {
  int ranks = 0;
  RankOptions options;
  Words launcher_options;
  /// PROGRAM and its arguments. As for mpiexec, ": -n N PROGRAM ..." adds ranks that run another program.
  Words command;
  /// Leaves Farside out, for a comparison with the host alone.
  bool bare = false;

  /// Declares -n and the rank options, beside any that the caller has declared, and parses the line.
  void parse(CommandLine& line);
};

/// Returns the mpiexec command that runs the job, and prepares this process's environment for it.
/// Variables named FARSIDE_* that are set by now reach every rank, on other hosts too.
Words prepare_launch(const Job& job);

}  // namespace farside::cli
