#include "check/record/code.hpp"

#include <link.h>
#include <unwind.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdlib>
#include <string_view>

namespace farside::check {
namespace {

constexpr auto runtime_prefixes = std::to_array<std::string_view>(
    {"libfarside", "libmpi", "libfmpich", "libopen-", "libpmi", "mca_", "libucp", "libucs", "libuct", "libucm",
     "libfabric", "libevent", "libhwloc", "libjemalloc", "libtcmalloc", "libmimalloc", "libtbbmalloc"});
constexpr auto openmp_prefixes = std::to_array<std::string_view>({"libgomp", "libomp", "libiomp"});

struct Module {
  std::uintptr_t address;
  const char* path = "";
};

Module find_module(std::uintptr_t address) {
  Module module{address};
  dl_iterate_phdr(
      [](dl_phdr_info* loaded, std::size_t /*size*/, void* result) {
        auto& found = *static_cast<Module*>(result);
        const std::uintptr_t inside = found.address - loaded->dlpi_addr;
        const auto holds = [&](const auto& part) {
          return part.p_type == PT_LOAD && inside - part.p_vaddr < part.p_memsz;
        };
        if (std::none_of(loaded->dlpi_phdr, loaded->dlpi_phdr + loaded->dlpi_phnum, holds)) return 0;
        found = {inside, *loaded->dlpi_name != '\0' ? loaded->dlpi_name : "/proc/self/exe"};
        return 1;
      },
      &module);
  return module;
}

}  // namespace

Author author_of(std::uintptr_t address) {
  static constinit thread_local std::array<std::pair<std::uintptr_t, Author>, 251> known{};
  auto& [place, author] = known[address % known.size()];
  if (place == address) return author;
  std::string_view name = find_module(address).path;
  name.remove_prefix(name.rfind('/') + 1);
  const auto fits = [&](std::string_view prefix) { return name.starts_with(prefix); };
  place = address;
  if (std::any_of(openmp_prefixes.begin(), openmp_prefixes.end(), fits)) return author = Author::openmp;
  return author = std::any_of(runtime_prefixes.begin(), runtime_prefixes.end(), fits) ? Author::runtime : Author::user;
}

Code find_code(std::uintptr_t address) {
  const Module module = find_module(address);
  std::array<char, PATH_MAX> path{};
  return {realpath(module.path, path.data()) != nullptr ? path.data() : module.path, module.address};
}

std::uintptr_t find_users_frame() {
  std::uintptr_t found = 0;
  _Unwind_Backtrace(
      [](_Unwind_Context* frame, void* result) {
        if (author_of(_Unwind_GetIP(frame)) != Author::user) return _URC_NO_REASON;
        *static_cast<std::uintptr_t*>(result) = _Unwind_GetIP(frame);
        return _URC_END_OF_STACK;
      },
      &found);
  return found;
}

}  // namespace farside::check
