#include "mpi/checking.hpp"

#include <mutex>

#include "mpi/checked_call.hpp"
#include "mpi/communicators.hpp"
#include "mpi/datatypes.hpp"
#include "mpi/windows.hpp"
#include "mpi/world.hpp"

namespace farside::mpi {
namespace {

using runtime::Communicator;

constinit check::Recorder* the_checker = nullptr;
constinit MPI_Win ticket_window{};

std::uint64_t draw_ticket(int rank) {
  const std::uint64_t one = 1;
  std::uint64_t ticket = 0;
  PMPI_Fetch_and_op(&one, &ticket, MPI_UINT64_T, rank, 0, MPI_SUM, ticket_window);
  PMPI_Win_flush(rank, ticket_window);
  return ticket;
}

CheckedComm describe(MPI_Comm comm) {
  if (const Communicator* known = find_communicator(comm)) {
    const Group& group = *known->group();
    return {{identity_for_checker(*known), group.size()},
            {group.world_ranks().begin(), group.world_ranks().end()},
            group.self()};
  }
  if (comm == MPI_COMM_NULL) fail(Fault::argument, "the communicator is null");
  int inter = 0;
  MPI_Group peers{};
  expect_success(HOST(Comm_test_inter)(comm, &inter), "read a communicator");
  expect_success((inter != 0 ? HOST(Comm_remote_group) : HOST(Comm_group))(comm, &peers), "read a communicator");
  CheckedComm result{{}, translate_group(peers, world().group())};
  HOST(Group_free)(&peers);
  return result;
}

class Feed final : public CallObserver {
 public:
  Feed() {
    for (auto* add : {add_window_hooks, add_message_hooks, add_collective_hooks, add_request_hooks}) add(hooks_);
    hooks_["Comm_free"] = hooks_["Comm_disconnect"] = {[this](CheckedCall& call) {
                                                         const std::lock_guard lock(mutex_);
                                                         if (const auto* handle = call.at<MPI_Comm*>(0))
                                                           comms_.erase(*handle);
                                                       },
                                                       {}};
  }

  void before(Call& call) noexcept override {
    call.recorded = recorder_->enter(call.function, call.return_address);
    if (call.recorded) run(call, &Hook::before);
  }

  void after(const Call& call, int code) noexcept override {
    if (call.recorded && code == MPI_SUCCESS && the_checker != nullptr) run(call, &Hook::after);
    recorder_->leave();
  }

  void refused(const Call& call, int code) noexcept override {
    if (call.recorded && code == MPI_ERR_RMA_SYNC) {
      const std::string_view message = last_failure_message();
      recorder_->misuse(message.substr(message.find(": ") + 2));
    }
    recorder_->leave();
  }

  std::shared_ptr<CheckedComm> comm(MPI_Comm handle) {
    const std::lock_guard lock(mutex_);
    const auto found = comms_.find(handle);
    return found != comms_.end() ? found->second : comms_[handle] = std::make_shared<CheckedComm>(describe(handle));
  }

 private:
  struct Binding {
    const Hook* hook;
    bool large;
  };

  const Binding& bind(const char* function) {
    if (const Binding* known = bindings_.find(function)) return *known;
    std::string_view name = function + std::string_view("MPI_").size();
    const bool large = name.ends_with("_c");
    if (large) name.remove_suffix(2);
    const auto hook = hooks_.find(name);
    return *bindings_.insert(function, new Binding{hook == hooks_.end() ? nullptr : &hook->second, large});
  }

  void run(const Call& call, std::function<void(CheckedCall&)> Hook::*stage) noexcept {
    // Never freed, since a thread may call MPI from its last destructor.
    static constinit thread_local CheckedCall* checked = nullptr;
    try {
      const Binding& binding = bind(call.function);
      if (binding.hook == nullptr || !(binding.hook->*stage)) return;
      if (checked == nullptr) checked = new CheckedCall;
      checked->words = call.arguments;
      checked->large = binding.large;
      (binding.hook->*stage)(*checked);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the call itself refuses the argument
    }
  }

  check::Recorder* recorder_ = the_checker;
  Hooks hooks_;
  HandleTable<const char*, Binding> bindings_;
  std::mutex mutex_;
  std::map<MPI_Comm, std::shared_ptr<CheckedComm>> comms_;
};

constinit Feed* the_feed = nullptr;

}  // namespace

layout::Source CheckedCall::buffer(std::size_t base, std::size_t count, std::size_t type) const {
  if (words[count] == 0) return {nullptr, layout::byte_array(0)};
  return {at<const std::byte*>(base), find_datatype(at<MPI_Datatype>(type)).array(words[count])};
}

std::uint64_t Meetings::arrive() {
  checker()->record({.kind = Event::Kind::arrive, .peer = members, .object = identity, .value = ++held});
  return held;
}

void Meetings::leave(std::uint64_t number, std::uint16_t flags) const {
  checker()->record({.kind = Event::Kind::leave, .flags = flags, .object = identity, .value = number});
}

std::shared_ptr<CheckedComm> checked_comm(MPI_Comm comm) { return the_feed->comm(comm); }

check::Recorder* checker() noexcept { return the_checker; }

void start_checking() {
  check::Recorder* recorder = check::find_recorder();
  if (recorder == nullptr || was_spawned()) return;

  std::uint64_t* counter = nullptr;
  PMPI_Win_allocate(sizeof *counter, sizeof *counter, MPI_INFO_NULL, MPI_COMM_WORLD, &counter, &ticket_window);
  *counter = 0;
  PMPI_Win_fence(MPI_MODE_NOSUCCEED, ticket_window);
  PMPI_Win_lock_all(MPI_MODE_NOCHECK, ticket_window);
  recorder->start(world().rank(), world().size(), draw_ticket);
  the_checker = recorder;
  observe_calls(the_feed = new Feed);
}

void stop_checking() {
  if (the_checker == nullptr) return;
  observe_calls(nullptr);
  the_checker->enter("MPI_Finalize", nullptr);
  check_windows_at_end();
  the_checker->leave();
  std::exchange(the_checker, nullptr)->stop();
  PMPI_Win_unlock_all(ticket_window);
  PMPI_Win_free(&ticket_window);
}

}  // namespace farside::mpi
