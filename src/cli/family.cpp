#include "cli/family.hpp"

#include <fnmatch.h>

#include <span>
#include <utility>

#include "base/error.hpp"

namespace farside::cli {
namespace {

using Pattern = std::pair<const char*, Family>;

constexpr Pattern libraries[] = {
    {"libmpi.so.40*", Family::openmpi},      {"libmpi_mpifh*", Family::openmpi},
    {"libmpi_usempi*", Family::openmpi},     {"libfarside-openmpi.so*", Family::openmpi},
    {"libmpich*.so*", Family::mpich},        {"libmpifort*.so*", Family::mpich},
    {"libmpi.so.12*", Family::mpich},        {"libmpi_*.so.12*", Family::mpich},  // Cray's, named after the compiler.
    {"libmpi.so.0*", Family::mpich},                                              // MVAPICH 4.
    {"libfarside-mpich.so*", Family::mpich},
};

constexpr Pattern launchers[] = {
    {"mpiexec.hydra", Family::mpich}, {"mpiexec.gforker", Family::mpich}, {"orterun", Family::openmpi},
    {"mpirun", Family::openmpi},      {"prte*", Family::openmpi},
};

std::optional<Family> match(std::span<const Pattern> patterns, const std::string& name) {
  for (const auto& [pattern, family] : patterns) {
    if (fnmatch(pattern, name.c_str(), 0) == 0) return family;
  }
  return std::nullopt;
}

/// The bin folders that may belong with a library: beside lib/, lib/release/ or lib/TRIPLET/openmpi/lib/.
std::vector<Path> folders_beside(const Path& library) {
  constexpr int deepest = 4;
  std::vector<Path> folders;
  Path folder = weakly_canonical(library).parent_path();
  for (int depth = 0; depth < deepest && folder.has_relative_path(); ++depth) {
    folder = folder.parent_path();
    folders.push_back(folder / "bin");
  }
  return folders;
}

}  // namespace

std::string name_of(Family family) { return family == Family::mpich ? "mpich" : "openmpi"; }

std::optional<Family> family_named(std::string_view name) {
  for (const Family family : families) {
    if (name == name_of(family)) return family;
  }
  return std::nullopt;
}

std::optional<Family> family_of_library(const std::string& file_name) { return match(libraries, file_name); }

std::optional<Family> family_of_launcher(const Path& launcher) {
  return match(launchers, weakly_canonical(launcher).filename());
}

std::optional<Family> family_of_parent_launcher() {
  // PMI_RANK and PMIX_RANK would not tell: srun sets them for either family.
  const bool openmpi = !environment("OMPI_COMM_WORLD_SIZE").empty();
  const bool hydra = !environment("MPI_LOCALNRANKS").empty();
  if (openmpi == hydra) return std::nullopt;
  return openmpi ? Family::openmpi : Family::mpich;
}

std::optional<Path> launcher_in(const Path& folder, Family family) {
  for (const std::string& name : Words{"mpiexec." + name_of(family), "mpiexec", "mpiexec.hydra"}) {
    if (is_executable(folder / name) && family_of_launcher(folder / name) == family) return folder / name;
  }
  return std::nullopt;
}

Path launcher_of(const Host& host) {
  std::vector<Path> folders = host.library.is_absolute() ? folders_beside(host.library) : std::vector<Path>{};
  for (const Path& folder : search_path()) folders.push_back(folder);
  for (const Path& folder : folders) {
    if (const auto launcher = launcher_in(folder, host.family)) return *launcher;
  }
  fail(Fault::other, "found no mpiexec of the {} family; add it to PATH, or use `farside exec` under your launcher",
       name_of(host.family));
}

}  // namespace farside::cli
