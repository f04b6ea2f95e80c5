#pragma once

#include "cli/family.hpp"

namespace farside::cli {

// Everything is found relative to the running program, so that a build tree or an installation can be moved.

/// This program: PREFIX/bin/farside.
Path own_program();
Path own_prefix();

/// A file of the installation, by its path from the prefix. Throws if it is missing.
Path require_part(const Path& part);
inline constexpr const char* recorder_library = "lib/farside/libfarside-recorder.so";

/// The file name of the library for a family.
std::string library_name(Family family);
/// Where the library for a family is, if it was built.
Path library_path(Family family);
/// The same, but throws if it was not.
Path require_library(Family family);

}  // namespace farside::cli
