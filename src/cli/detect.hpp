#pragma once

#include <optional>

#include "cli/family.hpp"

namespace farside::cli {

// Both take PROGRAM and its arguments, and the user's --mpi. They look through scripts and through wrappers such as
// env and valgrind, and ask Python which library mpi4py loads. They throw if the program is missing, static, no MPI
// program, or of another family than the chosen one.

/// The very MPI that the command will load. It may start other processes to find out.
Host detect_host(const Words& command, std::optional<Family> chosen);

/// The family alone. For a program that links MPI itself, or under an mpiexec, this starts no process.
Family detect_family(const Words& command, std::optional<Family> chosen);

/// The only family that was built. Of two, the one behind the mpiexec in PATH, or else the first with a launcher there.
Family default_family();

}  // namespace farside::cli
