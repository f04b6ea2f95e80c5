// farside-analyse FOLDER LAUNCHER JSON: what `farside check` becomes once it has started the job's launcher as its
// child. It is a program of its own so that the command through which every rank starts need not load libdw.
#include <sys/wait.h>

#include <csignal>
#include <cstdio>
#include <filesystem>

#include "base/error.hpp"
#include "base/exit_code.hpp"
#include "base/text_file.hpp"
#include "check/analyse/report.hpp"

namespace farside::check {
namespace {

constexpr int found_something = 66;

pid_t launcher = 0;
int exit_code = 0;
volatile std::sig_atomic_t running = 1;

/// A job that is interrupted, perhaps because a race made it hang, still gets its report. The terminal's signals
/// reach the launcher by themselves.
void pass_on(int signal, siginfo_t* info, void* /*context*/) {
  if (running == 0 && signal == SIGINT) _exit(exit_code_of_signal(signal));
  if (running != 0 && info->si_code != SI_KERNEL) kill(launcher, signal);
}

bool job_is_running(int options) {
  if (int status = 0; running != 0 && waitpid(launcher, &status, options) != 0) {
    running = 0;
    exit_code = exit_code_of_status(status);
  }
  return running != 0;
}

int analyse(const std::string& folder, const std::string& json) {
  struct sigaction action {};
  action.sa_sigaction = pass_on;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) sigaction(signal, &action, nullptr);

  const Analysis analysis = follow_trace(folder, [] { return job_is_running(WNOHANG); });
  if (!analysis.replay) {
    tell_user("nothing was checked: no rank got as far as starting MPI with Farside");
    return exit_code != 0 ? exit_code : exit_refused;
  }
  const Report report = make_report(analysis, exit_code);
  std::fputs(report.text.c_str(), stderr);
  if (!json.empty()) write_text_file(json, report.json);
  // A job may well end with 0 and not finalise, as by shmem_global_exit. Its trace is then whole all the same.
  const bool lost = exit_code == 0 && !analysis.whole;
  if (lost)
    tell_user("the end of a rank's trace is missing, so it was not checked; try another folder with --trace-in");
  if (report.findings > 0) return found_something;
  return lost ? exit_refused : exit_code;
}

}  // namespace
}  // namespace farside::check

int main(int argc, char** argv) {
  using namespace farside::check;
  const std::vector<std::string> words(argv + 1, argv + argc);
  launcher = words.size() == 3 ? static_cast<pid_t>(std::strtol(words[1].c_str(), nullptr, 10)) : 0;
  if (siginfo_t child{}; launcher <= 0 || waitid(P_PID, launcher, &child, WEXITED | WNOHANG | WNOWAIT) != 0) {
    farside::tell_user("this program is a part of `farside check`");
    return farside::exit_refused;
  }
  int code = farside::exit_refused;
  try {
    code = analyse(words[0], words[2]);
  } catch (const std::exception& error) {
    farside::tell_user(error.what());
    if (running != 0) kill(launcher, SIGTERM);
    job_is_running(0);
  }
  std::error_code ignored;
  std::filesystem::remove_all(words[0], ignored);
  return code;
}
