#include "rma/window.hpp"

#include <gtest/gtest.h>

#include <random>

#include "support/thread_job.hpp"

namespace farside::rma {
namespace {

using layout::Layout;
using testing::Rank;
using Word = std::int64_t;

constexpr Bytes word = sizeof(Word);
constexpr Reduction sum{layout::Op::sum, layout::Element::int64};

std::byte* bytes_of(Word* words) { return reinterpret_cast<std::byte*>(words); }

layout::Destination all_of(std::vector<Word>& words) {
  return {bytes_of(words.data()), layout::byte_array(std::ssize(words) * word)};
}

/// A window of zeroed words on each rank.
class Words {
 public:
  Words(Rank& rank, Flavour flavour, Bytes count)
      : own_(flavour == Flavour::create || flavour == Flavour::dynamic ? count : 0),
        window_(rank.job.windows(), rank.world.group(), rank.world.next_identity(), rank.host,
                {.flavour = flavour, .base = own_.data(), .size = flavour == Flavour::dynamic ? 0 : count * word}) {
    mine_ = own_.empty() ? reinterpret_cast<Word*>(window_.part(rank.host.rank()).base) : own_.data();
    std::fill_n(mine_, count, 0);
    if (flavour == Flavour::dynamic) window_.attach(mine_, count * word);
    bases_ = rank.host.gather_from(rank.host.size(), flavour == Flavour::dynamic ? reinterpret_cast<Bytes>(mine_) : 0);
  }
  Words(const Words&) = delete;
  Words& operator=(const Words&) = delete;
  ~Words() { window_.close(); }

  Window* operator->() { return &window_; }
  [[nodiscard]] Word* mine() const { return mine_; }
  [[nodiscard]] Where at(int rank, Bytes index, const layout::Array& array) const {
    return {rank, bases_[rank] + index * word, array};
  }

 private:
  std::vector<Word> own_;
  Window window_;
  Word* mine_;
  std::vector<Bytes> bases_;
};

struct Case {
  Flavour flavour;
  int ranks_per_host;
};

class Windows : public ::testing::TestWithParam<Case> {
 protected:
  void SetUp() override { setenv("FARSIDE_SPLIT_HOSTS", std::to_string(GetParam().ranks_per_host).c_str(), 1); }
  void TearDown() override { unsetenv("FARSIDE_SPLIT_HOSTS"); }
};

/// One random strided operation, applied to the window and to a model of the target's memory.
void step(Words& window, int target, std::vector<Word>& model, std::mt19937& random) {
  const auto pick = [&](Bytes limit) { return static_cast<Bytes>(random() % static_cast<std::uint64_t>(limit)); };
  const Bytes block = 1 + pick(Bytes{1} << pick(18));
  const Bytes stride = block + pick(3);
  const Bytes blocks = 1 + pick(std::min(std::ssize(model) / stride, Bytes{1} << pick(16)));
  const Bytes first = pick(std::ssize(model) - blocks * stride + 1);
  std::vector<Word> operand(static_cast<std::size_t>(blocks * block));
  std::iota(operand.begin(), operand.end(), pick(1000));
  std::vector<Word> fetched(operand.size());

  const Bytes kind = pick(4);
  {
    const Layout shape = Layout::repeated(Layout::run(block * word), blocks, stride * word);
    const Where where = window.at(target, first, {&shape, 1, 0});
    if (kind == 0) window->put(all_of(operand), where);
    if (kind == 1) window->accumulate(sum, all_of(operand), where);
    if (kind == 2) window->get(all_of(fetched), where);
    if (kind == 3) window->get_accumulate(sum, all_of(operand), all_of(fetched), where);
  }
  window->flush(target);

  for (Bytes index = 0; index < std::ssize(operand); ++index) {
    Word& cell = model[first + index / block * stride + index % block];
    ASSERT_TRUE(kind < 2 || fetched[index] == cell) << "kind " << kind << ", word " << index;
    if (kind != 2) cell = operand[index] + (kind == 0 ? 0 : cell);
  }
}

TEST_P(Windows, RandomOperationsMatchAModelWhetherOrNotTheTargetPolls) {
  testing::run_job(3, [](Rank& rank) {
    std::vector<Word> model(200'000);
    Words window(rank, GetParam().flavour, std::ssize(model));
    std::mt19937 random(rank.host.rank());
    const int target = (rank.host.rank() + 1) % 3;
    for (int turn = 0; turn < 6; ++turn) {
      if (turn % 3 == rank.host.rank()) {
        window->lock(target, LockKind::exclusive, {});
        for (int steps = 0; steps < 25; ++steps) step(window, target, model, random);
        window->unlock(target);
      }
      turn < 3 ? rank.host.barrier() : window->fence({.no_succeed = true});
    }
    std::vector<Word> final(model.size());
    window->fence({});
    window->get(all_of(final), window.at(target, 0, all_of(final).array));
    window->fence({});
    EXPECT_EQ(final, model);
  });
}

TEST_P(Windows, SmallAndLargeAccumulatesAreAtomicWithEachOther) {
  constexpr int rounds = 200;
  testing::run_job(4, [](Rank& rank) {
    std::vector<Word> ones(rank.host.rank() % 2 == 0 ? 1 : 10'000, 1);
    std::vector<Word> before(ones.size());
    Words window(rank, GetParam().flavour, 10'000);
    const Where where = window.at(0, 0, all_of(ones).array);
    window->lock_all({});
    for (int round = 0; round < rounds; round += 2) {
      window->accumulate(sum, all_of(ones), where);
      window->get_accumulate(sum, all_of(ones), all_of(before), where);
      window->flush_local(0);
      EXPECT_GT(before[0], round) << "accumulates from one origin keep their order";
    }
    window->unlock_all();
    window->fence({});
    if (rank.host.rank() != 0) return;
    EXPECT_EQ(window.mine()[0], 4 * rounds);
    EXPECT_EQ(window.mine()[9'999], 2 * rounds);
  });
}

TEST_P(Windows, AnExclusiveLockExcludes) {
  constexpr int rounds = 100;
  testing::run_job(4, [](Rank& rank) {
    Words window(rank, GetParam().flavour, 1);
    std::vector<Word> value(1);
    const Where where = window.at(1, 0, all_of(value).array);
    for (int round = 0; round < rounds; ++round) {
      window->lock(1, LockKind::exclusive, {});
      window->get(all_of(value), where);
      window->flush(1);
      ++value[0];
      window->put(all_of(value), where);
      window->unlock(1);
    }
    window->fence({});
    EXPECT_EQ(window.mine()[0], rank.host.rank() == 1 ? 4 * rounds : 0);
  });
}

TEST_P(Windows, LockAllEpochsGetPastExclusiveClaimsThatWaitForThem) {
  testing::run_job(4, [](Rank& rank) {
    Words window(rank, GetParam().flavour, 1);
    std::vector<Word> one{1};
    const int self = rank.host.rank();
    const bool locks_all = self % 2 == 0;
    const int target = locks_all ? 2 - self : self - 1;
    if (locks_all) window->lock_all({});
    rank.host.barrier();
    if (locks_all) std::this_thread::sleep_for(std::chrono::milliseconds(10));  // the exclusive claims queue up
    if (!locks_all) window->lock(target, LockKind::exclusive, {});
    window->accumulate(sum, all_of(one), window.at(target, 0, all_of(one).array));
    locks_all ? window->unlock_all() : window->unlock(target);
    window->fence({});
    EXPECT_EQ(window.mine()[0], locks_all ? 2 : 0);
  });
}

TEST_P(Windows, AFlushEndsWhileAnotherThreadKeepsSending) {
  testing::run_job(2, [](Rank& rank) {
    Words window(rank, GetParam().flavour, 1);
    std::vector<Word> one{1};
    std::atomic<Word> sent{0};
    if (rank.host.rank() == 0) {
      window->lock_all({});
      {
        const std::jthread sender([&](const std::stop_token& stop) {
          for (; !stop.stop_requested(); ++sent)
            window->accumulate(sum, all_of(one), window.at(1, 0, all_of(one).array));
        });
        while (sent == 0) std::this_thread::yield();
        window->flush(1);
        window->flush_all();
      }
      window->unlock_all();
    }
    window->fence({});
    const Word total = rank.host.gather_from(2, sent.load())[0];
    EXPECT_EQ(window.mine()[0], rank.host.rank() == 1 ? total : 0);
  });
}

TEST_P(Windows, PostAndStartPassATokenRound) {
  testing::run_job(3, [](Rank& rank) {
    Words window(rank, GetParam().flavour, 1);
    const std::array left{(rank.host.rank() + 2) % 3};
    const std::array right{(rank.host.rank() + 1) % 3};
    for (Word round = 1; round <= 100; ++round) {
      std::vector<Word> token{round * 10 + rank.host.rank()};
      window->post(left, {});
      window->start(right, {});
      window->put(all_of(token), window.at(right[0], 0, all_of(token).array));
      window->complete();
      window->wait();
      EXPECT_EQ(window.mine()[0], round * 10 + left[0]);
    }
  });
}

std::string name_of(const ::testing::TestParamInfo<Case>& info) {
  const std::array flavours{"create", "allocate", "shared", "dynamic"};
  return flavours.at(static_cast<std::size_t>(info.param.flavour)) + std::to_string(info.param.ranks_per_host);
}

INSTANTIATE_TEST_SUITE_P(OneHost, Windows,
                         ::testing::Values(Case{Flavour::create, 0}, Case{Flavour::allocate, 0},
                                           Case{Flavour::shared, 0}, Case{Flavour::dynamic, 0}),
                         name_of);
INSTANTIATE_TEST_SUITE_P(SeveralHosts, Windows,
                         ::testing::Values(Case{Flavour::allocate, 1}, Case{Flavour::create, 2},
                                           Case{Flavour::dynamic, 1}),
                         name_of);

}  // namespace
}  // namespace farside::rma
