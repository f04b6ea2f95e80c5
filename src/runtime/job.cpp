#include "runtime/job.hpp"

#include "collective/engine.hpp"

namespace farside::runtime {

Job::Job(Host& host)
    : fabric_(host, Options::from_environment()),
      collectives_(std::make_unique<collective::Engine>(fabric_)),
      windows_(fabric_) {
  host.gather_from(host.size(), std::byte{});  // nobody sends before everybody has its receivers
}

Job::~Job() = default;

void Job::finish() { fabric_.finish(); }

}  // namespace farside::runtime
