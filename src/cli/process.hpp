#pragma once

#include <sys/types.h>

#include <filesystem>
#include <functional>
#include <optional>
#include <string>

#include "cli/words.hpp"

namespace farside::cli {

using Path = std::filesystem::path;

/// The value of an environment variable; empty if it is unset.
std::string environment(const char* name);

/// The folders of PATH.
std::vector<Path> search_path();

bool is_executable(const Path& file);

/// Looks for a program as launchers do: at its path if it has a slash, else in PATH and then in the current folder.
std::optional<Path> find_program(const std::string& name);

/// Like find_program, but says what is wrong if there is none.
Path require_program(const std::string& name);

/// Becomes the command, so that its exit code and signals are this process's.
[[noreturn]] void replace_process(const Words& command);

/// Starts the command as a child of this process.
pid_t start_process(const Words& command);

/// Runs the command, and hands over each line of its standard output and error. It reads no input. Returns its exit
/// code as a shell would; or ends it and returns nothing, once `on_line` has not said true for `patience` seconds.
std::optional<int> follow_process(const Words& command, int patience,
                                  const std::function<bool(const std::string&)>& on_line);

/// Runs the command, and returns what it printed on standard output and error. It reads no input.
std::string output_of(const Words& command);

}  // namespace farside::cli
