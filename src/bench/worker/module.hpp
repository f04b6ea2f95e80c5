#pragma once

#include <span>

/// Starts the library, runs the parts, and ends the library. OpenSHMEM's global variables must lie in the executable,
/// which therefore lends them.
extern "C" [[gnu::visibility("default")]] void farside_bench_main(std::span<char*> parts, std::span<long> globals);
