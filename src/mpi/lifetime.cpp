// When the host starts and ends. It does each once, for two users: the program's MPI calls, and OpenSHMEM.
#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdlib>
#include <utility>

#include "base/error.hpp"
#include "mpi/guest.hpp"
#include "mpi/process.hpp"

namespace farside::mpi {
namespace {

static_assert(MPI_THREAD_SINGLE == 0 && MPI_THREAD_MULTIPLE == 3);

constexpr const char* hosts_job = "the host owns the job";

/// What the host has yet to hear of the program's calls, or has heard too early.
struct Pretence {
  bool not_initialised = false;
  bool finalised = false;
};
constinit Pretence pretence;
constinit bool has_guest = false;

bool ask_host(int (*question)(int*)) {
  int answer = 0;
  question(&answer);
  return answer != 0;
}

void end_host() {
  pretence = {};
  expect_success(HOST(Finalize)(), "finalise");
}

/// On an abort, MPICH's launcher drops what it has not read yet. This gives it about a second.
void let_launcher_read(int descriptor) {
  if (isatty(descriptor) != 0 || lseek(descriptor, 0, SEEK_CUR) >= 0) return;  // no pipe
  int unread = 0;
  for (int turn = 0; turn < 1000 && ioctl(descriptor, FIONREAD, &unread) == 0 && unread > 0; ++turn) usleep(1000);
}

Outcome init(int* argc, char*** argv) {
  if (std::exchange(pretence.not_initialised, false)) return MPI_SUCCESS;
  return start_with([=] { return HOST(Init)(argc, argv); });
}

Outcome init_thread(int* argc, char*** argv, int required, int* provided) {
  if (std::exchange(pretence.not_initialised, false)) return HOST(Query_thread)(provided);
  return start_with([=] { return HOST(Init_thread)(argc, argv, required, provided); });
}

Outcome finalize() {
  pretence = {.finalised = has_guest};
  return has_guest ? Outcome(MPI_SUCCESS) : forward(hosts_job);
}

Outcome initialized(int* flag) {
  if (!pretence.not_initialised || flag == nullptr) return forward(hosts_job);
  *flag = 0;
  return MPI_SUCCESS;
}

Outcome finalized(int* flag) {
  if (!pretence.finalised || flag == nullptr) return forward(hosts_job);
  *flag = 1;
  return MPI_SUCCESS;
}

}  // namespace

Admission admit_guest(int thread_level) {
  if (ask_host(HOST(Finalized))) fail(Fault::other, "MPI_Finalize has ended the MPI that OpenSHMEM runs on");
  const auto start_host = [&] {
    if (ask_host(HOST(Initialized))) return MPI_SUCCESS;
    pretence.not_initialised = true;
    return HOST(Init_thread)(nullptr, nullptr, thread_level, &thread_level);
  };
  expect_success(start_with(start_host), "start");
  HOST(Query_thread)(&thread_level);
  has_guest = true;
  const bool only_thread = program_has_one_thread();
  return {require_job(), thread_level, only_thread};
}

void dismiss_guest() {
  has_guest = false;
  if (pretence.finalised) end_host();
}

void finish_for_guest() {
  if (pretence.not_initialised) end_host();
}

void abort_job(int status) {
  for (const int descriptor : {STDOUT_FILENO, STDERR_FILENO}) let_launcher_read(descriptor);
  HOST(Abort)(MPI_COMM_WORLD, status);
  std::_Exit(status);
}

FARSIDE_ENTRY(Init, 2, OnProcess, init)
FARSIDE_ENTRY(Init_thread, 4, OnProcess, init_thread)
FARSIDE_ENTRY(Finalize, 0, OnProcess, finalize)
FARSIDE_ENTRY(Initialized, 1, OnProcess, initialized)
FARSIDE_ENTRY(Finalized, 1, OnProcess, finalized)

}  // namespace farside::mpi
