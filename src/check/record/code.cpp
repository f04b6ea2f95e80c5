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

constexpr auto runtime_prefixes =
    std::to_array<std::string_view>({"libfarside", "libmpi", "libfmpich", "libopen-", "libpmi", "mca_", "libucp",
                                     "libucs", "libuct", "libucm", "libfabric", "libevent", "libhwloc"});
constexpr auto openmp_prefixes = std::to_array<std::string_view>({"libgomp", "libomp", "libiomp"});

}  // namespace

Code find_code(std::uintptr_t address) {
  Code code{{}, address};
  dl_iterate_phdr(
      [](dl_phdr_info* module, std::size_t /*size*/, void* result) {
        auto& found = *static_cast<Code*>(result);
        const std::uint64_t inside = found.address - module->dlpi_addr;
        const auto holds = [&](const auto& part) {
          return part.p_type == PT_LOAD && inside - part.p_vaddr < part.p_memsz;
        };
        if (std::none_of(module->dlpi_phdr, module->dlpi_phdr + module->dlpi_phnum, holds)) return 0;
        found = {*module->dlpi_name != '\0' ? module->dlpi_name : "/proc/self/exe", inside};
        return 1;
      },
      &code);
  const std::string_view name = std::string_view(code.module).substr(code.module.rfind('/') + 1);
  const auto fits = [&](std::string_view prefix) { return name.starts_with(prefix); };
  code.openmp = std::any_of(openmp_prefixes.begin(), openmp_prefixes.end(), fits);
  code.runtime = code.openmp || std::any_of(runtime_prefixes.begin(), runtime_prefixes.end(), fits);
  if (std::array<char, PATH_MAX> path{}; realpath(code.module.c_str(), path.data()) != nullptr)
    code.module = path.data();
  return code;
}

std::uintptr_t find_users_frame(bool (*is_users)(std::uintptr_t)) {
  struct Search {
    bool (*is_users)(std::uintptr_t);
    std::uintptr_t found = 0;
  } search{is_users};
  _Unwind_Backtrace(
      [](_Unwind_Context* frame, void* argument) {
        auto& state = *static_cast<Search*>(argument);
        if (!state.is_users(_Unwind_GetIP(frame))) return _URC_NO_REASON;
        state.found = _Unwind_GetIP(frame);
        return _URC_END_OF_STACK;
      },
      &search);
  return search.found;
}

}  // namespace farside::check
