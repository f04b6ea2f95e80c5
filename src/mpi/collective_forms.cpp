#include "mpi/collective_forms.hpp"

#include "collective/team.hpp"
#include "mpi/polling_scope.hpp"
#include "mpi/promotion.hpp"
#include "mpi/requests.hpp"
#include "runtime/job.hpp"

namespace farside::mpi {
namespace {

using collective::Kind;

/// Whether no rank can leave before all have come, so that a barrier in front changes nothing but who polls.
bool synchronises(Kind kind) noexcept {
  return kind == Kind::barrier || kind == Kind::allreduce || kind == Kind::allgather || kind == Kind::allgatherv ||
         kind == Kind::alltoall || kind == Kind::reduce_scatter || kind == Kind::reduce_scatterv;
}

Outcome forward_blocking(Kind kind, MPI_Comm comm, const char* reason) {
  const bool synchronised = synchronises(kind) && PollingScope::synchronise(comm);
  return synchronised && kind == Kind::barrier ? Outcome(MPI_SUCCESS) : forward(reason);
}

/// What the two kinds of request have in common.
class CollectiveOperation : public Operation {
 public:
  bool test() final { return run().test(); }
  void wait() final {
    run().wait();
    job()->fabric().tick();
  }

  int result(MPI_Status& /*status*/) final {
    if (code_ != MPI_SUCCESS) return code_;
    try {
      run().check();
      return MPI_SUCCESS;
    } catch (const Error& error) {
      code_ = note_failure("a nonblocking collective", error);
    }
    const runtime::Communicator* now = find_communicator(comm_);  // The handle may have been freed, and reused.
    return now != nullptr && now->identity() == identity_ ? raise_on_comm(comm_, code_) : raise_on_process(code_);
  }

 protected:
  CollectiveOperation(MPI_Comm comm, const runtime::Communicator& communicator)
      : comm_(comm), identity_(communicator.identity()) {}

  virtual collective::Run& run() noexcept = 0;
  void forget_result() noexcept { code_ = MPI_SUCCESS; }

 private:
  MPI_Comm comm_;
  std::uint64_t identity_;
  int code_ = MPI_SUCCESS;
};

class StartedCollective final : public CollectiveOperation {
 public:
  StartedCollective(const collective::Call& call, runtime::Communicator& communicator, MPI_Comm comm)
      : CollectiveOperation(comm, communicator) {
    job()->team_of(communicator).start(call, run_);
  }

  // Most programs have one at a time, so the last one's memory is kept.
  static void* operator new(std::size_t size) {
    return process.threaded || spare_ == nullptr ? ::operator new(size) : std::exchange(spare_, nullptr);
  }
  static void operator delete(void* memory) noexcept {
    if (!process.threaded) std::swap(memory, spare_);
    if (memory != nullptr) ::operator delete(memory);
  }

 private:
  collective::Run& run() noexcept override { return run_; }

  static inline constinit void* spare_ = nullptr;
  collective::Run run_;
};

class PersistentCollective final : public CollectiveOperation {
 public:
  PersistentCollective(const collective::Call& call, runtime::Communicator& communicator, MPI_Comm comm)
      : CollectiveOperation(comm, communicator), persistent_(job()->team_of(communicator), call) {}

  void start() override {
    forget_result();
    persistent_.start();
  }

 private:
  collective::Run& run() noexcept override { return persistent_.run(); }

  collective::Persistent persistent_;
};

}  // namespace

Outcome perform_collective(const CollectiveArguments& arguments, runtime::Communicator& communicator, MPI_Comm comm) {
  if (arguments.why_forwarding != nullptr) {
    return forward_blocking(arguments.call.kind, comm, arguments.why_forwarding);
  }
  job()->team_of(communicator).perform(arguments.call);
  return MPI_SUCCESS;
}

Outcome start_collective(const CollectiveArguments& arguments, runtime::Communicator& communicator, MPI_Comm comm,
                         MPI_Request* request) {
  if (arguments.why_forwarding != nullptr) return lending_everything(forward(arguments.why_forwarding));
  require_results(request);
  *request = pending_request(std::make_unique<StartedCollective>(arguments.call, communicator, comm));
  return MPI_SUCCESS;
}

Outcome prepare_collective(const CollectiveArguments& arguments, runtime::Communicator& communicator, MPI_Comm comm,
                           MPI_Request* request) {
  if (arguments.why_forwarding != nullptr) return lending_everything(forward(arguments.why_forwarding));
  require_results(request);
  *request = persistent_request(std::make_unique<PersistentCollective>(arguments.call, communicator, comm));
  return MPI_SUCCESS;
}

Outcome forward_between_hosts(Kind kind, MPI_Comm comm) {
  return forward_blocking(kind, comm, "blocking collectives between hosts stay with the host MPI");
}

runtime::Communicator* find_joined(MPI_Comm comm) {
  runtime::Communicator* communicator = find_communicator(comm);
  return communicator != nullptr && job()->fabric().joins(*communicator->group()) ? communicator : nullptr;
}

Outcome forward_unjoined(MPI_Comm comm) {
  if (find_communicator(comm) == nullptr) return lending_everything(forward_unknown_communicator());
  return lending_everything(forward("Farside has no link between the communicator's hosts"));
}

}  // namespace farside::mpi
