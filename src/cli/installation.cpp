#include "cli/installation.hpp"

#include "base/error.hpp"

namespace farside::cli {

Path own_program() { return std::filesystem::read_symlink("/proc/self/exe"); }

Path own_prefix() { return own_program().parent_path().parent_path(); }

Path require_part(const Path& part) {
  Path file = own_prefix() / part;
  if (!exists(file)) fail(Fault::other, "this installation of Farside lacks {}", file.string());
  return file;
}

std::string library_name(Family family) { return "libfarside-" + name_of(family) + ".so"; }

Path library_path(Family family) { return own_prefix() / "lib/farside" / library_name(family); }

Path require_library(Family family) {
  Path library = library_path(family);
  if (!exists(library)) {
    fail(Fault::other, "this Farside was built without the {} family: there is no {}", name_of(family),
         library.string());
  }
  return library;
}

}  // namespace farside::cli
