#include "runtime/job.hpp"

namespace farside::runtime {

Job::Job(Host& host) : host_(host), fabric_(host, Options::from_environment()), windows_(fabric_) {}

void Job::finish() {
  host_.gather_from(host_.size(), std::byte{});
  fabric_.stop();
}

}  // namespace farside::runtime
