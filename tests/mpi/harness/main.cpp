#include <dlfcn.h>
#include <fnmatch.h>

#include <cstdio>
#include <cstring>
#include <string>
#include <vector>

#include "harness/check.hpp"

namespace {

struct Arguments {
  bool threads = false;
  bool bare = false;
  std::vector<std::string> included;
  std::vector<std::string> excluded;
};

Arguments parse(const std::vector<std::string>& words) {
  Arguments arguments;
  for (const std::string& word : words) {
    if (word == "--threads") {
      arguments.threads = true;
    } else if (word == "--bare") {
      arguments.bare = true;
    } else if (word.starts_with('-')) {
      arguments.excluded.push_back(word.substr(1));
    } else {
      arguments.included.push_back(word);
    }
  }
  if (arguments.included.empty()) arguments.included = {"*"};
  return arguments;
}

bool matches(const std::vector<std::string>& patterns, const char* name) {
  for (const std::string& pattern : patterns) {
    if (fnmatch(pattern.c_str(), name, 0) == 0) return true;
  }
  return false;
}

bool farside_is_loaded() {
  Dl_info found;
  return dladdr(dlsym(RTLD_DEFAULT, "PMPI_Init"), &found) != 0 && std::strstr(found.dli_fname, "libfarside") != nullptr;
}

void run(const test::Case& one) {
  const test::Context context(std::string("case ") + one.name);
  const double start = MPI_Wtime();
  one.body();
  MPI_Barrier(MPI_COMM_WORLD);
  if (test::rank() == 0) std::printf("ok %s (%.0f ms)\n", one.name, 1e3 * (MPI_Wtime() - start));
  std::fflush(stdout);
}

}  // namespace

int main(int argc, char** argv) {
  const Arguments arguments = parse({argv + 1, argv + argc});
  if (arguments.threads) {
    int provided = MPI_THREAD_SINGLE;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    CHECK(provided == MPI_THREAD_MULTIPLE);
  } else {
    MPI_Init(&argc, &argv);
  }
  CHECK(test::rank() < test::ranks());  // Asks the host now, so that a failure needs no MPI call.
  CHECK(arguments.bare || farside_is_loaded());

  int cases_run = 0;
  for (const test::Case* one = test::Case::first; one != nullptr; one = one->following) {
    if (!matches(arguments.included, one->name) || matches(arguments.excluded, one->name)) continue;
    run(*one);
    ++cases_run;
  }
  CHECK(cases_run > 0);
  return MPI_Finalize();
}
