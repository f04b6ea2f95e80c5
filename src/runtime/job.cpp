#include "runtime/job.hpp"

namespace farside::runtime {

Job::Job(Host& host) : fabric_(host, Options::from_environment()), collectives_(fabric_), windows_(fabric_) {
  host.gather_from(host.size(), std::byte{});  // nobody sends before everybody has its receivers
}

void Job::finish() { fabric_.finish(); }

}  // namespace farside::runtime
