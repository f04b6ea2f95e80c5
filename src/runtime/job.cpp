#include "runtime/job.hpp"

namespace farside::runtime {

Job::Job(Host& host) : fabric_(host, Options::from_environment()), windows_(fabric_) {}

void Job::finish() { fabric_.finish(); }

}  // namespace farside::runtime
