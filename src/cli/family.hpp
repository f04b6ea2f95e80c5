#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "cli/process.hpp"

namespace farside::cli {

/// The MPIs of one family share an ABI, and so one build of Farside's library.
enum class Family { mpich, openmpi };
inline constexpr std::array families = {Family::mpich, Family::openmpi};

/// "mpich" or "openmpi".
std::string name_of(Family family);
std::optional<Family> family_named(std::string_view name);

/// The family that a shared library belongs to, by its file name: libmpi.so.40, libmpichfort.so.12.
std::optional<Family> family_of_library(const std::string& file_name);

/// The family of an mpiexec, by the file that it links to.
std::optional<Family> family_of_launcher(const Path& launcher);

/// The family of the mpiexec that started this process, if one did.
std::optional<Family> family_of_parent_launcher();

/// The family's mpiexec in one folder.
std::optional<Path> launcher_in(const Path& folder, Family family);

/// An installed MPI.
struct Host {
  Family family;
  /// One of its libraries, where known.
  Path library = {};
};

/// The mpiexec that was installed with the host's library; failing that, the first of its family in PATH.
Path launcher_of(const Host& host);

}  // namespace farside::cli
