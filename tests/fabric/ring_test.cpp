#include <gtest/gtest.h>

#include <random>

#include "support/thread_job.hpp"

namespace farside::fabric {
namespace {

/// Both ends draw the same messages from the same seed.
class Script {
 public:
  std::vector<std::byte> next(std::size_t largest) {
    std::vector<std::byte> message(random_() % 4 == 0 ? random_() % (largest + 1) : random_() % 100);
    // Small odd words are what a ring's stamps look like.
    for (std::size_t at = 0; at < message.size(); at += 4) message[at] = static_cast<std::byte>(random_() | 1);
    return message;
  }

 private:
  std::minstd_rand random_{5};
};

struct Checker final : Receiver {
  void receive(int /*from*/, std::span<const std::byte> message) noexcept override {
    const std::vector<std::byte> expected = script.next(largest);
    wrong += std::equal(message.begin(), message.end(), expected.begin(), expected.end()) ? 0 : 1;
    ++received;
  }

  Script script;
  std::size_t largest = 4096;
  std::atomic<int> wrong{0};
  std::atomic<int> received{0};
};

/// Rank 0 sends far more than a ring holds, so that most goes through the backlog.
void stream(bool receiver_polls) {
  constexpr int messages = 5000;
  Checker checker;
  testing::run_job(2, [&](testing::Rank& rank) {
    Fabric& fabric = rank.job.fabric();
    if (const auto guard = fabric.lock(); rank.host.rank() == 1) fabric.set_receiver(Channel::window, &checker);
    fabric.start_agent();
    rank.host.barrier();
    if (rank.host.rank() == 0) {
      Script script;
      for (int sent = 0; sent < messages; ++sent) {
        const std::vector<std::byte> message = script.next(checker.largest);
        const auto guard = fabric.lock();
        fabric.peer(1).send(Channel::window, message.size(),
                            [&](std::byte* room) { std::copy(message.begin(), message.end(), room); });
        fabric.peer(1).alert();
      }
    }
    if (rank.host.rank() == 0 || receiver_polls) fabric.wait_until([&] { return checker.received >= messages; });
  });
  EXPECT_EQ(checker.received, messages);
  EXPECT_EQ(checker.wrong, 0);
}

TEST(Ring, DeliversInOrderToAThreadThatPolls) { stream(true); }

TEST(Ring, DeliversInOrderToTheAgent) { stream(false); }

TEST(Ring, DropsWhatHasNoReceiver) {
  testing::run_job(2, [](testing::Rank& rank) {
    Fabric& fabric = rank.job.fabric();
    auto guard = fabric.lock();
    Peer& other = fabric.peer(1 - rank.host.rank());
    other.send(Channel::stop, 1, [](std::byte* room) { *room = {}; });
    other.alert();
    guard.unlock();
    fabric.wait_until([&] {
      const auto lock = fabric.lock();
      return other.link().delivered(other.link().sent());
    });
  });
}

}  // namespace
}  // namespace farside::fabric
