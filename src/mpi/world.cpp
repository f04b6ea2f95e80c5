#include "mpi/world.hpp"

#include <sched.h>

#include <chrono>
#include <mutex>
#include <numeric>

#include "base/options.hpp"
#include "mpi/polling.hpp"

namespace farside::mpi {
namespace {

/// The host's own wait may spin, which costs whole time slices where ranks share a core.
void await(MPI_Request& request, const char* purpose) {
  const auto test = [&](int* done) { return HOST(Test)(&request, done, MPI_STATUS_IGNORE); };
  if (job() != nullptr) return expect_success(poll_until(test), purpose);
  for (int done = 0; expect_success(test(&done), purpose), done == 0;) sched_yield();
}

/// For the first collective calls, which a rank without Farside never makes.
void await_all_ranks(MPI_Request& request, const char* purpose) {
  const int seconds = Options::from_environment().start_timeout_seconds;
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(seconds);
  for (int done = 0; expect_success(HOST(Test)(&request, &done, MPI_STATUS_IGNORE), purpose), done == 0;) {
    if (seconds > 0 && std::chrono::steady_clock::now() > deadline) {
      fail(Fault::other,
           "some ranks have not joined after {} s; start every program of the job through `farside exec`, "
           "or raise FARSIDE_START_TIMEOUT if they are only slow",
           seconds);
    }
    sched_yield();
  }
}

MPI_Comm duplicate(MPI_Comm comm) {
  constexpr const char* purpose = "duplicate a communicator";
  MPI_Comm copy{};
  MPI_Request request{};
  expect_success(HOST(Comm_idup)(comm, &copy, &request), purpose);
  await_all_ranks(request, purpose);
  HOST(Comm_set_errhandler)(copy, MPI_ERRORS_RETURN);
  // A rank without Farside may have matched the first call with a duplicate of its own.
  expect_success(HOST(Ibarrier)(copy, &request), purpose);
  await_all_ranks(request, purpose);
  return copy;
}

}  // namespace

void CommExchange::allgather(std::span<const std::byte> mine, std::span<std::byte> all) {
  constexpr const char* purpose = "exchange set-up data";
  const auto size = static_cast<int>(mine.size());
  MPI_Request request{};
  expect_success(HOST(Iallgather)(mine.data(), size, MPI_BYTE, all.data(), size, MPI_BYTE, comm_, &request), purpose);
  await(request, purpose);
}

World::World() : comm_(duplicate(MPI_COMM_WORLD)), self_(duplicate(MPI_COMM_SELF)), group_(comm_) {
  int thread_level = MPI_THREAD_SINGLE;
  HOST(Query_thread)(&thread_level);
  threaded_ = thread_level == MPI_THREAD_MULTIPLE;
  HOST(Comm_rank)(comm_, &rank_);
  HOST(Comm_size)(comm_, &size_);
  find_machine();
}

World::~World() {
  HOST(Comm_free)(&self_);
  HOST(Comm_free)(&comm_);
}

void World::find_machine() {
  MPI_Comm machine{};
  expect_success(HOST(Comm_split_type)(comm_, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &machine),
                 "find the ranks on this machine");
  const int first = 0;
  HOST(Group_translate_ranks)(HostGroup(machine).handle(), 1, &first, group(), &first_rank_on_machine_);
  HOST(Comm_free)(&machine);
}

void World::allgather(std::span<const std::byte> mine, std::span<std::byte> all) {
  CommExchange(comm_).allgather(mine, all);
}

void World::drive() {
  const std::unique_lock turn(driving_, std::try_to_lock);  // No two threads may test one request.
  int done = 0;
  MPI_Request request = never_done_.handle();
  if (turn) HOST(Test)(&request, &done, MPI_STATUS_IGNORE);
}

std::vector<std::string> World::gather_texts(const std::string& mine) {
  constexpr const char* purpose = "gather the report";
  const auto length = static_cast<int>(mine.size());
  const std::vector<int> lengths = gather_from(size_, length);
  std::vector<int> starts(lengths.size());
  std::exclusive_scan(lengths.begin(), lengths.end(), starts.begin(), 0);
  std::string joined(rank_ == 0 ? starts.back() + lengths.back() : 0, '\0');
  MPI_Request request{};
  const int code = HOST(Igatherv)(mine.data(), length, MPI_CHAR, joined.data(), lengths.data(), starts.data(), MPI_CHAR,
                                  0, comm_, &request);
  expect_success(code, purpose);
  await(request, purpose);

  std::vector<std::string> texts(rank_ == 0 ? size_ : 0);
  for (std::size_t i = 0; i < texts.size(); ++i) texts[i] = joined.substr(starts[i], lengths[i]);
  return texts;
}

}  // namespace farside::mpi
