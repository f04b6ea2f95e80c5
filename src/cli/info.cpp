#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <set>

#include "base/error.hpp"
#include "base/join.hpp"
#include "cli/commands.hpp"
#include "cli/installation.hpp"
#include "layout/simd.hpp"

namespace farside::cli {
namespace {

void print(const std::string& topic, const std::string& finding) {
  std::printf("%-15s%s\n", topic.c_str(), finding.c_str());
}

/// The first line of a launcher's answer that has a version in it.
std::string version_of(const Path& launcher) {
  for (const std::string& line : split(output_of({launcher, "--version"}), "\n")) {
    if (line.find_first_of("0123456789") != std::string::npos) return join(split(line, " \t"), " ");
  }
  return "unknown version";
}

void print_family(Family family) {
  const Path library = library_path(family);
  print(name_of(family), exists(library) ? library.string() : "not built for this family");
  std::set<Path> seen;
  for (const Path& folder : search_path()) {
    const auto launcher = launcher_in(folder, family);
    if (launcher && seen.insert(canonical(*launcher)).second) {
      print("  launcher", compose("{} ({})", {launcher->string(), version_of(*launcher)}));
    }
  }
  if (seen.empty()) print("  launcher", "none in PATH");
}

std::string simd() {
  const auto targets = layout::simd_targets();
  return compose("{} (this machine can run {})",
                 {layout::simd_target(), join(Words(targets.begin(), targets.end()), ", ")});
}

std::string shared_memory() {
  const int segment = memfd_create("farside-info", MFD_CLOEXEC);
  if (segment < 0) return compose("unavailable (memfd_create: {})", {std::strerror(errno)});
  close(segment);
  return "available";
}

/// A child reads its parent: like one rank reading another, this is what Yama and seccomp filters forbid.
std::string single_copy() {
  const pid_t child = fork();
  if (child < 0) fail_with_errno(Fault::other, "cannot start a process");
  if (child == 0) {
    char byte = 0;
    const iovec place = {&byte, 1};
    _exit(process_vm_readv(getppid(), &place, 1, &place, 1, 0) == 1 ? 0 : errno);
  }
  int status = 0;
  waitpid(child, &status, 0);
  if (status == 0) return "allowed";
  return compose("denied ({}); each rank's agent thread copies instead",
                 {WIFEXITED(status) ? std::strerror(WEXITSTATUS(status)) : strsignal(WTERMSIG(status))});
}

std::string network() {
  void* ucx = dlopen("libucp.so.0", RTLD_LAZY);
  void* version = ucx == nullptr ? nullptr : dlsym(ucx, "ucp_get_version_string");
  if (version == nullptr) return "no UCX found (libucp.so.0)";
  return compose("UCX {}", {reinterpret_cast<const char* (*)()>(version)()});
}

}  // namespace

int info_command(CommandLine& line) {
  line.parse();
  print("version", FARSIDE_VERSION);
  for (const Family family : families) print_family(family);
  print("SIMD target", simd());
  print("shared memory", shared_memory());
  print("single-copy", single_copy());
  print("network", network());
  return 0;
}

}  // namespace farside::cli
