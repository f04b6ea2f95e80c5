// OpenSHMEM is a guest of the host MPI. It and the program's own MPI calls may start and end in any order.
// This header needs no <mpi.h>, so the guest is compiled once for all families.
#pragma once

namespace farside::runtime {
class Job;
}

namespace farside::mpi {

struct Admission {
  runtime::Job& job;
  /// From 0, single, to 3, multiple.
  int thread_level;
  /// Every thread but the caller is the host's or Farside's.
  bool only_thread;
};

/// Collective. Starts the host unless it runs already, and keeps it running. Throws an Error if it has ended.
Admission admit_guest(int thread_level);
/// Collective. Ends the host if the program has called MPI_Finalize meanwhile.
void dismiss_guest();
/// As the process exits: ends the host, unless that is the program's to do.
void finish_for_guest();

[[noreturn]] void abort_job(int status);

}  // namespace farside::mpi
