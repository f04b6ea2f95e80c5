// What earns promotion, which pages it takes, and how windows then use them.
#include <unistd.h>

#include <algorithm>
#include <numeric>
#include <vector>

#include "exposure.hpp"

namespace test {
namespace {

CASE(traffic_promotes_and_whole_windows_still_move_with_their_edges) {
  for (const auto flavour : {Exposure::Flavour::create, Exposure::Flavour::dynamic}) {
    constexpr long count = words - 6;
    long* memory = fresh_memory() + 3;
    std::iota(memory, memory + count, 0);
    {
      Exposure exposure(memory, count, flavour);
      exposure.expect_promoted();
      if (rank() == 0) {
        std::vector<long> data(count);
        std::vector<long> fetched(count);
        MPI_Get(data.data(), count, MPI_LONG, owner, exposure.at(0), count, MPI_LONG, exposure.window());
        MPI_Win_flush(owner, exposure.window());
        for (long word = 0; word < count; ++word) CHECK(word == count / 2 || data[word] == word);
        std::iota(data.begin(), data.end(), 5);
        MPI_Put(data.data(), count, MPI_LONG, owner, exposure.at(0), count, MPI_LONG, exposure.window());
        MPI_Win_flush(owner, exposure.window());
        MPI_Get_accumulate(data.data(), count, MPI_LONG, fetched.data(), count, MPI_LONG, owner, exposure.at(0), count,
                           MPI_LONG, MPI_SUM, exposure.window());
        MPI_Win_flush(owner, exposure.window());
        CHECK(fetched == data);
      }
    }
    CHECK(!is_promoted(memory + middle));
    for (long word = -3; word < count + 3 && is_owner(); ++word) {
      CHECK_EQ(memory[word], word < 0 || word >= count ? 0 : 2 * (word + 5));
    }
  }
}

CASE(light_traffic_promotes_nothing) {
  long* memory = fresh_memory();
  Exposure exposure(memory);
  exposure.add(earning / 4);
  MPI_Barrier(MPI_COMM_WORLD);
  exposure.hear_wish();
  CHECK(!is_promoted(memory));
}

CASE(every_operation_of_a_burst_counts_towards_promotion) {
  long* memory = fresh_memory();
  const Exposure exposure(memory);
  const long one = 1;
  for (int round = 0; round < 8; ++round) {
    for (long word = 0; word < 1000 && !is_owner(); ++word) {
      MPI_Put(&one, 1, MPI_LONG, owner, exposure.at(middle + word), 1, MPI_LONG, exposure.window());
    }
    MPI_Win_flush(owner, exposure.window());
    MPI_Barrier(MPI_COMM_WORLD);
  }
  CHECK_EQ(is_promoted(memory), is_owner());
}

CASE(pages_that_reach_outside_the_window_stay_private) {
  long* memory = fresh_memory();
  Exposure exposure(memory + 1, words - 2);
  exposure.expect_promoted();
  CHECK(!is_promoted(memory) && !is_promoted(memory + words - 1));
}

CASE(untouched_pages_take_no_memory) {
  long* memory = fresh_memory();
  Exposure(memory).expect_promoted();
  std::vector<unsigned char> resident(bytes / getpagesize());
  mincore(memory, bytes, resident.data());
  CHECK(std::count(resident.begin(), resident.end(), 1) <= 1);
}

CASE(freeing_a_window_demotes_what_is_still_attached) {
  long* memory = fresh_memory();
  Exposure(memory, words, Exposure::Flavour::dynamic_never_detached).expect_promoted();
  CHECK(!is_promoted(memory));
}

CASE(overlapping_windows_see_the_same_bytes) {
  long* memory = fresh_memory();
  Exposure whole(memory);
  {
    Exposure inner(memory + words / 4, words / 2);
    inner.expect_promoted();
    whole.hammer();
  }
  whole.hammer();
}

CASE(a_wider_promotion_does_not_widen_a_window) {
  long* memory = fresh_memory();
  const Exposure half(memory, middle);
  MPI_Win_set_errhandler(half.window(), MPI_ERRORS_RETURN);
  Exposure whole(memory);
  whole.expect_promoted();
  if (const long seven = 7; !is_owner()) {
    CHECK_EQ(half.put(&seven, middle - 1), MPI_SUCCESS);
    CHECK_ERROR(half.put(&seven, middle + 1), MPI_ERR_RMA_RANGE);
  }
  MPI_Barrier(MPI_COMM_WORLD);
  CHECK(!is_owner() || (memory[middle - 1] == 7 && memory[middle + 1] == 0));
}

CASE(updates_survive_promotion_and_demotion_under_them) {
  long* memory = fresh_memory();
  Exposure exposure(memory);
  constexpr int additions = 300'000;
  exposure.add(additions);
  int demotions = 0;
  for (long seen = 0; is_owner() && seen < long{additions} * (ranks() - 1);) {
    for (int poll = 0; poll < 300; ++poll) {
      MPI_Fetch_and_op(nullptr, &seen, MPI_LONG, owner, exposure.at(middle), MPI_NO_OP, exposure.window());
      MPI_Win_flush(owner, exposure.window());
    }
    if (!is_promoted(memory)) continue;
    madvise(memory, bytes, MADV_NORMAL);
    ++demotions;
  }
  CHECK(!is_owner() || demotions > 0);
}

}  // namespace
}  // namespace test
