#include "mpi/host.hpp"

#include <dlfcn.h>
#include <link.h>

#include <string>
#include <vector>

#include "base/error.hpp"

namespace farside::mpi {
namespace {

/// Every MPI defines this function, and neither Farside nor a profiler does.
constexpr const char* landmark = "PMPI_Get_library_version";

std::vector<std::string> loaded_libraries() {
  std::vector<std::string> paths;
  const auto note = [](dl_phdr_info* library, std::size_t, void* list) {
    if (*library->dlpi_name != '\0') static_cast<std::vector<std::string>*>(list)->emplace_back(library->dlpi_name);
    return 0;
  };
  dl_iterate_phdr(note, &paths);
  return paths;
}

bool is_own(const void* address) {
  Dl_info there{};
  Dl_info here{};
  return dladdr(address, &there) != 0 && dladdr(landmark, &here) != 0 && there.dli_fbase == here.dli_fbase;
}

/// Each family's <mpi.h> refers to a symbol that no other MPI has.
void check_family(void* library, const char* path) {
  const bool is_open_mpi = dlsym(library, "ompi_mpi_comm_world") != nullptr;
  const bool is_mpich = !is_open_mpi && dlsym(library, "MPIR_Dup_fn") != nullptr;
  if (!is_open_mpi && !is_mpich) die(compose("{} is neither of Open MPI's nor of MPICH's ABI family", {path}));
  if (is_open_mpi == open_mpi_family) return;
  const char* needed = is_open_mpi ? "openmpi" : "mpich";
  die(compose("this program uses {}, but Farside's library for {} was loaded: run it with --mpi {}",
              {path, open_mpi_family ? "Open MPI" : "MPICH", needed}));
}

void* open_host() {
  void* address = find_loaded_symbol(landmark);
  Dl_info found{};
  void* library = nullptr;
  if (address != nullptr && dladdr(address, &found) != 0) library = dlopen(found.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  if (library == nullptr) die("an MPI function was called, but no MPI library is loaded");
  check_family(library, found.dli_fname);
  return library;
}

}  // namespace

void* find_loaded_symbol(const char* name) noexcept {
  if (void* address = dlsym(RTLD_NEXT, name)) return address;
  // An interpreter such as Python loads MPI late and privately, where the usual search does not reach.
  for (const std::string& path : loaded_libraries()) {
    void* library = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    if (library == nullptr) continue;
    void* address = dlsym(library, name);
    dlclose(library);
    if (address != nullptr && !is_own(address)) return address;
  }
  return nullptr;
}

void* find_host_function(const char* name) noexcept {
  static void* const library = open_host();
  return dlsym(library, name);
}

void* require_host_function(const char* name) noexcept {
  void* address = find_host_function(name);
  if (address == nullptr) die(compose("the host MPI has no {}", {name}));
  return address;
}

void* require_host_variable(const char* name) noexcept {
  void* original = require_host_function(name);
  void* visible = dlsym(RTLD_DEFAULT, name);
  return visible != nullptr ? visible : original;
}

void expect_success(int code, const char* purpose) {
  if (code == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  HOST(Error_string)(code, text.data(), &length);
  fail(Fault::other, "the host MPI could not {}: {}", purpose, text.data());
}

}  // namespace farside::mpi
