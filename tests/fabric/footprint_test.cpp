#include <gtest/gtest.h>
#include <malloc.h>

#include <cstring>

#include "runtime/job.hpp"

namespace farside::fabric {
namespace {

/// A world whose other ranks, each alone on a machine, say whatever this one says.
class EchoHost final : public Host {
 public:
  explicit EchoHost(int ranks) : ranks_(ranks) {}

  [[nodiscard]] int rank() const override { return 0; }
  [[nodiscard]] int size() const override { return ranks_; }
  [[nodiscard]] int first_rank_on_machine() const override { return 0; }
  [[nodiscard]] bool threaded() const override { return false; }
  void drive() override {}

  void allgather(std::span<const std::byte> mine, std::span<std::byte> all) override {
    for (int rank = 0; rank < ranks_; ++rank) {
      std::byte* offer = &all[rank * mine.size()];
      std::copy(mine.begin(), mine.end(), offer);
      if (mine.size() == sizeof(Address)) std::memcpy(offer + offsetof(Address, machine), &rank, sizeof rank);
    }
  }

 private:
  int ranks_;
};

std::size_t allocated_by_job_of(int ranks) {
  EchoHost host(ranks);
  runtime::Job job(host);
  EXPECT_TRUE(job.fabric().joins(*job.make_group({0, 1})));
  EXPECT_TRUE(job.make_group({0, 1})->spans_machines());
  const auto heap = mallinfo2();
  return heap.uordblks + heap.hblkhd;
}

TEST(Footprint, ARankThatIsNeverTalkedToCostsUnderOneKibibyte) {
  setenv("FARSIDE_NETWORK", UCX_PLUG_IN, 0);
  constexpr int more = 5000;
  const std::size_t few = allocated_by_job_of(2);
  const std::size_t each = (allocated_by_job_of(2 + more) - few) / more;
  RecordProperty("bytes", static_cast<int>(each));
  EXPECT_LT(each, 1024U);
}

}  // namespace
}  // namespace farside::fabric
