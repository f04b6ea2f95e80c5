#include "mpi/promotion.hpp"

#include <pthread.h>

namespace farside::mpi {
namespace {

constinit std::atomic<pthread_t> promoting_thread{};

fabric::Promoter* promoter() noexcept { return job() == nullptr ? nullptr : &job()->fabric().promoter(); }

/// For a call that makes a request which Farside doesn't follow.
template <class... Parameters>
Outcome unfollowed(Parameters... /*arguments*/) {
  return lending_everything(forward("the host carries plain messages"));
}

template <class Count>
constexpr auto exchange = unfollowed<const void*, Count, MPI_Datatype, int, int, void*, Count, MPI_Datatype, int, int,
                                     MPI_Comm, MPI_Request*>;
template <class Count>
constexpr auto exchange_in_place = unfollowed<void*, Count, MPI_Datatype, int, int, int, int, MPI_Comm, MPI_Request*>;

constexpr const char* hosts_file = "files are the host's";
constexpr const char* file_is_open = "an MPI file is open";

// A file's operations may run behind the program's back for as long as it is open.
Outcome open_file(MPI_Comm comm, const char* name, int mode, MPI_Info info, MPI_File* file) {
  if (promoter() == nullptr) return forward(hosts_file);
  promoter()->forbid(file_is_open);
  const int code = HOST(File_open)(comm, name, mode, info, file);
  if (code != MPI_SUCCESS) promoter()->allow(file_is_open);
  return forwarded(code, hosts_file);
}

Outcome close_file(MPI_File* file) {
  const int code = HOST(File_close)(file);
  if (code == MPI_SUCCESS && promoter() != nullptr) promoter()->allow(file_is_open);
  return forwarded(code, hosts_file);
}

}  // namespace

bool is_promoting_thread() noexcept { return pthread_equal(promoting_thread, pthread_self()) != 0; }

void enable_promotion() {
  promoting_thread = pthread_self();
  promoter()->take_ownership();
  // A child must get a snapshot of private memory, which a shared mapping can't give.
  const auto before_fork = [] {
    if (is_promoting_thread() && promoter() != nullptr) promoter()->demote_all();
  };
  pthread_atfork(before_fork, nullptr, nullptr);
}

const Datatype* detail::learn_datatype_quietly(MPI_Datatype handle) noexcept {
  try {
    return &learn_datatype(handle);
  } catch (const std::exception&) {
    return nullptr;
  }
}

Outcome lending_everything(Outcome forwarding) noexcept {
  if (promoter() != nullptr) promoter()->forbid("the host has a window or a request that Farside can't follow");
  return forwarding;
}

FARSIDE_ENTRY(Isendrecv, 12, OnComm<10>, exchange<int>)
FARSIDE_ENTRY(Isendrecv_c, 12, OnComm<10>, exchange<MPI_Count>)
FARSIDE_ENTRY(Isendrecv_replace, 9, OnComm<7>, exchange_in_place<int>)
FARSIDE_ENTRY(Isendrecv_replace_c, 9, OnComm<7>, exchange_in_place<MPI_Count>)
FARSIDE_ENTRY(Precv_init, 9, OnComm<6>,
              unfollowed<void*, int, MPI_Count, MPI_Datatype, int, int, MPI_Comm, MPI_Info, MPI_Request*>)
FARSIDE_ENTRY(Psend_init, 9, OnComm<6>,
              unfollowed<const void*, int, MPI_Count, MPI_Datatype, int, int, MPI_Comm, MPI_Info, MPI_Request*>)
FARSIDE_ENTRY(File_open, 5, OnComm<0>, open_file)
FARSIDE_ENTRY(File_close, 1, OnProcess, close_file)

}  // namespace farside::mpi
