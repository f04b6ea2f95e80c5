// A litmus program's steps as MPI calls.
#include <mpi.h>
#include <sched.h>

#include "base/error.hpp"
#include "base/join.hpp"
#include "litmus/runner.hpp"

namespace farside::litmus {
namespace {

using model::Verb;

class Mpi final : public Library {
 public:
  explicit Mpi(const model::Program& program) : program_(program) {
    const model::AccumulateOrdering& kept = program.ordering;
    const std::string ordering =
        join({kept.rar ? "rar" : "", kept.raw ? "raw" : "", kept.war ? "war" : "", kept.waw ? "waw" : ""}, ",");
    MPI_Info info{};
    MPI_Info_create(&info);
    MPI_Info_set(info, "accumulate_ordering", ordering.empty() ? "none" : ordering.c_str());
    MPI_Win_allocate(model::max_cells * sizeof(Slot), sizeof(Slot), info, MPI_COMM_WORLD, &variables_, &window_);
    MPI_Info_free(&info);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
  }
  Mpi(const Mpi&) = delete;
  Mpi& operator=(const Mpi&) = delete;
  ~Mpi() override { MPI_Win_free(&window_); }

  Slot* variables() override { return variables_; }

  void settle() override {
    MPI_Waitall(static_cast<int>(messages_.size()), messages_.data(), MPI_STATUSES_IGNORE);
    messages_.clear();
    wait_for_gets();
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank_, 0, window_);
    MPI_Win_unlock(rank_, window_);
    MPI_Barrier(MPI_COMM_WORLD);
  }

  void call(const model::Step& step, const std::array<const Value*, 2>& operands, Value* result) override {
    if (step.variable < 0) return synchronise(step);
    const auto& [first, second] = operands;
    const int target = program_.cells[step.variable].owner;
    const MPI_Aint at = step.variable;
    MPI_Datatype type = MPI_INT64_T;
    switch (step.verb) {
      case Verb::put:
        MPI_Put(first, 1, type, target, at, 1, type, window_);
        break;
      case Verb::get:
        MPI_Get(result, 1, type, target, at, 1, type, window_);
        break;
      case Verb::rget:
        MPI_Rget(result, 1, type, target, at, 1, type, window_, &gets_.emplace_back());
        break;
      case Verb::replace:
        MPI_Accumulate(first, 1, type, target, at, 1, type, MPI_REPLACE, window_);
        break;
      case Verb::add:
        MPI_Accumulate(first, 1, type, target, at, 1, type, MPI_SUM, window_);
        break;
      case Verb::fetch:
        MPI_Fetch_and_op(nullptr, result, type, target, at, MPI_NO_OP, window_);
        break;
      case Verb::swap:
        MPI_Fetch_and_op(first, result, type, target, at, MPI_REPLACE, window_);
        break;
      case Verb::fetch_add:
        MPI_Fetch_and_op(first, result, type, target, at, MPI_SUM, window_);
        break;
      case Verb::cas:
        MPI_Compare_and_swap(second, first, result, type, target, at, window_);
        break;
      default:
        for (Value seen = 0;; sched_yield()) {
          if (step.verb == Verb::await) {
            MPI_Fetch_and_op(nullptr, &seen, type, target, at, MPI_NO_OP, window_);
          } else {
            MPI_Compare_and_swap(second, first, &seen, type, target, at, window_);
          }
          MPI_Win_flush_local(target, window_);
          if (seen == *first) break;
        }
    }
  }

 private:
  void wait_for_gets() {
    MPI_Waitall(static_cast<int>(gets_.size()), gets_.data(), MPI_STATUSES_IGNORE);
    gets_.clear();
  }

  void begin_epoch(const model::Step& step) {
    MPI_Group world{};
    MPI_Group peers{};
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_incl(world, static_cast<int>(step.peers.size()), step.peers.data(), &peers);
    (step.verb == Verb::post ? MPI_Win_post : MPI_Win_start)(peers, 0, window_);
    MPI_Group_free(&peers);
    MPI_Group_free(&world);
  }

  void synchronise(const model::Step& step) {
    const int peer = step.peers.empty() ? 0 : step.peers.front();
    const bool local = step.verb == Verb::flush_local;
    switch (step.verb) {
      case Verb::lock:
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, peer, 0, window_);
        break;
      case Verb::lock_shared:
        MPI_Win_lock(MPI_LOCK_SHARED, peer, 0, window_);
        break;
      case Verb::unlock:
        MPI_Win_unlock(peer, window_);
        break;
      case Verb::lock_all:
        MPI_Win_lock_all(0, window_);
        break;
      case Verb::unlock_all:
        MPI_Win_unlock_all(window_);
        break;
      case Verb::flush:
      case Verb::flush_local:
        if (step.peers.empty()) (local ? MPI_Win_flush_local_all : MPI_Win_flush_all)(window_);
        for (const int rank : step.peers) (local ? MPI_Win_flush_local : MPI_Win_flush)(rank, window_);
        break;
      case Verb::waitall:
        wait_for_gets();
        break;
      case Verb::sync:
        MPI_Win_sync(window_);
        break;
      case Verb::fence:
        MPI_Win_fence(0, window_);
        break;
      case Verb::post:
      case Verb::start:
        begin_epoch(step);
        break;
      case Verb::complete:
        MPI_Win_complete(window_);
        break;
      case Verb::wait:
        MPI_Win_wait(window_);
        break;
      case Verb::send:
        MPI_Isend(nullptr, 0, MPI_BYTE, peer, 0, MPI_COMM_WORLD, &messages_.emplace_back());
        break;
      case Verb::recv:
        MPI_Recv(nullptr, 0, MPI_BYTE, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        break;
      default:
        MPI_Barrier(MPI_COMM_WORLD);
    }
  }

  const model::Program& program_;
  Slot* variables_ = nullptr;
  MPI_Win window_{};
  int rank_ = 0;
  std::vector<MPI_Request> gets_;
  std::vector<MPI_Request> messages_;
};

}  // namespace

Job start_job() {
  Job job{};
  MPI_Init(nullptr, nullptr);
  MPI_Comm_rank(MPI_COMM_WORLD, &job.rank);
  MPI_Comm_size(MPI_COMM_WORLD, &job.ranks);
  return job;
}

void end_job() { MPI_Finalize(); }

void sum_over_ranks(std::vector<Value>& values) {
  MPI_Allreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
}

std::unique_ptr<Library> open_library(const model::Program& program) {
  if (program.api != model::Api::mpi) fail(Fault::argument, "{} is not an MPI program", program.file);
  return std::make_unique<Mpi>(program);
}

}  // namespace farside::litmus
