// What an instrumented program shares with the recorder. Most loads and stores continue a run that the same
// instruction began, a fixed stride further on. Those only advance that instruction's cursor.
#pragma once

#include <cstddef>
#include <cstdint>

namespace farside::check {

enum class Touch : std::uint8_t { load, store, volatile_load };

struct alignas(32) Cursor {
  std::uintptr_t next;
  std::uintptr_t stride;
  std::uintptr_t site;
  std::uintptr_t first;
};

inline constexpr std::size_t cursor_count = 1024;

/// Two calls lie at least four bytes apart, so none in the same 4 KiB of code share a cursor.
constexpr std::size_t cursor_index(std::uintptr_t site) { return site / 4 % cursor_count; }

/// The recorder's side. A program may be run under a later Farside than it was built with, so a change to anything
/// in this file needs a new name for the symbol.
struct Instruments {
  /// For an access that does not continue its cursor's run. Returns this thread's cursors, or null.
  Cursor* (*begin_run)(std::uintptr_t address, std::size_t size, Touch touch, std::uintptr_t site);
  void (*touch_range)(std::uintptr_t address, std::size_t size, Touch touch, std::uintptr_t site);
  /// For the language's atomics.
  void (*release)(const volatile void* object);
  void (*acquire)(const volatile void* object);
};
inline constexpr const char* instruments_symbol = "farside_check_instruments_1";

}  // namespace farside::check
