#include "cli/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "base/descriptor.hpp"
#include "base/error.hpp"
#include "base/exit_code.hpp"

namespace farside::cli {
namespace {

std::vector<char*> argument_vector(const Words& command) {
  std::vector<char*> pointers;
  for (const std::string& word : command) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

/// Starts the command. Given an `output`, it prints there and reads nothing.
pid_t spawn(const Words& command, std::optional<int> output) {
  const Path program = require_program(command.front());
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (output) {
    posix_spawn_file_actions_adddup2(&actions, *output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, *output, STDERR_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  }
  std::fflush(nullptr);
  pid_t child = 0;
  const int error = posix_spawn(&child, program.c_str(), &actions, nullptr, argument_vector(command).data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  errno = error;
  if (error != 0) fail_with_errno(Fault::other, "cannot start " + program.string());
  return child;
}

int wait_for(pid_t child) {
  int status = 0;
  if (TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0) fail_with_errno(Fault::other, "cannot wait for a process");
  return exit_code_of_status(status);
}

/// Returns whether the output came to its end in time.
bool read_lines(const Descriptor& output, int patience, const std::function<bool(const std::string&)>& on_line) {
  using Clock = std::chrono::steady_clock;
  auto deadline = Clock::now() + std::chrono::seconds(patience);
  std::string text;
  for (std::array<char, 4096> piece{};;) {
    const auto left = std::chrono::duration_cast<std::chrono::milliseconds>(deadline - Clock::now()).count();
    pollfd watched{output.number(), POLLIN, 0};
    if (left <= 0 || TEMP_FAILURE_RETRY(poll(&watched, 1, static_cast<int>(left))) == 0) return false;
    const ssize_t bytes = TEMP_FAILURE_RETRY(read(output.number(), piece.data(), piece.size()));
    if (bytes <= 0) break;
    text.append(piece.data(), bytes);
    for (std::size_t end = 0; (end = text.find('\n')) != std::string::npos; text.erase(0, end + 1)) {
      if (on_line(text.substr(0, end))) deadline = Clock::now() + std::chrono::seconds(patience);
    }
  }
  if (!text.empty()) on_line(text);
  return true;
}

}  // namespace

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

std::vector<Path> search_path() {
  const Words folders = split(environment("PATH"), ":");
  return {folders.begin(), folders.end()};
}

bool is_executable(const Path& file) {
  std::error_code ignored;
  return access(file.c_str(), X_OK) == 0 && is_regular_file(file, ignored);
}

std::optional<Path> find_program(const std::string& name) {
  if (name.find('/') != std::string::npos) return is_executable(name) ? std::optional<Path>(name) : std::nullopt;
  std::vector<Path> folders = search_path();
  folders.emplace_back(".");
  for (const Path& folder : folders) {
    if (is_executable(folder / name)) return folder / name;
  }
  return std::nullopt;
}

Path require_program(const std::string& name) {
  if (const auto program = find_program(name)) return *program;
  if (access(name.c_str(), F_OK) == 0) fail(Fault::argument, "'{}' is not an executable file", name);
  fail(Fault::argument, "program '{}' not found", name);
}

void replace_process(const Words& command) {
  const Path program = require_program(command.front());
  std::fflush(nullptr);
  execvp(program.c_str(), argument_vector(command).data());
  fail_with_errno(Fault::other, "cannot start " + program.string());
}

pid_t start_process(const Words& command) { return spawn(command, std::nullopt); }

std::optional<int> follow_process(const Words& command, int patience,
                                  const std::function<bool(const std::string&)>& on_line) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) fail_with_errno(Fault::other, "cannot make a pipe");
  const Descriptor output(ends[0]);
  const pid_t child = spawn(command, Descriptor(ends[1]).number());
  if (read_lines(output, patience, on_line)) return wait_for(child);
  // Asked kindly, a launcher takes its ranks along.
  constexpr int grace = 5;
  kill(child, SIGTERM);
  read_lines(output, grace, [](const std::string&) { return false; });
  kill(child, SIGKILL);
  wait_for(child);
  return std::nullopt;
}

std::string output_of(const Words& command) {
  constexpr int patience = 600;
  std::string output;
  follow_process(command, patience, [&](const std::string& line) {
    output += line + '\n';
    return true;
  });
  return output;
}

}  // namespace farside::cli
