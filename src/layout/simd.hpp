// Which instruction set the kernels use. Every target gives the same results.
#pragma once

#include <string_view>
#include <vector>

namespace farside::layout {

/// The targets that this machine can run, best first, out of AVX3_DL (AVX-512 with VBMI2), AVX3, AVX2, NEON, scalar.
std::vector<std::string_view> simd_targets();

/// The one in use: the best, unless FARSIDE_SIMD names another of them or one was chosen.
std::string_view simd_target();

/// Changes nothing, and returns false, for a name that is not among simd_targets().
bool choose_simd_target(std::string_view name);

}  // namespace farside::layout
