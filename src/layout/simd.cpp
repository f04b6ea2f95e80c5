#include "layout/simd.hpp"

#include <cstdlib>

#include "base/error.hpp"
#include "layout/kernels.hpp"

namespace farside::layout {
namespace {

/// In the order of PerTarget.
constexpr std::array<std::string_view, 5> names{"AVX3_DL", "AVX3", "AVX2", "NEON", "scalar"};
constexpr int target_count = names.size();

bool runs_here(int target) {
  if (all_movers[target] == nullptr) return false;
#ifdef __x86_64__
  // Highway's targets also allow AES and VNNI, which no kernel has a use for.
  __builtin_cpu_init();
  const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("fma");
  const bool avx3 = avx2 && __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
                    __builtin_cpu_supports("avx512vl");
  const bool avx3_dl = avx3 && __builtin_cpu_supports("avx512vbmi") && __builtin_cpu_supports("avx512vbmi2");
  return std::array{avx3_dl, avx3, avx2, false, true}[target];
#else
  return true;
#endif
}

}  // namespace

int choose_default_target() noexcept {
  const char* wish = std::getenv("FARSIDE_SIMD");
  const bool wished = wish != nullptr && *wish != '\0';
  if (wished && choose_simd_target(wish)) return chosen_target;
  int best = 0;
  while (!runs_here(best)) ++best;
  if (chosen_target.exchange(best) < 0 && wished) {
    tell_user(compose("FARSIDE_SIMD={} is no SIMD target of this machine; using {}", {wish, names[best]}));
  }
  return best;
}

std::vector<std::string_view> simd_targets() {
  std::vector<std::string_view> found;
  for (int target = 0; target < target_count; ++target) {
    if (runs_here(target)) found.push_back(names[target]);
  }
  return found;
}

std::string_view simd_target() { return names[target_index()]; }

bool choose_simd_target(std::string_view name) {
  const auto target = static_cast<int>(std::find(names.begin(), names.end(), name) - names.begin());
  if (target == target_count || !runs_here(target)) return false;
  chosen_target = target;
  return true;
}

}  // namespace farside::layout
