#include "check/analyse/symbols.hpp"

#include <cxxabi.h>
#include <elfutils/libdwfl.h>

#include <cstdlib>

#include "base/error.hpp"

namespace farside::check {
namespace {

// Separate debugging files are looked for by build ID on this machine only, never asked of a server.
constexpr Dwfl_Callbacks callbacks{dwfl_build_id_find_elf, dwfl_build_id_find_debuginfo, dwfl_offline_section_address,
                                   nullptr};

std::string demangled(const char* symbol) {
  const bool mangled = std::string_view(symbol).starts_with("_Z");
  const std::unique_ptr<char, void (*)(void*)> name(
      mangled ? abi::__cxa_demangle(symbol, nullptr, nullptr, nullptr) : nullptr, std::free);
  return name ? name.get() : symbol;
}

/// Clang writes no table of address ranges, without which libdw finds no unit, so each unit is asked in turn.
Dwarf_Line* find_line(Dwfl_Module* module, Dwarf_Addr address) {
  Dwarf_Addr bias = 0;
  for (Dwarf_Die* unit = nullptr; (unit = dwfl_module_nextcu(module, unit, &bias)) != nullptr;) {
    if (dwarf_haspc(unit, address - bias) > 0) return dwarf_getsrc_die(unit, address - bias);
  }
  return nullptr;
}

}  // namespace

std::string SourceLine::text() const {
  const std::string place = line > 0 ? compose("{}:{}", {file, line}) : compose("{}+{:#x}", {file, address});
  return function.empty() ? place : place + " in " + function;
}

SourceLine Symbols::locate(const Site& site) {
  SourceLine result{.file = site.module, .function = {}, .address = site.address};
  auto& session = modules_[site.module];
  if (!session) {
    session = {dwfl_begin(&callbacks), dwfl_end};
    dwfl_report_elf(session.get(), "", site.module.c_str(), -1, 0, true);
    dwfl_report_end(session.get(), nullptr, nullptr);
  }
  // The address is where the call returns to, which may be on the next line.
  const Dwarf_Addr address = site.address - 1;
  Dwfl_Module* module = dwfl_addrmodule(session.get(), address);
  if (module == nullptr) return result;
  if (const char* symbol = dwfl_module_addrname(module, address)) result.function = demangled(symbol);
  Dwarf_Line* line = find_line(module, address);
  if (const char* file = dwarf_linesrc(line, nullptr, nullptr);
      file != nullptr && dwarf_lineno(line, &result.line) == 0 && result.line > 0) {
    result.file = file;
  }
  return result;
}

}  // namespace farside::check
