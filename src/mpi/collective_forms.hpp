// The blocking, nonblocking and persistent forms of a collective, from one function that reads its arguments.
#pragma once

#include "mpi/collective_arguments.hpp"
#include "mpi/communicators.hpp"

namespace farside::mpi {

/// Each serves the call, or says why the host must.
Outcome perform_collective(const CollectiveArguments& arguments, runtime::Communicator& communicator, MPI_Comm comm);
Outcome start_collective(const CollectiveArguments& arguments, runtime::Communicator& communicator, MPI_Comm comm,
                         MPI_Request* request);
Outcome prepare_collective(const CollectiveArguments& arguments, runtime::Communicator& communicator, MPI_Comm comm,
                           MPI_Request* request);
/// For a blocking collective whose ranks are on several hosts.
Outcome forward_between_hosts(collective::Kind kind, MPI_Comm comm);
/// Null unless Farside can run nonblocking collectives on the communicator.
runtime::Communicator* find_joined(MPI_Comm comm);
Outcome forward_unjoined(MPI_Comm comm);

template <collective::Kind kind, auto read>
struct Forms;

/// `Parameters` are the standard's, up to the communicator.
template <collective::Kind kind, class... Parameters, void (*read)(CollectiveArguments&, Parameters...)>
struct Forms<kind, read> {
  static Outcome blocking(Parameters... parameters, MPI_Comm comm) {
    runtime::Communicator* communicator = find_communicator(comm);
    if (communicator == nullptr) return forward_unknown_communicator();
    if (communicator->group()->spans_hosts()) return forward_between_hosts(kind, comm);
    CollectiveArguments arguments(kind, comm, *communicator->group());
    read(arguments, parameters...);
    return perform_collective(arguments, *communicator, comm);
  }

  static Outcome nonblocking(Parameters... parameters, MPI_Comm comm, MPI_Request* request) {
    return with_request(start_collective, parameters..., comm, request);
  }

  /// Open MPI 4 has persistent collectives only under `extension`, such as PMPIX_Bcast_init.
  template <SymbolName extension>
  static Outcome persistent(Parameters... parameters, MPI_Comm comm, MPI_Info info, MPI_Request* request) {
    const Outcome outcome = with_request(prepare_collective, parameters..., comm, request);
    if (open_mpi_family && outcome.next == Outcome::Next::forward && host_has<extension>()) {
      const auto host = host_function<extension, int(Parameters..., MPI_Comm, MPI_Info, MPI_Request*)>();
      return forwarded(host(parameters..., comm, info, request), outcome.reason);
    }
    return outcome;
  }

 private:
  static Outcome with_request(decltype(&start_collective) serve, Parameters... parameters, MPI_Comm comm,
                              MPI_Request* request) {
    runtime::Communicator* communicator = find_joined(comm);
    if (communicator == nullptr) return forward_unjoined(comm);
    CollectiveArguments arguments(kind, comm, *communicator->group());
    read(arguments, parameters...);
    return serve(arguments, *communicator, comm, request);
  }
};

}  // namespace farside::mpi

/// Stamps MPI_<name>, MPI_<nonblocking name> and MPI_<name>_init, each with `suffix`. The numbers are how many
/// parameters the three have.
#define FARSIDE_COLLECTIVE(name, nonblocking_name, suffix, arity, arity_1, arity_2, kind, ...)          \
  using Forms##name##suffix = Forms<collective::Kind::kind, __VA_ARGS__>;                               \
  FARSIDE_ENTRY(name##suffix, arity, OnComm<(arity)-1>, Forms##name##suffix::blocking)                  \
  FARSIDE_ENTRY(nonblocking_name##suffix, arity_1, OnComm<(arity)-1>, Forms##name##suffix::nonblocking) \
  FARSIDE_ENTRY(name##_init##suffix, arity_2, OnComm<(arity)-1>,                                        \
                Forms##name##suffix::persistent<"PMPIX_" #name "_init" #suffix>)

/// The same with `int` and with large counts. `read` is a member of the template `Readers<Count, Displacement>`.
#define FARSIDE_COUNTED_COLLECTIVE(name, nonblocking_name, arity, arity_1, arity_2, kind, read)        \
  FARSIDE_COLLECTIVE(name, nonblocking_name, , arity, arity_1, arity_2, kind, Readers<int, int>::read) \
  FARSIDE_COLLECTIVE(name, nonblocking_name, _c, arity, arity_1, arity_2, kind, Readers<MPI_Count, MPI_Aint>::read)
