// Point-to-point. The host matches and carries every message; Farside may pack it, and polls while it waits.
#include "mpi/payload.hpp"
#include "mpi/polling.hpp"
#include "mpi/promotion.hpp"
#include "mpi/requests.hpp"

namespace farside::mpi {
namespace {

constexpr const char* plain_message = "the host carries plain messages";

Outcome outcome_of(int code, bool staged) { return staged ? Outcome(code) : forwarded(code, plain_message); }

bool host_suffices(auto... types) { return !should_poll() && (!Payload::may_be_staged(types) && ...); }

constexpr auto bypass_blocking = [](const void* /*buffer*/, auto /*count*/, MPI_Datatype type, auto... /*rest*/) {
  return Bypass{host_suffices(type)};
};

constexpr auto bypass_posting = [](const void* buffer, auto count, MPI_Datatype handle, auto... /*rest*/) {
  const Datatype* type = detail::datatypes.find(handle);
  return Bypass{job() != nullptr && type != nullptr && static_cast<std::uint64_t>(count) <= type->plain_limit &&
                job()->fabric().promoter().is_lent(fabric::Addresses::of(buffer, count * type->extent))};
};

MPI_Errhandler handler_of(MPI_Comm comm) {
  MPI_Errhandler handler{};
  HOST(Comm_get_errhandler)(comm, &handler);
  MPI_Errhandler reference = handler;
  HOST(Errhandler_free)(&reference);
  return handler;
}

/// MPICH 4 gives the error of a nonblocking receive to the handler of MPI_COMM_WORLD. The nonblocking form stands in
/// for the blocking one only where that makes no difference.
bool should_poll_receive(MPI_Comm comm) {
  if (!should_poll() || comm == MPI_COMM_NULL) return false;
  if (open_mpi_family || comm == MPI_COMM_WORLD) return true;
  MPI_Errhandler handler = handler_of(comm);
  return (handler == MPI_ERRORS_ARE_FATAL || handler == MPI_ERRORS_RETURN) && handler == handler_of(MPI_COMM_WORLD);
}

/// One of the host's calls that start with a buffer, a count and a datatype.
template <SymbolName name, class Count, class... Rest>
int call_host(const Payload& payload, Rest... rest) {
  const auto count = static_cast<Count>(payload.count());
  return host_function<name, int(void*, Count, MPI_Datatype, Rest...)>()(payload.buffer(), count, payload.type(),
                                                                         rest...);
}

/// Runs `receive(status)` with a status that can be read, and then unpacks.
int receive_into(Payload& payload, MPI_Status* status, auto receive) {
  MPI_Status own{};
  if (status == MPI_STATUS_IGNORE) status = &own;
  payload.expect();
  const int code = receive(status);
  payload.unpack(code, *status);
  return code;
}

enum class Role : std::uint8_t { send, receive, persistent_send, persistent_receive };

/// A staged message under way.
class StagedMessage final : public Operation {
 public:
  StagedMessage(Payload payload, Role role) : payload_(std::move(payload)), role_(role) {}
  StagedMessage(const StagedMessage&) = delete;
  StagedMessage& operator=(const StagedMessage&) = delete;
  ~StagedMessage() override {
    if (inner_ != MPI_REQUEST_NULL) HOST(Request_free)(&inner_);
  }

  [[nodiscard]] const Payload& payload() const noexcept { return payload_; }
  MPI_Request* inner() noexcept { return &inner_; }

  /// Before the host may touch the staged bytes.
  void prepare() { delivers_in_test() ? payload_.expect() : payload_.pack(); }

  bool test() override {
    if (complete_) return true;
    int done = 0;
    const int code = HOST(Test)(&inner_, &done, &status_);
    if (done != 0 || code != MPI_SUCCESS) finish(code);
    return complete_;
  }
  void wait() override {
    if (!complete_) finish(wait_for_host(&inner_, &status_));
  }
  int result(MPI_Status& status) override {
    status = status_;
    return code_;
  }
  void start() override {
    prepare();
    code_ = HOST(Start)(&inner_);
    complete_ = code_ != MPI_SUCCESS;
  }
  void cancel() override {
    if (MPI_Request inner = inner_; !complete_ && inner != MPI_REQUEST_NULL) HOST(Cancel)(&inner);
  }
  [[nodiscard]] bool delivers_in_test() const override {
    return role_ == Role::receive || role_ == Role::persistent_receive;
  }

 private:
  void finish(int code) {
    if (delivers_in_test()) payload_.unpack(code, status_);
    code_ = code;
    complete_ = true;
  }

  Payload payload_;
  Role role_;
  bool complete_ = false;
  int code_ = MPI_SUCCESS;
  MPI_Request inner_ = MPI_REQUEST_NULL;
  MPI_Status status_{};
};

/// `post(payload, request)` is the host's call.
Outcome post_staged(Payload payload, Role role, MPI_Request* request, auto post) {
  if (!payload.staged() || request == nullptr) return forward(plain_message);
  auto message = std::make_unique<StagedMessage>(std::move(payload), role);
  const bool persistent = role == Role::persistent_send || role == Role::persistent_receive;
  if (!persistent) message->prepare();
  if (const int code = post(message->payload(), message->inner()); code != MPI_SUCCESS) return code;
  *request = persistent ? persistent_request(std::move(message)) : pending_request(std::move(message));
  return MPI_SUCCESS;
}

template <SymbolName name, class Count, Role role, class Buffer>
Outcome post(Buffer* buffer, Count count, MPI_Datatype type, int peer, int tag, MPI_Comm comm, MPI_Request* request) {
  lend_to_host(buffer, count, type);
  if (!Payload::may_be_staged(type) || peer == MPI_PROC_NULL || !host_has<name>()) return forward(plain_message);
  return post_staged({buffer, count, type}, role, request, [=](const Payload& payload, MPI_Request* inner) {
    return call_host<name, Count>(payload, peer, tag, comm, inner);
  });
}

template <SymbolName name, class Count>
Outcome post_matched(void* buffer, Count count, MPI_Datatype type, MPI_Message* message, MPI_Request* request) {
  lend_to_host(buffer, count, type);
  if (!Payload::may_be_staged(type) || !host_has<name>()) return forward(plain_message);
  return post_staged({buffer, count, type}, Role::receive, request, [=](const Payload& payload, MPI_Request* inner) {
    return call_host<name, Count>(payload, message, inner);
  });
}

template <SymbolName name, SymbolName nonblocking, class Count>
Outcome send(const void* buffer, Count count, MPI_Datatype type, int to, int tag, MPI_Comm comm) {
  if (host_suffices(type) || to == MPI_PROC_NULL || !host_has<name>()) return forward(plain_message);
  const Payload payload(buffer, count, type);
  payload.pack();
  if (!should_poll()) return outcome_of(call_host<name, Count>(payload, to, tag, comm), payload.staged());
  MPI_Request request{};
  const int code = call_host<nonblocking, Count>(payload, to, tag, comm, &request);
  return outcome_of(code != MPI_SUCCESS ? code : wait_for_host(&request, MPI_STATUS_IGNORE), payload.staged());
}

// Some hosts give a nonblocking receive from MPI_PROC_NULL the wrong status, so those stay blocking.
template <SymbolName name, SymbolName nonblocking, class Count>
Outcome receive(void* buffer, Count count, MPI_Datatype type, int from, int tag, MPI_Comm comm, MPI_Status* status) {
  if (host_suffices(type) || from == MPI_PROC_NULL || !host_has<name>()) return forward(plain_message);
  Payload payload(buffer, count, type);
  const int code = receive_into(payload, status, [&](MPI_Status* filled) {
    if (!should_poll_receive(comm)) return call_host<name, Count>(payload, from, tag, comm, filled);
    MPI_Request request{};
    const int posted = call_host<nonblocking, Count>(payload, from, tag, comm, &request);
    return posted != MPI_SUCCESS ? posted : wait_for_host(&request, filled);
  });
  return outcome_of(code, payload.staged());
}

template <SymbolName name, class Count>
Outcome receive_matched(void* buffer, Count count, MPI_Datatype type, MPI_Message* message, MPI_Status* status) {
  if (!Payload::may_be_staged(type) || !host_has<name>()) return forward(plain_message);
  Payload payload(buffer, count, type);
  const auto host = [&](MPI_Status* filled) { return call_host<name, Count>(payload, message, filled); };
  return outcome_of(receive_into(payload, status, host), payload.staged());
}

/// The host's calls for one width of count.
template <class CountType, SymbolName both, SymbolName in_place, SymbolName isend, SymbolName irecv>
struct Exchanges {
  using Count = CountType;

  static int polling(const Payload& out, int to, int out_tag, const Payload& in, int from, int in_tag, MPI_Comm comm,
                     MPI_Status* status) {
    MPI_Request receiving{};
    MPI_Request sending{};
    if (const int code = call_host<irecv, Count>(in, from, in_tag, comm, &receiving); code != MPI_SUCCESS) return code;
    int sent = call_host<isend, Count>(out, to, out_tag, comm, &sending);
    if (sent != MPI_SUCCESS) HOST(Cancel)(&receiving);
    const int received = wait_for_host(&receiving, status);
    if (sent == MPI_SUCCESS) sent = wait_for_host(&sending, MPI_STATUS_IGNORE);
    return sent != MPI_SUCCESS ? sent : received;
  }

  static Outcome run(const Payload& out, int to, int out_tag, Payload in, int from, int in_tag, MPI_Comm comm,
                     MPI_Status* status) {
    if (to != MPI_PROC_NULL) out.pack();
    const int code = receive_into(in, status, [&](MPI_Status* filled) {
      if (from != MPI_PROC_NULL && should_poll_receive(comm)) {
        return polling(out, to, out_tag, in, from, in_tag, comm, filled);
      }
      return call_host<both, Count>(out, to, out_tag, in.buffer(), static_cast<Count>(in.count()), in.type(), from,
                                    in_tag, comm, filled);
    });
    return outcome_of(code, out.staged() || in.staged());
  }

  static Outcome send_receive(const void* out, Count out_count, MPI_Datatype out_type, int to, int out_tag, void* in,
                              Count in_count, MPI_Datatype in_type, int from, int in_tag, MPI_Comm comm,
                              MPI_Status* status) {
    if (host_suffices(out_type, in_type) || !host_has<both>()) return forward(plain_message);
    return run({out, out_count, out_type}, to, out_tag, {in, in_count, in_type}, from, in_tag, comm, status);
  }

  static Outcome replace(void* buffer, Count count, MPI_Datatype type, int to, int out_tag, int from, int in_tag,
                         MPI_Comm comm, MPI_Status* status) {
    if (!Payload::may_be_staged(type) || !host_has<in_place>()) return forward(plain_message);
    const Payload out(buffer, count, type);
    if (!out.staged()) return forward(plain_message);
    return run(out, to, out_tag, {buffer, count, type}, from, in_tag, comm, status);
  }
};
using SmallExchanges = Exchanges<int, "PMPI_Sendrecv", "PMPI_Sendrecv_replace", "PMPI_Isend", "PMPI_Irecv">;
using LargeExchanges =
    Exchanges<MPI_Count, "PMPI_Sendrecv_c", "PMPI_Sendrecv_replace_c", "PMPI_Isend_c", "PMPI_Irecv_c">;

Outcome probe(int from, int tag, MPI_Comm comm, MPI_Status* status) {
  if (!should_poll()) return forward(plain_message);
  return forwarded(poll_until([&](int* found) { return HOST(Iprobe)(from, tag, comm, found, status); }), plain_message);
}

Outcome probe_matched(int from, int tag, MPI_Comm comm, MPI_Message* message, MPI_Status* status) {
  if (!should_poll()) return forward(plain_message);
  const auto test = [&](int* found) { return HOST(Improbe)(from, tag, comm, found, message, status); };
  return forwarded(poll_until(test), plain_message);
}

/// For the nonblocking probes, on which a program may spin.
template <class... Parameters>
Outcome poll_first(Parameters... /*arguments*/) {
  if (should_poll()) job()->fabric().poll_in_passing();
  return forward(plain_message);
}

}  // namespace

#define FARSIDE_BLOCKING(name, arity, function, nonblocking)                                                 \
  FARSIDE_ENTRY(name, arity, OnComm<5>, function<"PMPI_" #name, "PMPI_" #nonblocking, int>, bypass_blocking) \
  FARSIDE_ENTRY(name##_c, arity, OnComm<5>, function<"PMPI_" #name "_c", "PMPI_" #nonblocking "_c", MPI_Count>)
#define FARSIDE_POSTING(name, role, Buffer)                                                       \
  FARSIDE_ENTRY(name, 7, OnComm<5>, post<"PMPI_" #name, int, Role::role, Buffer>, bypass_posting) \
  FARSIDE_ENTRY(name##_c, 7, OnComm<5>, post<"PMPI_" #name "_c", MPI_Count, Role::role, Buffer>)

FARSIDE_BLOCKING(Send, 6, send, Isend)
FARSIDE_BLOCKING(Bsend, 6, send, Ibsend)
FARSIDE_BLOCKING(Ssend, 6, send, Issend)
FARSIDE_BLOCKING(Rsend, 6, send, Irsend)
FARSIDE_BLOCKING(Recv, 7, receive, Irecv)
FARSIDE_POSTING(Isend, send, const void)
FARSIDE_POSTING(Ibsend, send, const void)
FARSIDE_POSTING(Issend, send, const void)
FARSIDE_POSTING(Irsend, send, const void)
FARSIDE_POSTING(Irecv, receive, void)
FARSIDE_POSTING(Send_init, persistent_send, const void)
FARSIDE_POSTING(Bsend_init, persistent_send, const void)
FARSIDE_POSTING(Ssend_init, persistent_send, const void)
FARSIDE_POSTING(Rsend_init, persistent_send, const void)
FARSIDE_POSTING(Recv_init, persistent_receive, void)
FARSIDE_ENTRY(Mrecv, 5, OnProcess, receive_matched<"PMPI_Mrecv", int>)
FARSIDE_ENTRY(Mrecv_c, 5, OnProcess, receive_matched<"PMPI_Mrecv_c", MPI_Count>)
FARSIDE_ENTRY(Imrecv, 5, OnProcess, post_matched<"PMPI_Imrecv", int>)
FARSIDE_ENTRY(Imrecv_c, 5, OnProcess, post_matched<"PMPI_Imrecv_c", MPI_Count>)
FARSIDE_ENTRY(Sendrecv, 12, OnComm<10>, SmallExchanges::send_receive)
FARSIDE_ENTRY(Sendrecv_c, 12, OnComm<10>, LargeExchanges::send_receive)
FARSIDE_ENTRY(Sendrecv_replace, 9, OnComm<7>, SmallExchanges::replace)
FARSIDE_ENTRY(Sendrecv_replace_c, 9, OnComm<7>, LargeExchanges::replace)
FARSIDE_ENTRY(Probe, 4, OnComm<2>, probe)
FARSIDE_ENTRY(Mprobe, 5, OnComm<2>, probe_matched)
FARSIDE_ENTRY(Iprobe, 5, OnComm<2>, poll_first<int, int, MPI_Comm, int*, MPI_Status*>)
FARSIDE_ENTRY(Improbe, 6, OnComm<2>, poll_first<int, int, MPI_Comm, int*, MPI_Message*, MPI_Status*>)

}  // namespace farside::mpi
