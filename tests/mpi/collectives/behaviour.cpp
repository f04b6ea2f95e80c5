// Errors, lifetimes, progress, and living beside the host's own collectives.
#include <sys/mman.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <numeric>
#include <thread>
#include <vector>

#include "forms.hpp"
#include "harness/deny_single_copy.hpp"

namespace {

using test::rank;
using test::ranks;

constexpr int large = 300'000;

int sum_of_ranks() { return ranks() * (ranks() - 1) / 2; }
bool all_are(const std::vector<int>& values, int expected) {
  return std::count(values.begin(), values.end(), expected) == std::ssize(values);
}

void start_sum(std::vector<int>& values, MPI_Op op, MPI_Comm comm, MPI_Request* request) {
  MPI_Iallreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_INT, op, comm, request);
}

MPI_Op users_sum() {
  const auto add = [](void* from, void* to, int* count, MPI_Datatype*) {
    for (int i = 0; i < *count; ++i) static_cast<int*>(to)[i] += static_cast<int*>(from)[i];
  };
  MPI_Op op = MPI_OP_NULL;
  MPI_Op_create(add, 1, &op);
  return op;
}

bool has_agent() {
  const std::filesystem::directory_iterator threads("/proc/self/task");
  return std::any_of(begin(threads), end(threads), [](const std::filesystem::path& thread) {
    std::string name;
    std::ifstream(thread / "comm") >> name;
    return name == "farside-agent";
  });
}

// It needs a launch of its own.
CASE(alone_blocking_collectives_start_no_thread) {
  std::vector<int> values(large, rank());
  MPI_Allreduce(MPI_IN_PLACE, values.data(), large, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  // The root never waits here, and is sent a credit on each communicator.
  for (int round = 0; round < 5000; ++round) {
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Bcast(values.data(), 16 << 10, MPI_INT, 0, comm);
    MPI_Comm_free(&comm);
  }
  CHECK(!has_agent());
  MPI_Request request = MPI_REQUEST_NULL;
  start_sum(values, MPI_SUM, MPI_COMM_WORLD, &request);
  CHECK(has_agent());
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

CASE(bad_arguments_raise_the_standards_classes) {
  const test::Duplicate own;
  test::for_each_form([comm = own.comm](test::Form form) {
    const test::Caller<int, int> call{form};
    std::vector<double> words(2 * ranks());
    double* const in = words.data();
    double* const out = in + ranks();
    const std::vector<int> negative(ranks(), -1);
    CHECK_ERROR(call("Bcast", in, 1, MPI_DOUBLE, ranks(), comm), MPI_ERR_ROOT);
    CHECK_ERROR(call("Reduce", in, out, 1, MPI_DOUBLE, MPI_SUM, -7, comm), MPI_ERR_ROOT);
    CHECK_ERROR(call("Bcast", in, -1, MPI_DOUBLE, 0, comm), MPI_ERR_COUNT);
    CHECK_ERROR(call("Alltoall", in, 1, MPI_DOUBLE, out, -1, MPI_DOUBLE, comm), MPI_ERR_COUNT);
    CHECK_ERROR(call("Reduce_scatter", in, out, negative.data(), MPI_DOUBLE, MPI_SUM, comm), MPI_ERR_COUNT);
    CHECK_ERROR(call("Allreduce", in, out, 1, MPI_DOUBLE, MPI_BAND, comm), MPI_ERR_OP);
    CHECK_ERROR(call("Allreduce", in, out, 1, MPI_DOUBLE, MPI_OP_NULL, comm), MPI_ERR_OP);
    CHECK_ERROR(call("Allreduce", in, MPI_IN_PLACE, 1, MPI_DOUBLE, MPI_SUM, comm), MPI_ERR_BUFFER);
    CHECK_ERROR(call("Bcast", nullptr, 1, MPI_DOUBLE, 0, comm), MPI_ERR_BUFFER);
    CHECK_ERROR(call("Bcast", in, 1, MPI_DATATYPE_NULL, 0, comm), MPI_ERR_TYPE);
    CHECK_ERROR(call("Neighbor_alltoall", in, 1, MPI_DOUBLE, out, 1, MPI_DOUBLE, comm), MPI_ERR_TOPOLOGY);
    CHECK_ERROR(call("Barrier", comm), MPI_SUCCESS);
  });
}

CASE(an_overlong_block_is_a_truncation_at_its_receiver) {
  const test::Duplicate own;
  test::for_each_form([comm = own.comm](test::Form form) {
    const int mine[] = {rank(), rank()};
    std::vector<int> all(ranks() + 1, -1);
    const std::vector<int> ones(ranks(), 1);
    std::vector<int> firsts(ranks());
    for (int each = 0; each < ranks(); ++each) firsts[each] = each;
    const int code = test::Caller<int, int>{form}("Gatherv", mine, rank() == ranks() - 1 ? 2 : 1, MPI_INT, all.data(),
                                                  ones.data(), firsts.data(), MPI_INT, 0, comm);
    CHECK_ERROR(code, rank() == 0 ? MPI_ERR_TRUNCATE : MPI_SUCCESS);
    CHECK_EQ(all.back(), -1);
  });
}

CASE(ours_and_the_hosts_mix_on_one_communicator) {
  MPI_Op op = users_sum();
  std::vector<std::vector<int>> values(12, std::vector<int>(5000, rank()));
  std::vector<MPI_Request> requests(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    start_sum(values[i], i % 3 == 1 ? op : MPI_SUM, MPI_COMM_WORLD, &requests[i]);
    int one = rank();
    if (i % 5 == 0) MPI_Allreduce(MPI_IN_PLACE, &one, 1, MPI_INT, i % 2 == 0 ? op : MPI_SUM, MPI_COMM_WORLD);
    CHECK(i % 5 != 0 || one == sum_of_ranks());
  }
  MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE);
  for (const auto& each : values) CHECK(all_are(each, sum_of_ranks()));

  // Open MPI 4 has this only as an extension.
  int one = rank();
  test::Caller<int, int>{test::Form::persistent}("Allreduce", MPI_IN_PLACE, &one, 1, MPI_INT, op, MPI_COMM_WORLD);
  CHECK_EQ(one, sum_of_ranks());
  MPI_Op_free(&op);
}

CASE(the_communicator_and_type_may_be_freed_first) {
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Datatype every_other = MPI_DATATYPE_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &comm);
  MPI_Type_vector(large, 1, 2, MPI_INT, &every_other);
  MPI_Type_commit(&every_other);
  std::vector<int> data(2 * large, rank());
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Ibcast(data.data(), 1, every_other, 0, comm, &request);
  MPI_Type_free(&every_other);
  MPI_Comm_free(&comm);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  for (int i = 0; i < 2 * large; ++i) CHECK_EQ(data[i], i % 2 == 0 ? 0 : rank());
}

CASE(a_collective_goes_on_while_a_rank_blocks_in_the_host) {
  // The first turns teach the engine that this program waits at once; the last one does not.
  for (int turn = 0; turn < 4; ++turn) {
    std::vector<int> values(large, rank());
    MPI_Request request = MPI_REQUEST_NULL;
    start_sum(values, MPI_SUM, MPI_COMM_WORLD, &request);
    const bool blocks = turn == 3 && ranks() > 1;
    if (blocks && rank() == 0) MPI_Recv(nullptr, 0, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (blocks && rank() == 1) MPI_Send(nullptr, 0, MPI_INT, 0, 0, MPI_COMM_WORLD);
    CHECK(all_are(values, sum_of_ranks()));
  }
}

CASE(a_burst_of_broadcasts_arrives_while_its_root_is_away) {
  std::vector<int> values(300, -1);
  for (int i = 0; i < std::ssize(values); ++i) {
    if (rank() == 0) values[i] = i;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Ibcast(&values[i], 1, MPI_INT, 0, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
  MPI_Barrier(MPI_COMM_WORLD);  // Between hosts this is the host's, in which Farside does not poll.
  for (int i = 0; i < std::ssize(values); ++i) CHECK_EQ(values[i], i);
}

CASE(a_collective_finishes_with_no_call_at_all) {
  std::vector<int> data(large, rank());
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Ibcast(data.data(), large, MPI_INT, 0, MPI_COMM_WORLD, &request);
  while (*static_cast<volatile int*>(&data.back()) != 0) std::this_thread::yield();
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  CHECK(all_are(data, 0));
}

/// Such blocks are fetched by their receivers, where the kernel allows it.
void move_large_blocks() {
  constexpr int count = 900'001;
  const std::size_t bytes = sizeof(int) * count * ranks();
  auto* const sent =
      static_cast<int*>(mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  madvise(sent, bytes, MADV_HUGEPAGE);
  std::iota(sent, sent + std::ptrdiff_t{count} * ranks(), rank());
  for (const int step : {1, 2}) {
    MPI_Datatype spaced = MPI_DATATYPE_NULL;
    MPI_Type_create_resized(MPI_INT, 0, step * MPI_Aint{sizeof(int)}, &spaced);
    MPI_Type_commit(&spaced);
    for (const int senders : {1, ranks()}) {
      std::vector<int> got(std::size_t{count} * step * senders, -1);
      MPI_Request request = MPI_REQUEST_NULL;
      if (senders == 1) {
        MPI_Iscatter(sent, count, MPI_INT, got.data(), count, spaced, 0, MPI_COMM_WORLD, &request);
      } else {
        MPI_Ialltoall(sent, count, MPI_INT, got.data(), count, spaced, MPI_COMM_WORLD, &request);
      }
      MPI_Wait(&request, MPI_STATUS_IGNORE);
      for (int i = 0; i < std::ssize(got); ++i) {
        CHECK_EQ(got[i], i % step != 0 ? -1 : i / step / count + rank() * count + i / step % count);
      }
    }
    MPI_Type_free(&spaced);
  }
  munmap(sent, bytes);
}

CASE(large_blocks_in_huge_pages_reach_dense_and_strided_buffers) { move_large_blocks(); }

CASE(alone_large_blocks_arrive_after_the_kernel_has_begun_to_refuse) {
  CHECK(test::deny_single_copy());
  move_large_blocks();
}

CASE(thousands_may_be_outstanding_on_a_new_communicator) {
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &comm);
  std::vector<int> values(3000);
  std::vector<MPI_Request> requests(values.size());
  // Not even the first may wait for another rank.
  if (rank() > 0) MPI_Recv(nullptr, 0, MPI_INT, rank() - 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  for (int i = 0; i < std::ssize(values); ++i) {
    values[i] = i * rank();
    MPI_Iallreduce(MPI_IN_PLACE, &values[i], 1, MPI_INT, MPI_SUM, comm, &requests[i]);
  }
  if (rank() + 1 < ranks()) MPI_Send(nullptr, 0, MPI_INT, rank() + 1, 0, MPI_COMM_WORLD);
  MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE);
  for (int i = 0; i < std::ssize(values); ++i) CHECK_EQ(values[i], i * sum_of_ranks());
  MPI_Comm_free(&comm);
}

/// Ranks that disagreed on the barrier in front of the host's collectives would hang here.
void reduce_beside_a_window() {
  MPI_Op op = users_sum();
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, rank() % 2, 0, &half);
  for (MPI_Comm owner : {half, MPI_COMM_WORLD}) {
    int word = 0;
    MPI_Win window = MPI_WIN_NULL;
    MPI_Win_create(&word, sizeof word, 1, MPI_INFO_NULL, owner, &window);
    for (int turn = 0; turn < 4; ++turn) {
      if (turn == 2) MPI_Win_free(&window);
      int one = rank();
      MPI_Allreduce(MPI_IN_PLACE, &one, 1, MPI_INT, op, MPI_COMM_WORLD);
      CHECK_EQ(one, sum_of_ranks());
      MPI_Barrier(half);
    }
  }
  MPI_Comm_free(&half);
  MPI_Op_free(&op);
}

CASE(the_hosts_collectives_work_beside_a_polled_window) { reduce_beside_a_window(); }
CASE(threads_agree_on_polling_too) { reduce_beside_a_window(); }

CASE(threads_each_use_their_own_communicator) {
  std::vector<test::Duplicate> duplicates(3);
  std::vector<std::jthread> threads;
  for (const test::Duplicate& own : duplicates) {
    threads.emplace_back([comm = own.comm] {
      for (int turn = 0; turn < 60; ++turn) {
        std::vector<int> values(turn % 10 == 0 ? large : 3, rank());
        MPI_Request request = MPI_REQUEST_NULL;
        start_sum(values, MPI_SUM, comm, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        CHECK(all_are(values, sum_of_ranks()));
      }
    });
  }
}

}  // namespace
