#include "mpi/errors.hpp"

#include <cstdio>
#include <cstring>
#include <new>

#include "base/error.hpp"
#include "mpi/entry.hpp"

namespace farside::mpi {
namespace {

struct Failure {
  int code = MPI_SUCCESS;
  std::array<char, 400> message{};
};
constinit thread_local Failure last_failure;

int class_of(Fault fault) {
  // clang-format off
  switch (fault) {
    case Fault::argument:        return MPI_ERR_ARG;
    case Fault::assertion:       return MPI_ERR_ASSERT;
    case Fault::attach:          return MPI_ERR_RMA_ATTACH;
    case Fault::base:            return MPI_ERR_BASE;
    case Fault::buffer:          return MPI_ERR_BUFFER;
    case Fault::count:           return MPI_ERR_COUNT;
    case Fault::displacement:    return MPI_ERR_DISP;
    case Fault::flavour:         return MPI_ERR_RMA_FLAVOR;
    case Fault::group:           return MPI_ERR_GROUP;
    case Fault::lock_type:       return MPI_ERR_LOCKTYPE;
    case Fault::no_memory:       return MPI_ERR_NO_MEM;
    case Fault::operation:       return MPI_ERR_OP;
    case Fault::range:           return MPI_ERR_RMA_RANGE;
    case Fault::rank:            return MPI_ERR_RANK;
    case Fault::request:         return MPI_ERR_REQUEST;
    case Fault::root:            return MPI_ERR_ROOT;
    case Fault::size:            return MPI_ERR_SIZE;
    case Fault::synchronisation: return MPI_ERR_RMA_SYNC;
    case Fault::topology:        return MPI_ERR_TOPOLOGY;
    case Fault::truncation:      return MPI_ERR_TRUNCATE;
    case Fault::type:            return MPI_ERR_TYPE;
    case Fault::other:           break;
  }
  // clang-format on
  return MPI_ERR_OTHER;
}

bool world_exists() {
  int started = 0;
  int ended = 0;
  HOST(Initialized)(&started);
  HOST(Finalized)(&ended);
  return started != 0 && ended == 0;
}

bool ends_the_job(MPI_Errhandler handler) {
#ifdef OPEN_MPI
  constexpr const char* errors_abort = "ompi_mpi_errors_abort";  // Open MPI 4 has none.
  if (find_host_function(errors_abort) != nullptr && handler == require_host_variable(errors_abort)) return true;
#elif defined(MPI_ERRORS_ABORT)
  if (handler == MPI_ERRORS_ABORT) return true;
#endif
  return handler == MPI_ERRORS_ARE_FATAL;
}

template <class Handle>
int raise(Handle handle, int code, int (*get_handler)(Handle, MPI_Errhandler*), int (*call_handler)(Handle, int)) {
  MPI_Errhandler handler{};
  if (get_handler(handle, &handler) != MPI_SUCCESS) return code;
  if (ends_the_job(handler)) tell_user(last_failure.message.data());
  HOST(Errhandler_free)(&handler);
  call_handler(handle, code);
  return code;
}

Outcome error_string(int code, char* text, int* length) {
  if (code == MPI_SUCCESS || code != last_failure.code) return forward("the error is the host's");
  const int result = HOST(Error_string)(code, text, length);
  if (result != MPI_SUCCESS) return result;
  while (*length > 0 && text[*length - 1] == ' ') --*length;
  std::snprintf(text + *length, MPI_MAX_ERROR_STRING - *length, " (%s)", last_failure.message.data());
  *length = static_cast<int>(std::strlen(text));
  return MPI_SUCCESS;
}

}  // namespace

int note_failure(const char* function, int error_class, const char* message) noexcept {
  auto& text = last_failure.message;
  if (int rank = 0; world_exists() && HOST(Comm_rank)(MPI_COMM_WORLD, &rank) == MPI_SUCCESS) {
    std::snprintf(text.data(), text.size(), "%s on rank %d: %s", function, rank, message);
  } else {
    std::snprintf(text.data(), text.size(), "%s: %s", function, message);
  }
  return last_failure.code = error_class;
}

const char* last_failure_message() noexcept { return last_failure.message.data(); }

int note_failure(const char* function, const std::exception& error) noexcept {
  if (const auto* ours = dynamic_cast<const Error*>(&error)) {
    return note_failure(function, class_of(ours->fault()), error.what());
  }
  if (dynamic_cast<const std::bad_alloc*>(&error) != nullptr) {
    return note_failure(function, MPI_ERR_NO_MEM, "out of memory");
  }
  return note_failure(function, MPI_ERR_INTERN, error.what());
}

int raise_on_window(MPI_Win window, int code) {
  if (window == MPI_WIN_NULL) return raise_on_process(code);
  return raise(window, code, HOST(Win_get_errhandler), HOST(Win_call_errhandler));
}

int raise_on_comm(MPI_Comm comm, int code) {
  if (comm == MPI_COMM_NULL) return raise_on_process(code);
  return raise(comm, code, HOST(Comm_get_errhandler), HOST(Comm_call_errhandler));
}

int raise_on_process(int code) {
  if (!world_exists()) die(last_failure.message.data());
  // MPI-4 moved these errors from MPI_COMM_WORLD to MPI_COMM_SELF. Programs of either age must see them.
  MPI_Errhandler own{};
  HOST(Comm_get_errhandler)(MPI_COMM_SELF, &own);
  MPI_Comm comm = own == MPI_ERRORS_ARE_FATAL ? MPI_COMM_WORLD : MPI_COMM_SELF;
  HOST(Errhandler_free)(&own);
  return raise(comm, code, HOST(Comm_get_errhandler), HOST(Comm_call_errhandler));
}

FARSIDE_ENTRY(Error_string, 3, OnProcess, error_string)

}  // namespace farside::mpi
