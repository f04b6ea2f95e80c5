// Feeds the checker point-to-point messages. No message is changed: the analyser matches sends and receives itself,
// which it can because those of one communicator, sender and tag never overtake each other.
#include <pthread.h>

#include <list>
#include <mutex>

#include "mpi/checked_call.hpp"

namespace farside::mpi {
namespace {

struct Envelope {
  std::shared_ptr<CheckedComm> comm;
  int rank;
  int tag;

  [[nodiscard]] int world_rank() const { return rank >= 0 && rank < std::ssize(comm->peers) ? comm->peers[rank] : -1; }
  [[nodiscard]] Event event(Event::Kind kind) const {
    return {.kind = kind,
            .peer = world_rank(),
            .object = comm->meetings.identity,
            .value = static_cast<std::uint64_t>(tag)};
  }
};

/// The tag follows the rank.
Envelope envelope_at(const CheckedCall& call, std::size_t rank, std::size_t comm) {
  return {checked_comm(call.at<MPI_Comm>(comm)), call.at<int>(rank), call.at<int>(rank + 1)};
}

void send(const Envelope& envelope, const KeptBuffer& buffer) {
  if (envelope.world_rank() < 0) return;
  buffer.touch(false);
  checker()->record(envelope.event(Event::Kind::send));
}

/// The nonblocking receives that are pending, in the order of their posting. One that is waited for out of turn
/// has left the earlier messages to the earlier receives.
class Postings {
 public:
  struct Posting {
    Envelope envelope;
    MPI_Request request;
    pthread_t thread = pthread_self();
  };
  using Place = std::list<Posting>::const_iterator;

  Place add(const Envelope& envelope, MPI_Request request) {
    const std::lock_guard lock(mutex_);
    return pending_.insert(pending_.end(), {envelope, request});
  }

  void remove(Place place) {
    const std::lock_guard lock(mutex_);
    pending_.erase(place);
  }

  /// How many receives before `place`, or of all, have taken a message like this one.
  std::uint64_t ahead(const Envelope& message, std::optional<Place> place) {
    const std::lock_guard lock(mutex_);
    return std::count_if(pending_.cbegin(), place.value_or(pending_.cend()), [&](const Posting& posting) {
      const Envelope& wanted = posting.envelope;
      if (wanted.comm != message.comm) return false;
      if (wanted.rank == message.rank && wanted.tag == message.tag) return true;
      if ((wanted.rank != message.rank && wanted.rank != MPI_ANY_SOURCE) ||
          (wanted.tag != message.tag && wanted.tag != MPI_ANY_TAG)) {
        return false;
      }
      // It has matched some message by now, and only its status tells which. Another thread's may not have.
      if (pthread_equal(posting.thread, pthread_self()) == 0) return false;
      int done = 0;
      MPI_Status status{};
      while (done == 0 && PMPI_Request_get_status(posting.request, &done, &status) == MPI_SUCCESS) continue;
      return done != 0 && status.MPI_SOURCE == message.rank && status.MPI_TAG == message.tag;
    });
  }

 private:
  std::mutex mutex_;
  std::list<Posting> pending_;
};

Postings& postings() {
  static auto* const instance = new Postings;
  return *instance;
}

void receive(const std::shared_ptr<CheckedComm>& comm, const MPI_Status& status, const KeptBuffer& buffer,
             std::optional<Postings::Place> place = {}, std::uint16_t flags = 0) {
  const Envelope message{comm, status.MPI_SOURCE, status.MPI_TAG};
  if (message.world_rank() < 0) return;
  Event event = message.event(Event::Kind::receive);
  event.flags = flags;
  event.scope = postings().ahead(message, place);
  checker()->record(event);
  layout::Array filled = buffer.array.get();
  if (int bytes = 0;
      filled.item->size() > 0 && HOST(Get_count)(&status, MPI_BYTE, &bytes) == MPI_SUCCESS && bytes >= 0) {
    filled.count = std::min(filled.count, bytes / filled.item->size());
  }
  checker()->touch({buffer.base, filled}, true);
}

/// Gives a call whose last argument is its status a real one.
void keep_status(CheckedCall& call) {
  call.statuses.resize(1);
  if (call.at<MPI_Status*>(call.words.size() - 1) == MPI_STATUS_IGNORE) {
    call.words.back() = reinterpret_cast<std::intptr_t>(call.statuses.data());
  }
}

const MPI_Status& status_of(const CheckedCall& call) { return *call.at<MPI_Status*>(call.words.size() - 1); }

/// A buffer of a type that Farside cannot represent goes unchecked, but its message still counts.
KeptBuffer buffer_at(const CheckedCall& call, std::size_t position) {
  try {
    return KeptBuffer(call.buffer(position, position + 1, position + 2));
  } catch (const Error&) {
    return {};
  }
}

void follow_receive(CheckedCall& call, bool persistent) {
  MPI_Request request = *call.at<MPI_Request*>(6);
  const Envelope envelope = envelope_at(call, 3, 5);
  if (envelope.rank == MPI_PROC_NULL) return;
  const auto place = std::make_shared<Postings::Place>();
  const std::function<void()> post = [=] { *place = postings().add(envelope, request); };
  const auto finish = [=, buffer = buffer_at(call, 0)](const MPI_Status& status) {
    int cancelled = 0;
    HOST(Test_cancelled)(&status, &cancelled);
    if (cancelled == 0) receive(envelope.comm, status, buffer, *place);
    postings().remove(*place);
  };
  if (!persistent) post();
  follow_request(request, {persistent ? post : nullptr, finish, true});
}

/// For a blocking call whose communicator is next to last.
Hook receiving(std::size_t buffer, std::optional<std::size_t> destination) {
  return {[=](CheckedCall& call) {
            keep_status(call);
            if (destination) send(envelope_at(call, *destination, call.words.size() - 2), buffer_at(call, 0));
          },
          [=](CheckedCall& call) {
            receive(checked_comm(call.at<MPI_Comm>(call.words.size() - 2)), status_of(call), buffer_at(call, buffer));
          }};
}

Hook probing(bool has_flag, bool takes_message) {
  return {keep_status, [=](CheckedCall& call) {
            if (has_flag && *call.at<int*>(3) == 0) return;
            receive(checked_comm(call.at<MPI_Comm>(2)), status_of(call), {}, {}, takes_message ? 0 : Event::peeks);
          }};
}

}  // namespace

void add_message_hooks(Hooks& hooks) {
  for (const char* name : {"Send", "Bsend", "Ssend", "Rsend", "Isend", "Ibsend", "Issend", "Irsend"}) {
    hooks[name] = {[](CheckedCall& call) { send(envelope_at(call, 3, 5), buffer_at(call, 0)); }, {}};
  }
  for (const char* name : {"Send_init", "Bsend_init", "Ssend_init", "Rsend_init"}) {
    hooks[name] = {{}, [](CheckedCall& call) {
                     const auto start = [envelope = envelope_at(call, 3, 5), buffer = buffer_at(call, 0)] {
                       send(envelope, buffer);
                     };
                     follow_request(*call.at<MPI_Request*>(6), {start, [](const MPI_Status&) {}});
                   }};
  }
  hooks["Recv"] = receiving(0, {});
  hooks["Sendrecv"] = receiving(5, 3);
  hooks["Sendrecv_replace"] = receiving(0, 3);
  hooks["Irecv"] = {{}, [](CheckedCall& call) { follow_receive(call, false); }};
  hooks["Recv_init"] = {{}, [](CheckedCall& call) { follow_receive(call, true); }};
  hooks["Probe"] = probing(false, false);
  hooks["Iprobe"] = probing(true, false);
  hooks["Mprobe"] = probing(false, true);
  hooks["Improbe"] = probing(true, true);
}

}  // namespace farside::mpi
