// Feeds the checker collective calls. They order ranks only along the flow of their data: MPI lets the root leave a
// broadcast before the others have entered it.
#include <cctype>

#include "mpi/checked_call.hpp"
#include "mpi/topology.hpp"
#include "runtime/communicator.hpp"

namespace farside::mpi {
namespace {

enum class Flow : std::uint8_t { all, from_root, to_root, prefix, neighbours };
enum class Counts : std::uint8_t { none, one, own_of_many, one_for_each_source };

/// Positions are those in the blocking form, where the communicator comes last and a root just before it.
struct Collective {
  const char* name;
  std::size_t arity;
  Flow flow;
  Counts counts;
  std::size_t count;
  bool reduces = false;  ///< it begins with a send buffer, a receive buffer, a count and a type
};

constexpr Collective collectives[] = {
    {"Barrier", 1, Flow::all, Counts::none, 0},
    {"Bcast", 5, Flow::from_root, Counts::one, 1},
    {"Scatter", 8, Flow::from_root, Counts::one, 4},
    {"Scatterv", 9, Flow::from_root, Counts::one, 5},
    {"Gather", 8, Flow::to_root, Counts::one, 4},
    {"Gatherv", 9, Flow::to_root, Counts::one_for_each_source, 4},
    {"Reduce", 7, Flow::to_root, Counts::one, 2, true},
    {"Allgather", 7, Flow::all, Counts::one, 4},
    {"Allgatherv", 8, Flow::all, Counts::one_for_each_source, 4},
    {"Alltoall", 7, Flow::all, Counts::one, 4},
    {"Alltoallv", 9, Flow::all, Counts::one_for_each_source, 5},
    {"Alltoallw", 9, Flow::all, Counts::one_for_each_source, 5},
    {"Allreduce", 6, Flow::all, Counts::one, 2, true},
    {"Reduce_scatter_block", 6, Flow::all, Counts::one, 2},
    {"Reduce_scatter", 6, Flow::all, Counts::own_of_many, 2},
    {"Scan", 6, Flow::prefix, Counts::one, 2, true},
    {"Exscan", 6, Flow::prefix, Counts::one, 2, true},
    {"Neighbor_allgather", 7, Flow::neighbours, Counts::one, 4},
    {"Neighbor_allgatherv", 8, Flow::neighbours, Counts::one_for_each_source, 4},
    {"Neighbor_alltoall", 7, Flow::neighbours, Counts::one, 4},
    {"Neighbor_alltoallv", 9, Flow::neighbours, Counts::one_for_each_source, 5},
    {"Neighbor_alltoallw", 9, Flow::neighbours, Counts::one_for_each_source, 5},
};

/// One rank's part in a collective call.
class Part {
 public:
  Part(const Collective& collective, const CheckedCall& call)
      : comm_(checked_comm(call.at<MPI_Comm>(collective.arity - 1))) {
    if (comm_->meetings.members == 0) fail(Fault::argument, "the communicator is not Farside's");
    const bool rooted = collective.flow == Flow::from_root || collective.flow == Flow::to_root;
    const int root = rooted ? call.at<int>(collective.arity - 2) : comm_->self;
    if (root < 0 || root >= comm_->meetings.members) fail(Fault::root, "no such root");
    const bool receives = !rooted || (comm_->self == root) == (collective.flow == Flow::to_root);
    if (receives) find_sources(collective, call, root);
    try {
      find_buffers(collective, call, receives);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): its data goes unchecked, but the call still orders
    }
  }

  [[nodiscard]] Meetings& meetings() const { return comm_->meetings; }

  std::uint64_t enter(Meetings& meetings) const {
    read_.touch(false);
    return meetings.arrive();
  }

  void leave(const Meetings& meetings, std::uint64_t number) const {
    if (from_all_) {
      meetings.leave(number);
    } else {
      checker()->record(
          {.kind = Event::Kind::leave, .flags = Event::listed, .object = meetings.identity, .value = number}, sources_);
    }
    written_.touch(true);
  }

 private:
  void find_sources(const Collective& collective, const CheckedCall& call, int root) {
    const auto count = [&](std::size_t index) -> std::int64_t {
      if (collective.counts == Counts::none) return 1;
      if (collective.counts == Counts::one) return call.words[collective.count];
      if (collective.counts == Counts::own_of_many) index = comm_->self;
      if (call.words[collective.count] == 0) return 0;
      return call.large ? call.at<const MPI_Count*>(collective.count)[index]
                        : call.at<const int*>(collective.count)[index];
    };
    const auto add = [&](int rank, std::size_t index) {
      if (rank < 0 || count(index) == 0) return;
      const auto world = static_cast<std::uint64_t>(comm_->peers[rank]);
      if (sources_.empty() || sources_.back().end != world) sources_.push_back({world, world});
      ++sources_.back().end;
    };
    if (collective.flow == Flow::from_root) {
      add(root, 0);
    } else if (collective.flow == Flow::neighbours) {
      std::vector<int> targets;
      std::vector<int> neighbours;
      query_neighbours(call.at<MPI_Comm>(collective.arity - 1), comm_->self, targets, neighbours);
      for (std::size_t i = 0; i < neighbours.size(); ++i) add(neighbours[i], i);
    } else if (collective.flow != Flow::prefix && collective.counts != Counts::one_for_each_source) {
      from_all_ = count(0) != 0;
    } else {
      const int end = collective.flow == Flow::prefix ? comm_->self : comm_->meetings.members;
      for (int rank = 0; rank < end; ++rank) add(rank, rank);
    }
  }

  void find_buffers(const Collective& collective, const CheckedCall& call, bool receives) {
    if (collective.reduces) {
      read_ = KeptBuffer(call.buffer(call.at<void*>(0) == MPI_IN_PLACE ? 1 : 0, 2, 3));
      if (from_all_ || !sources_.empty()) written_ = KeptBuffer(call.buffer(1, 2, 3));
    } else if (std::string_view(collective.name) == "Bcast") {
      (receives ? written_ : read_) = KeptBuffer(call.buffer(0, 1, 2));
    }
  }

  std::shared_ptr<CheckedComm> comm_;
  bool from_all_ = false;
  std::vector<model::Range> sources_;  ///< world ranks
  KeptBuffer read_;
  KeptBuffer written_;
};

MPI_Request request_of(const CheckedCall& call) { return *call.at<MPI_Request*>(call.words.size() - 1); }

/// Persistent collectives may be started in any order, so each has a sequence of its own.
void follow_persistent(const Part& part, MPI_Request request) {
  Meetings& parent = part.meetings();
  const auto own = std::make_shared<Meetings>(
      Meetings{runtime::Communicator::derive_identity(parent.identity, ++parent.held), parent.members});
  follow_request(request, {[=] { part.enter(*own); }, [=](const MPI_Status&) { part.leave(*own, own->held); }});
}

}  // namespace

void add_collective_hooks(Hooks& hooks) {
  for (const Collective& collective : collectives) {
    const auto enter = [&](CheckedCall& call) {
      const Part part(collective, call);
      call.note = part.enter(part.meetings());
    };
    const std::string name = collective.name;
    hooks[name] = {enter, [&](CheckedCall& call) {
                     const Part part(collective, call);
                     part.leave(part.meetings(), call.note);
                   }};
    const std::string nonblocking = std::string{'I', static_cast<char>(std::tolower(name[0]))} + name.substr(1);
    hooks[nonblocking] = {enter, [&](CheckedCall& call) {
                            const auto finish = [part = Part(collective, call), number = call.note](const MPI_Status&) {
                              part.leave(part.meetings(), number);
                            };
                            follow_request(request_of(call), {{}, finish});
                          }};
    hooks[name + "_init"] = {{},
                             [&](CheckedCall& call) { follow_persistent(Part(collective, call), request_of(call)); }};
  }
}

}  // namespace farside::mpi
