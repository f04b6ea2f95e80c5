// From a farside::Error to the standard's error class, the user's error handler and MPI_Error_string.
#pragma once

#include <exception>

#include "base/error.hpp"
#include "mpi/host.hpp"

namespace farside::mpi {

/// Throws unless every one of these pointers, through which a call answers, is set.
void require_results(const auto*... results) {
  if (((results == nullptr) || ...)) fail(Fault::argument, "the place for a result is null");
}

/// Keeps the error's message for this thread, and returns the class, which also serves as the error code.
int note_failure(const char* function, const std::exception& error) noexcept;
int note_failure(const char* function, int error_class, const char* message) noexcept;
/// Of this thread's last failure: the call, a colon and the cause.
const char* last_failure_message() noexcept;

/// Call the object's handler for the failure just noted, and return `code`. The message is printed if the handler is
/// fatal. A handler may jump or throw, so call these with no lock held and nothing left to clean up.
int raise_on_window(MPI_Win window, int code);
int raise_on_comm(MPI_Comm comm, int code);
/// For a call that has no window or communicator.
int raise_on_process(int code);

}  // namespace farside::mpi
