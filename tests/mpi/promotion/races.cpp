// Writes that come between the copying of pages and their replacement, where they would be lost. Each case stops a
// process at that point, and gives the write time to arrive: it must be held off, or waited for.
#include <unistd.h>

#include <array>
#include <atomic>
#include <chrono>
#include <csignal>

#include "exposure.hpp"
#include "intrusions.hpp"

namespace test {
namespace {

using namespace std::chrono_literals;

/// How long a process waits for what Farside should prevent.
constexpr auto patience = 30ms;
constexpr long contested = 1;
constexpr long news = 42;

enum class Cue { owner_away, earned, accessing, copied, written, count };
enum class Change { promotion, demotion };

/// Memory that is on the point of a change, and cues that the ranks give each other without calling MPI.
class Race {
 public:
  explicit Race(Change change) : change_(change) {
    constexpr auto size = sizeof *cues_;
    MPI_Win_allocate_shared(rank() == 0 ? size : 0, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &cues_, &cue_window_);
    MPI_Aint found_size = 0;
    int unit = 0;
    MPI_Win_shared_query(cue_window_, 0, &found_size, &unit, &cues_);
    if (rank() == 0) new (cues_) Cues{};
    MPI_Barrier(MPI_COMM_WORLD);
    change == Change::demotion ? exposure_.expect_promoted() : earn_promotion_unheard();
  }
  Race(const Race&) = delete;
  Race& operator=(const Race&) = delete;
  ~Race() { MPI_Win_free(&cue_window_); }

  [[nodiscard]] long& word() const { return memory_[contested]; }

  void give(Cue cue) const { (*cues_)[static_cast<std::size_t>(cue)] = true; }
  void await(Cue cue, std::chrono::milliseconds limit = 1min) const {
    const auto deadline = std::chrono::steady_clock::now() + limit;
    while (!(*cues_)[static_cast<std::size_t>(cue)] && std::chrono::steady_clock::now() < deadline) usleep(100);
  }

  /// On the owner. Runs `intrude` between the copy and the remapping.
  void make_change(const std::function<void()>& intrude) const {
    const Intrusion intrusion(Moment::before_remapping, intrude);
    change_ == Change::promotion ? exposure_.hear_wish() : void(madvise(memory_, bytes, MADV_NORMAL));
    CHECK(intrusion.happened());
    CHECK_EQ(is_promoted(memory_), change_ == Change::promotion);
  }
  void make_change_while_put_may_land() const {
    make_change([&] {
      give(Cue::copied);
      await(Cue::written, patience);
    });
  }

  void put(const long* value) const {
    exposure_.put(value, contested);
    give(Cue::written);
  }
  void expect_news() const {
    MPI_Barrier(MPI_COMM_WORLD);
    if (is_owner()) CHECK_EQ(word(), news);
  }

 private:
  using Cues = std::array<std::atomic<bool>, static_cast<std::size_t>(Cue::count)>;

  void earn_promotion_unheard() {
    if (is_owner()) {
      give(Cue::owner_away);
      await(Cue::earned);
    } else if (rank() == 0) {
      await(Cue::owner_away);
      exposure_.add(earning);
      give(Cue::earned);
    }
  }

  Change change_;
  long* memory_ = fresh_memory();
  Exposure exposure_{memory_};
  Cues* cues_ = nullptr;
  MPI_Win cue_window_ = MPI_WIN_NULL;
};

/// Rank 0 stalls in the middle of a put, at that moment, and only then does the owner begin its change.
void stall_put(const Race& race, Moment moment, const long* value, const std::function<void()>& resume) {
  if (is_owner()) {
    race.await(Cue::accessing);
    race.make_change_while_put_may_land();
  } else if (rank() == 0) {
    const Intrusion intrusion(moment, [&] {
      race.give(Cue::accessing);
      race.await(Cue::copied, patience);
      resume();
    });
    race.put(value);
    race.give(Cue::accessing);  // where the kernel refuses single-copy, the moment never comes
  }
  race.expect_news();
}

CASE(a_put_during_the_copy_is_held_off) {
  for (const Change change : {Change::promotion, Change::demotion}) {
    const Race race(change);
    if (is_owner()) {
      race.make_change_while_put_may_land();
    } else {
      race.await(Cue::copied);
      race.put(&news);
    }
    race.expect_news();
  }
}

CASE(promotion_waits_for_a_single_copy_under_way) {
  stall_put(Race(Change::promotion), Moment::before_single_copy, &news, [] {});
}

CASE(demotion_waits_for_a_store_under_way) {
  const Race race(Change::demotion);
  long* value = fresh_memory();
  *value = news;
  mprotect(value, bytes, PROT_NONE);
  stall_put(race, Moment::at_fault, value, [=] { mprotect(value, bytes, PROT_READ); });
}

// The mark of an access could otherwise still be in a store buffer. No test can keep it there, so this one only sees
// that the fence is asked for in time.
CASE(demotion_fences_the_neighbours) {
  long* memory = fresh_memory();
  Exposure exposure(memory);
  exposure.expect_promoted();
  const Intrusion fence(Moment::before_membarrier, [&] { CHECK(is_promoted(memory)); });
  madvise(memory, bytes, MADV_NORMAL);
  CHECK_EQ(fence.happened(), is_owner());
}

CASE(a_signal_handler_loses_no_write) {
  static long* handled = nullptr;
  const std::array signals{SIGALRM, SIGUSR1, SIGINT, SIGHUP, SIGTERM, SIGCHLD, SIGPROF, SIGRTMIN};
  for (const Change change : {Change::promotion, Change::demotion}) {
    const Race race(change);
    if (!is_owner()) continue;
    handled = &race.word();
    struct sigaction counting {};
    counting.sa_handler = [](int) { ++std::atomic_ref(*handled); };
    std::array<struct sigaction, signals.size()> usual{};
    for (std::size_t at = 0; at < signals.size(); ++at) sigaction(signals[at], &counting, &usual[at]);
    race.make_change([&] {
      for (const int signal : signals) kill(getpid(), signal);
      race.await(Cue::written, patience);  // time for any other thread to take them
    });
    CHECK_EQ(race.word(), signals.size());
    for (std::size_t at = 0; at < signals.size(); ++at) sigaction(signals[at], &usual[at], nullptr);
  }
}

}  // namespace
}  // namespace test
