#include "bench/catalogue.hpp"

#include <fnmatch.h>

#include <algorithm>

#include "base/error.hpp"

namespace farside::bench {

std::vector<Group> catalogue() {
  using enum Interface;
  using enum Scope;
  const std::vector<std::string> windows{"allocate", "create", "dynamic"};
  const std::vector<std::string> also_threaded{"allocate", "create", "threaded", "dynamic"};
  const std::vector<std::string> symmetric{"heap", "global"};
  constexpr auto bandwidth = report::Unit::gigabytes_per_second;
  constexpr auto rate = report::Unit::millions_per_second;
  constexpr auto time = report::Unit::nanoseconds;
  return {
      {{"latency", "One operation and a flush"}, mpi, pair, also_threaded},
      {{"bandwidth", "Up to 64 operations and a flush, in one direction and in both", bandwidth}, mpi, pair, windows},
      {{"rate", "64 operations of 8 bytes and a flush", rate}, mpi, pair, windows},
      {{"atomics", "One atomic operation and a flush"}, mpi, pair, windows},
      {{"sync", "One operation of 8 bytes with each kind of synchronisation"}, mpi, pair, also_threaded},
      {{"setup", "Making and freeing a window of 1 MiB"}, mpi, all},
      {{"pack", "MPI_Pack and MPI_Unpack of application-shaped datatypes"}, mpi, alone},
      {{"typed-put", "A put and a flush, with the datatype on both sides"}, mpi, pair, {"allocate", "create"}},
      {{"typed-send", "Two ranks exchange one message of the datatype"}, mpi, pair},
      {{"collective", "Writing the input, then starting and waiting for a nonblocking collective"}, mpi, all},
      {{"blocking", "Writing the input, then a blocking collective"}, mpi, all},
      {{"overlap", "Time in the start and the wait of a collective, with 4 ms away in between"}, mpi, all},
      {{"busy-target", "Lock, accumulate and unlock, while the target computes for 2 ms"}, mpi, pair, windows},
      {{"mixed-epoch", "One epoch with a put of 48 MiB inside the host and a put to another", time, true,
        "size of the far put"},
       mpi,
       trio},
      {{"shmem-latency", "One OpenSHMEM put and a quiet, or one get"}, shmem, pair, symmetric},
      {{"shmem-bandwidth", "Up to 64 nonblocking operations and a quiet, in one direction and in both", bandwidth},
       shmem,
       pair,
       symmetric},
      {{"shmem-rate", "Puts of single elements, and a quiet", rate}, shmem, pair, symmetric},
      {{"shmem-atomics", "Atomics, a lock, and a put that is answered by a put"}, shmem, pair, symmetric},
      {{"shmem-collective", "A collective and a barrier"}, shmem, all},
  };
}

std::vector<Group> select_groups(const std::vector<std::string>& patterns, const std::vector<std::string>& memories) {
  std::vector<Group> all = catalogue();
  const auto matches = [](const std::string& pattern, const Group& group) {
    return fnmatch(pattern.c_str(), group.shown.name.c_str(), 0) == 0;
  };
  for (const std::string& pattern : patterns) {
    if (std::ranges::none_of(all, [&](const Group& group) { return matches(pattern, group); })) {
      fail(Fault::argument, "no group of cases matches '{}'; `farside bench --help` lists them", pattern);
    }
  }
  std::vector<Group> chosen;
  for (Group& group : all) {
    const auto unwanted = [&](const std::string& memory) {
      return !memories.empty() && std::ranges::count(memories, memory) == 0;
    };
    if (std::erase_if(group.memories, unwanted) > 0 && group.memories.empty()) continue;
    if (patterns.empty() ||
        std::ranges::any_of(patterns, [&](const std::string& pattern) { return matches(pattern, group); })) {
      chosen.push_back(std::move(group));
    }
  }
  if (chosen.empty()) fail(Fault::argument, "none of those groups runs on that --memory");
  return chosen;
}

}  // namespace farside::bench
