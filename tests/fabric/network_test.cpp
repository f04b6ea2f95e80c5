#include "fabric/net/network.hpp"

#include <gtest/gtest.h>
#include <poll.h>

#include <random>

#include "fabric/net/shuffle.hpp"
#include "support/wire.hpp"

namespace farside::fabric {
namespace {

using Message = std::vector<std::byte>;
using testing::Wire;

/// One of two ranks. It keeps what it receives, and answers each message if asked to.
struct End final : Receiver {
  End(Wire& wire, int rank, std::uint32_t seed)
      : network(seed == 0 ? wire.plug(rank) : shuffled(wire.plug(rank), seed), Wire::directory(rank), receivers),
        link(*network.connection(1 - rank)) {}

  void receive(int /*from*/, ByteSpan message) noexcept override {
    received.emplace_back(message.begin(), message.end());
    if (answers) link.send(Channel::window, message, {});
  }
  void poll() {
    network.take_in();
    network.send_due();
  }

  Receivers receivers{this, this};
  Network network;
  Link& link;
  std::vector<Message> received;
  bool answers = false;
};

struct Pair {
  explicit Pair(std::uint32_t seed = 0) : origin(wire, 0, seed), target(wire, 1, seed) {}
  void poll() {
    target.poll();
    origin.poll();
  }

  Wire wire;
  End origin;
  End target;
};

const Message word(8, std::byte{7});

TEST(Network, ABurstAndItsAnswersTakeOneFrameEachWay) {
  Pair pair;
  pair.target.answers = true;
  for (int i = 0; i < 64; ++i) ASSERT_TRUE(pair.origin.link.send(Channel::window, word, {}));
  EXPECT_EQ(pair.wire.frames_sent, 0);
  pair.origin.link.confirm();
  EXPECT_FALSE(pair.origin.link.delivered(pair.origin.link.sent()));
  pair.poll();
  pair.poll();
  EXPECT_TRUE(pair.origin.link.delivered(pair.origin.link.sent()));
  EXPECT_EQ(pair.origin.received.size(), 64U);
  EXPECT_EQ(pair.wire.frames_sent, 2);
}

TEST(Network, AnOpenFrameRingsTheAlarm) {
  Pair pair;
  pair.origin.link.send(Channel::window, word, {});
  pollfd alarm{pair.origin.network.watch().descriptor(), POLLIN, 0};
  ASSERT_EQ(::poll(&alarm, 1, 10'000), 1);
  pair.origin.poll();
  pair.target.poll();
  EXPECT_EQ(pair.target.received, std::vector<Message>{word});
}

TEST(Network, ASenderStopsAtItsCreditAndGoesOnWithoutAsking) {
  Pair pair;
  Link& link = pair.origin.link;
  while (link.send(Channel::window, word, {})) ASSERT_LE(link.sent(), link.capacity());
  EXPECT_GT(link.sent(), link.capacity() / 2);
  pair.poll();
  EXPECT_TRUE(link.send(Channel::window, word, {}));
}

TEST(Network, MessagesKeepTheirOrderWhenFramesDoNot) {
  for (std::uint32_t seed = 1; seed <= 8; ++seed) {
    SCOPED_TRACE(seed);
    Pair pair(seed);
    Link& link = pair.origin.link;
    std::mt19937 dice(seed);
    std::vector<Message> sent;
    for (int i = 0; i < 600; ++i) {
      const std::size_t size = std::min<std::size_t>(dice() % (1U << dice() % 19), link.largest_message());
      const ByteSpan message = sent.emplace_back(size, static_cast<std::byte>(i));
      const std::size_t head = std::min<std::size_t>(size, dice() % 64);
      while (!link.send(Channel::collective, message.first(head), message.subspan(head))) pair.poll();
      if (dice() % 3 == 0) link.push();
      if (dice() % 20 == 0) link.confirm();
      if (dice() % 10 == 0) pair.poll();
    }
    while (!pair.origin.network.drain()) pair.poll();
    EXPECT_TRUE(pair.target.received == sent);
  }
}

TEST(Network, RefusesFramesThatAreNotThisJobsOrDoNotFitTheStream) {
  struct Forged {
    FrameHeader frame{.key = Wire::key};
    RecordHeader record{8, 0};
    std::uint64_t message = 0;
  };
  const std::vector<void (*)(Forged&)> faults{
      [](Forged& forged) { forged.frame.key ^= 1; },
      [](Forged& forged) { forged.frame.from = 1; },
      [](Forged& forged) { forged.frame.from = 2; },
      [](Forged& forged) { forged.frame.from = -1; },
      [](Forged& forged) { forged.frame.handled = 8; },
      [](Forged& forged) { forged.frame.position = Connection::credit; },
      [](Forged& forged) { forged.frame.position = ~Ticket{7}; },
      [](Forged& forged) { forged.record.size = 9; },
      [](Forged& forged) { forged.record.channel = channel_count; },
  };
  Pair pair;
  const auto deliver = [&](const Forged& forged) {
    pair.wire.inject(1, std::as_bytes(std::span(&forged, 1)));
    pair.target.poll();
  };
  ::testing::internal::CaptureStderr();
  for (const auto fault : faults) {
    Forged forged;
    fault(forged);
    deliver(forged);
  }
  EXPECT_TRUE(pair.target.received.empty());
  deliver({});
  deliver({});  // a replay
  EXPECT_EQ(pair.target.received.size(), 1U);
  EXPECT_EQ(::testing::internal::GetCapturedStderr(),
            "farside: rank 1 refused a frame from the network that is damaged or lacks this job's key\n");
}

}  // namespace
}  // namespace farside::fabric
