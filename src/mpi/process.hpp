// Whether Farside is at work in this process.
#pragma once

#include <functional>

#include "mpi/entry.hpp"

namespace farside::runtime {
class Job;
}

namespace farside::mpi {

struct Process {
  runtime::Job* job = nullptr;
  const char* why_forwarding = "MPI_Init is not in force";
  bool threaded = false;
  bool threaded_anywhere = false;  ///< on any rank
};

/// Written only during start-up and shutdown.
inline constinit Process process;

/// Null while every MPI call goes to the host: outside MPI_Init and MPI_Finalize, and in a job that may use GPU
/// buffers.
inline runtime::Job* job() noexcept { return process.job; }
/// What an entry point returns when job() is null.
inline Outcome forward_without_job() noexcept { return forward(process.why_forwarding); }

/// Starts the host through `start_host`, which returns an MPI error code, and then Farside, unless that runs already.
int start_with(const std::function<int()>& start_host);
/// Whether the program had no second thread before the start, and has none now.
bool program_has_one_thread();
/// Whether MPI_Comm_spawn made this job. Ask during start-up: the program may disconnect from its parent later.
bool was_spawned();

/// The job, for OpenSHMEM, which never steps aside. Collective over MPI_COMM_WORLD, after MPI_Init.
runtime::Job& require_job();

}  // namespace farside::mpi
