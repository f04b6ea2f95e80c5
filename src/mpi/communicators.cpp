#include "mpi/communicators.hpp"

#include <mutex>
#include <numeric>

#include "mpi/polling.hpp"
#include "mpi/world.hpp"

namespace farside::mpi {
namespace {

using runtime::Communicator;

constexpr const char* made_by_host = "the host makes communicators";

std::vector<int> world_ranks_of(MPI_Comm comm) {
  if (comm == MPI_COMM_WORLD) {
    std::vector<int> all(world().size());
    std::iota(all.begin(), all.end(), 0);
    return all;
  }
  return translate_group(HostGroup(comm).handle(), world().group());
}

void track(MPI_Comm comm, std::uint64_t identity) {
  auto tracked = std::make_unique<TrackedComm>();
  tracked->identity = identity;
  delete tracked_comms.erase(comm);  // in case the host freed an earlier one by a private path
  tracked_comms.insert(comm, tracked.release());
}

/// For a constructor that every member of the parent calls: all count it, and so derive the same identity. The
/// results of one split share theirs, but no member.
template <SymbolName name, std::size_t result_position, class... Parameters>
Outcome derive(MPI_Comm parent, Parameters... arguments) {
  TrackedComm* tracked = tracked_comms.find(parent);
  if (tracked == nullptr || !host_has<name>()) return forward(made_by_host);
  const std::uint64_t identity = Communicator::derive_identity(~tracked->identity, ++tracked->children);
  const int code = host_function<name, int(MPI_Comm, Parameters...)>()(parent, arguments...);
  const MPI_Comm* child = std::get<result_position - 1>(std::tie(arguments...));
  if (code == MPI_SUCCESS && *child != MPI_COMM_NULL) track(*child, identity);
  return forwarded(code, made_by_host);
}

/// For a blocking constructor with no such parent: the first member picks the identity.
Outcome adopt(int code, const MPI_Comm* comm) {
  if (code != MPI_SUCCESS || *comm == MPI_COMM_NULL) return forwarded(code, made_by_host);
  const std::vector<int> ranks = world_ranks_of(*comm);
  if (std::find(ranks.begin(), ranks.end(), MPI_UNDEFINED) != ranks.end()) return forwarded(code, made_by_host);

  static constinit std::atomic<std::uint64_t> adopted{0};
  std::uint64_t identity = Communicator::derive_identity(Communicator::derive_identity(0, world().rank()), ++adopted);
  MPI_Request request{};
  expect_success(HOST(Ibcast)(&identity, 1, MPI_UINT64_T, 0, *comm, &request), "name a communicator");
  expect_success(wait_for_host(&request, MPI_STATUS_IGNORE), "name a communicator");
  track(*comm, identity);
  return forwarded(code, made_by_host);
}

Outcome create_group(MPI_Comm parent, MPI_Group group, int tag, MPI_Comm* comm) {
  if (tracked_comms.find(parent) == nullptr) return forward(made_by_host);
  return adopt(HOST(Comm_create_group)(parent, group, tag, comm), comm);
}

Outcome merge(MPI_Comm inter, int high, MPI_Comm* comm) {
  if (job() == nullptr) return forward(made_by_host);
  return adopt(HOST(Intercomm_merge)(inter, high, comm), comm);
}

/// The entry goes first, since another thread may be given the same handle as soon as the host has freed it.
template <SymbolName name>
Outcome release(MPI_Comm* comm) {
  std::unique_ptr<TrackedComm> tracked(comm == nullptr ? nullptr : tracked_comms.erase(*comm));
  if (tracked == nullptr) return forward(made_by_host);
  MPI_Comm handle = *comm;
  const int code = host_function<name, int(MPI_Comm*)>()(comm);
  if (code != MPI_SUCCESS) tracked_comms.insert(handle, tracked.release());
  return forwarded(code, made_by_host);
}

}  // namespace

Communicator* TrackedComm::first_use(MPI_Comm comm) {
  auto made = std::make_unique<Communicator>(job()->make_group(world_ranks_of(comm)), identity);
  static constinit std::mutex publishing;
  const std::lock_guard lock(publishing);
  if (owner == nullptr) owner = std::move(made);
  used.store(owner.get(), std::memory_order_release);
  return owner.get();
}

void track_predefined_communicators() {
  track(MPI_COMM_WORLD, 1);
  track(MPI_COMM_SELF, 2);
}

void forget_communicators() noexcept { tracked_comms.delete_all(); }

using Ints = const int*;

#define FARSIDE_DERIVE(name, arity, result_position, ...) \
  FARSIDE_ENTRY(name, arity, OnComm<0>, derive<"PMPI_" #name, result_position, __VA_ARGS__>)

// clang-format off
FARSIDE_DERIVE(Comm_dup,                    2, 1, MPI_Comm*)
FARSIDE_DERIVE(Comm_dup_with_info,          3, 2, MPI_Info, MPI_Comm*)
FARSIDE_DERIVE(Comm_idup,                   3, 1, MPI_Comm*, MPI_Request*)
FARSIDE_DERIVE(Comm_idup_with_info,         4, 2, MPI_Info, MPI_Comm*, MPI_Request*)
FARSIDE_DERIVE(Comm_create,                 3, 2, MPI_Group, MPI_Comm*)
FARSIDE_DERIVE(Comm_split,                  4, 3, int, int, MPI_Comm*)
FARSIDE_DERIVE(Comm_split_type,             5, 4, int, int, MPI_Info, MPI_Comm*)
FARSIDE_DERIVE(Cart_create,                 6, 5, int, Ints, Ints, int, MPI_Comm*)
FARSIDE_DERIVE(Cart_sub,                    3, 2, Ints, MPI_Comm*)
FARSIDE_DERIVE(Graph_create,                6, 5, int, Ints, Ints, int, MPI_Comm*)
FARSIDE_DERIVE(Dist_graph_create,           9, 8, int, Ints, Ints, Ints, Ints, MPI_Info, int, MPI_Comm*)
FARSIDE_DERIVE(Dist_graph_create_adjacent, 10, 9, int, Ints, Ints, int, Ints, Ints, MPI_Info, int, MPI_Comm*)
// clang-format on
FARSIDE_ENTRY(Comm_create_group, 4, OnComm<0>, create_group)
FARSIDE_ENTRY(Intercomm_merge, 3, OnComm<0>, merge)
FARSIDE_ENTRY(Comm_free, 1, OnProcess, release<"PMPI_Comm_free">)
FARSIDE_ENTRY(Comm_disconnect, 1, OnProcess, release<"PMPI_Comm_disconnect">)

}  // namespace farside::mpi
