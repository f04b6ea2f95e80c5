// Only a program's one thread promotes, since another could write during the copy.
#include <threads.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <thread>

#include "exposure.hpp"
#include "intrusions.hpp"

namespace test {
namespace {

[[gnu::constructor]] void start_thread_before_mpi() {
  if (std::getenv("START_THREAD_BEFORE_MPI") != nullptr) std::thread(pause).detach();
}

/// `start(stop)` starts a thread that waits for the flag, and returns what joins it.
template <class Start>
void expect_thread_to_end_promotion(Start start) {
  Exposure exposure(fresh_memory());
  exposure.expect_promoted();
  std::atomic<bool> stop{false};
  auto join = start(stop);
  exposure.expect_promoted(false);
  stop = true;
  stop.notify_one();
  join();
}

CASE(a_second_thread_ends_promotion_and_prevents_it) {
  expect_thread_to_end_promotion([](std::atomic<bool>& stop) {
    return [thread = std::thread([&stop] { stop.wait(false); })]() mutable { thread.join(); };
  });
}

CASE(a_c11_thread_ends_promotion_and_prevents_it) {
  expect_thread_to_end_promotion([](std::atomic<bool>& stop) {
    const auto body = [](void* flag) {
      static_cast<std::atomic<bool>*>(flag)->wait(false);
      return 0;
    };
    thrd_t thread{};
    CHECK_EQ(thrd_create(&thread, body, &stop), thrd_success);
    return [thread] { thrd_join(thread, nullptr); };
  });
}

CASE(alone_a_thread_from_before_mpi_prevents_promotion) { Exposure(fresh_memory()).expect_promoted(false); }

// As when a host's progress thread runs a callback of the program's.
CASE(alone_a_thread_of_the_hosts_does_not_promote) {
  Exposure exposure(fresh_memory());
  run_on_host_thread([&] { exposure.expect_promoted(false); });
}

}  // namespace
}  // namespace test
