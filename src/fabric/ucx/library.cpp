#include "fabric/ucx/library.hpp"

#include <dlfcn.h>

#include <cstdlib>
#include <vector>

#include "base/error.hpp"

namespace farside::fabric::ucx {
namespace {

void* load() {
  constexpr const char* soname = "libucp.so.0";
  if (void* hosts_copy = dlopen(soname, RTLD_NOW | RTLD_NOLOAD | RTLD_NODELETE)) return hosts_copy;

  // Merely loading UCX rewrites libc's memory calls and takes over signals. Only the environment stops it.
  std::vector<const char*> lent;
  for (const auto& [name, value] :
       {std::pair{"UCX_MEM_EVENTS", "no"}, {"UCX_HANDLE_ERRORS", "none"}, {"UCX_DEBUG_SIGNO", "0"}}) {
    if (std::getenv(name) == nullptr && setenv(name, value, 0) == 0) lent.push_back(name);
  }
  void* library = dlopen(soname, RTLD_NOW | RTLD_NODELETE);
  for (const char* name : lent) unsetenv(name);
  if (library == nullptr) fail(Fault::other, "UCX was not found: {}", dlerror());
  return library;
}

template <class Function>
void find(void* library, const char* name, Function& function) {
  function = reinterpret_cast<Function>(dlsym(library, name));
  if (function == nullptr) fail(Fault::other, "this UCX is too old: it lacks {}", name);
}

}  // namespace

Library::Library() {
  static void* const library = load();
#define FARSIDE_UCX_FIND(name) find(library, #name, name);
  FARSIDE_UCX_FUNCTIONS(FARSIDE_UCX_FIND)
#undef FARSIDE_UCX_FIND
  unsigned major = 0;
  unsigned release = 0;
  ucp_get_version(&major, &minor_version, &release);
  if (major != 1 || minor_version < oldest_minor_version) {
    fail(Fault::other, "UCX is version {}.{}, and 1.{} or a later 1.x is needed", major, minor_version,
         oldest_minor_version);
  }
}

void Library::require(ucs_status_t status, std::string_view what) const {
  if (status != UCS_OK) fail(Fault::other, "UCX cannot {}: {}", what, ucs_status_string(status));
}

}  // namespace farside::fabric::ucx
