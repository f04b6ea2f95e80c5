#pragma once

#include "cli/command_line.hpp"

namespace farside::cli {

// The subcommands, each in the file of its name and listed in main.cpp. One declares its options, parses, does its
// work and returns the exit code. An exception becomes one line on standard error, and exit code 2.
int run_command(CommandLine& line);
int exec_command(CommandLine& line);
int cc_command(CommandLine& line);   // in compile.cpp
int cxx_command(CommandLine& line);  // in compile.cpp
int bench_command(CommandLine& line);
int simulate_command(CommandLine& line);
int check_command(CommandLine& line);
int litmus_command(CommandLine& line);
int info_command(CommandLine& line);

}  // namespace farside::cli
