// What only a window between hosts meets: packets that must be refused, and RDMA.
#include <gtest/gtest.h>

#include "rma/window.hpp"
#include "support/thread_job.hpp"

namespace farside::rma {
namespace {

using packet::Kind;
using testing::Rank;

constexpr std::uint64_t identity = 77;
constexpr Bytes size = Bytes{1} << 20;
constexpr std::byte mark{0x5a};

class BetweenHosts : public ::testing::Test {
 protected:
  void SetUp() override {
    setenv("FARSIDE_SPLIT_HOSTS", "1", 1);
    setenv("FARSIDE_SHUFFLE", "5", 1);
  }
  void TearDown() override {
    for (const char* name : {"FARSIDE_SPLIT_HOSTS", "FARSIDE_SHUFFLE", "FARSIDE_RDMA"}) unsetenv(name);
  }

  /// Rank 0 acts on rank 1's window, the middle third of `memory_`.
  void run(const std::function<void(Rank&, Window&)>& origin) {
    testing::run_job(2, [&](Rank& rank) {
      Window window(rank.job.windows(), rank.world.group(), identity, rank.host,
                    {.flavour = Flavour::create, .base = &memory_[size], .size = rank.host.rank() * size});
      if (rank.host.rank() == 0) origin(rank, window);
      rank.host.barrier();
      window.close();
    });
  }

  std::vector<std::byte> memory_ = std::vector<std::byte>(3 * size);
};

TEST_F(BetweenHosts, APacketWithAWrongWindowOrRangeMovesNoByte) {
  ::testing::internal::CaptureStderr();
  run([](Rank& rank, Window& /*window*/) {
    fabric::Fabric& fabric = rank.job.fabric();
    const auto put = [&](packet::Header header, packet::Stream stream = {}) {
      header.size = 16;
      const auto guard = fabric.lock();
      fabric.peer(1).send(fabric::Channel::window, packet::prefix_size(header) + 16,
                          [&](std::byte* room) { std::fill_n(packet::write_prefix(room, header, stream), 16, mark); });
      fabric.peer(1).link().confirm();
    };
    put({.window = identity + 1});
    put({.sender = 1, .window = identity});
    for (const Bytes start : {Bytes{-1}, size - 15, size, std::numeric_limits<Bytes>::max()}) {
      put({.window = identity, .argument = start});
    }
    put({.shape = packet::shape::bytes, .window = identity}, {.count = size + 1});
    put({.shape = packet::shape::bytes, .window = identity}, {.count = size, .offset = size - 8});
    put({.shape = packet::shape::first_slot, .window = identity}, {.count = 1});
    put({.window = identity, .argument = 64});  // the only sound one
    fabric.wait_until([&] {
      const auto guard = fabric.lock();
      return fabric.peer(1).link().delivered(fabric.peer(1).link().sent());
    });
  });
  EXPECT_NE(::testing::internal::GetCapturedStderr().find("refused"), std::string::npos);
  EXPECT_EQ(std::count(memory_.begin(), memory_.end(), mark), 16);
  EXPECT_EQ(memory_[size + 64], mark);
}

TEST_F(BetweenHosts, ContiguousTransfersGoByRdmaAndKeepTheirPlaceAmongPackets) {
  setenv("FARSIDE_RDMA", "1", 1);
  run([](Rank& rank, Window& window) {
    const auto sent_as_packets = [&] {
      const auto guard = rank.job.fabric().lock();
      return rank.job.fabric().peer(1).link().sent();
    };
    const layout::Array all = layout::byte_array(size);
    const layout::Array one = layout::byte_array(1);
    const std::vector<std::byte> marks(size, mark);
    const std::byte other{1};
    std::vector<std::byte> fetched(size);

    window.lock(1, LockKind::exclusive, {});
    window.get({fetched.data(), one}, {1, 0, one});  // fetches the key
    window.flush(1);
    const fabric::Ticket before = sent_as_packets();
    window.put({&other, one}, {1, 0, one});
    window.put({marks.data(), all}, {1, 0, all});
    window.put({&other, one}, {1, size - 1, one});
    window.flush(1);
    EXPECT_LT(sent_as_packets() - before, 200U);

    const fabric::Ticket after_puts = sent_as_packets();
    window.get({fetched.data(), all}, {1, 0, all});
    window.flush(1);
    EXPECT_EQ(sent_as_packets(), after_puts);
    EXPECT_EQ(std::count(fetched.begin(), fetched.end(), mark), size - 1);
    EXPECT_EQ(fetched.back(), other);
    window.unlock(1);
  });
  EXPECT_EQ(std::count(memory_.begin(), memory_.end(), mark), size - 1);
}

}  // namespace
}  // namespace farside::rma
