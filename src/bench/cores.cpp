#include "bench/cores.hpp"

#include <sched.h>

#include <fstream>
#include <set>

#include "base/error.hpp"

namespace farside::bench {

std::vector<int> allowed_cpus() {
  cpu_set_t allowed{};
  sched_getaffinity(0, sizeof allowed, &allowed);
  std::vector<int> cpus;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &allowed)) cpus.push_back(cpu);
  }
  return cpus;
}

int count_cores(const std::vector<int>& cpus, const std::string& folder) {
  std::set<std::string> cores;
  for (const int cpu : cpus) {
    std::string siblings = std::to_string(cpu);
    std::ifstream(compose("{}/cpu{}/topology/thread_siblings_list", {folder, cpu})) >> siblings;
    cores.insert(siblings);
  }
  return static_cast<int>(cores.size());
}

}  // namespace farside::bench
