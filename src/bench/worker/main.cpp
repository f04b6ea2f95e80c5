// bench-worker LIBRARY MODULE PART...
//
// One rank of `farside bench`. It starts again with LIBRARY preloaded, so that the MPI is loaded just as if it were
// linked, and behind Farside if that is there.
#include <dlfcn.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <string>

#include "bench/worker/module.hpp"

namespace {

constexpr std::size_t global_words = (std::size_t{1} << 19) + 4096;
long globals[global_words];

int refuse(const char* reason) {
  std::fprintf(stderr, "bench-worker: %s\n", reason);
  return 2;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 4) return refuse("this program is started by `farside bench`");
  if (const std::string library = argv[1]; !library.empty()) {
    const char* preloaded = std::getenv("LD_PRELOAD");
    setenv("LD_PRELOAD", (preloaded == nullptr ? library : preloaded + (':' + library)).c_str(), 1);
    *argv[1] = '\0';
    execv(argv[0], argv);
    return refuse("cannot start again with the MPI library");
  }
  void* module = dlopen(argv[2], RTLD_NOW);
  void* entry = module == nullptr ? nullptr : dlsym(module, "farside_bench_main");
  if (entry == nullptr) return refuse(dlerror());
  reinterpret_cast<decltype(&farside_bench_main)>(entry)({argv + 3, argv + argc}, std::span<long>(globals));
}
