// Requests of the host's that need care when Farside tests them in place of a wait, or beside its own.
#include <unistd.h>

#include <array>
#include <vector>

#include "messages/support.hpp"

using namespace test;

namespace {

enum class Form { wait_all, wait_any, wait_some, test_all, test_any, test_some };
constexpr std::array all_forms{Form::wait_all, Form::wait_any, Form::wait_some,
                               Form::test_all, Form::test_any, Form::test_some};

using Pair = std::array<MPI_Request, 2>;

/// Completes the active requests. It works on a copy without those that are done, because MPICH 4 takes an inactive
/// persistent collective for active.
void complete(Form form, Pair requests) {
  const Context context("form " + std::to_string(static_cast<int>(form)));
  std::array<MPI_Status, 2> statuses{};
  while (requests != Pair{MPI_REQUEST_NULL, MPI_REQUEST_NULL}) {
    std::array indices{0, 1};
    int done = 1;
    int found = form == Form::wait_all || form == Form::test_all ? 2 : 1;
    if (form == Form::wait_all) MPI_Waitall(2, requests.data(), statuses.data());
    if (form == Form::wait_any) MPI_Waitany(2, requests.data(), indices.data(), statuses.data());
    if (form == Form::wait_some) MPI_Waitsome(2, requests.data(), &found, indices.data(), statuses.data());
    if (form == Form::test_all) MPI_Testall(2, requests.data(), &done, statuses.data());
    if (form == Form::test_any) MPI_Testany(2, requests.data(), indices.data(), &done, statuses.data());
    if (form == Form::test_some) MPI_Testsome(2, requests.data(), &found, indices.data(), statuses.data());
    for (int i = 0; i < found * done; ++i) requests.at(indices.at(i)) = MPI_REQUEST_NULL;
  }
}

#if MPI_VERSION >= 4
/// Runs `round(wait)` in every form, with the host's request alone and beside one of Farside's.
void in_every_form(MPI_Request& request, auto round) {
  const PrivateWindow window;
  for (const Form form : all_forms) {
    if (form == Form::test_all) continue;  // MPICH's own refuses these requests.
    for (const bool mixed : {false, true}) {
      Pair requests{request, MPI_REQUEST_NULL};
      if (mixed) MPI_Ibarrier(MPI_COMM_WORLD, &requests[1]);
      round([&] { complete(form, requests); });
    }
  }
  MPI_Request_free(&request);
}
#endif

}  // namespace

#if MPI_VERSION >= 4
CASE(partitioned_messages) {
  std::array<int, 2> values{};
  MPI_Request request = MPI_REQUEST_NULL;
  if (rank() == 0) MPI_Psend_init(values.data(), 2, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
  if (rank() == 1) MPI_Precv_init(values.data(), 2, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
  int sent = 0;
  in_every_form(request, [&](auto wait) {
    values.fill(rank() == 0 ? sent : -1);
    MPI_Start(&request);
    if (rank() == 0) MPI_Pready_range(0, 1, request);
    wait();
    CHECK(values == std::array{sent, sent});
    ++sent;
  });
}

CASE(persistent_reduction_by_a_users_operation) {
  MPI_Op add = MPI_OP_NULL;
  MPI_Op_create([](void* in, void* out, int*, MPI_Datatype*) { *static_cast<int*>(out) += *static_cast<int*>(in); }, 1,
                &add);
  int mine = 0;
  int sum = 0;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Allreduce_init(&mine, &sum, 1, MPI_INT, add, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
  in_every_form(request, [&](auto wait) {
    ++mine;
    MPI_Start(&request);
    wait();
    CHECK_EQ(sum, mine * ranks());
  });
  MPI_Op_free(&add);
}
#endif

// Rank 1 enters the barrier only when its write is done, for which rank 0 must advance its own.
CASE(a_collective_write_advances_beside_a_pending_barrier) {
  std::array<int, 64> values{};
  values.fill(rank());
  MPI_Datatype interleaved = committed_vector(values.size(), 1, ranks(), MPI_INT);
  MPI_File file = MPI_FILE_NULL;
  int name = getpid();
  MPI_Bcast(&name, 1, MPI_INT, 0, MPI_COMM_WORLD);
  CHECK_EQ(MPI_File_open(MPI_COMM_WORLD, ("interleaved." + std::to_string(name)).c_str(),
                         MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file),
           MPI_SUCCESS);
  MPI_File_set_view(file, rank() * MPI_Offset{sizeof(int)}, MPI_INT, interleaved, "native", MPI_INFO_NULL);
  for (const Form form : all_forms) {
    Pair requests{};
    MPI_File_iwrite_at_all(file, 0, values.data(), values.size(), MPI_INT, &requests[1]);
    if (rank() == 1) MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
    MPI_Ibarrier(MPI_COMM_WORLD, requests.data());
    complete(form, requests);
  }
  decltype(values) written{-1};
  MPI_File_read_at_all(file, 0, written.data(), written.size(), MPI_INT, MPI_STATUS_IGNORE);
  CHECK(written == values);
  MPI_File_close(&file);
  MPI_Type_free(&interleaved);
}

CASE(many_statuses_land_in_their_places) {
  const PrivateWindow window;
  constexpr int count = 150;
  std::vector<int> values(count);
  std::vector<MPI_Request> requests(count);
  std::vector<MPI_Status> statuses(count);
  for (int i = 0; i < count; ++i) MPI_Recv_init(&values[i], 1, MPI_INT, previous(), i, MPI_COMM_WORLD, &requests[i]);
  MPI_Startall(count - 1, &requests[1]);
  for (int i = count - 1; i > 0; --i) MPI_Send(&i, 1, MPI_INT, next(), i, MPI_COMM_WORLD);
  MPI_Waitall(count, requests.data(), statuses.data());
  for (int i = 0; i < count; ++i) CHECK(values[i] == i && statuses[i].MPI_TAG == (i == 0 ? MPI_ANY_TAG : i));

  int index = 0;
  MPI_Waitany(count, requests.data(), &index, &statuses[1]);
  CHECK(index == MPI_UNDEFINED && statuses[1].MPI_TAG == MPI_ANY_TAG);
  for (MPI_Request& request : requests) MPI_Request_free(&request);
}

// MPICH reports a failure while other requests are pending, and Open MPI's MPI_Testall only when all are done.
CASE(a_failure_leaves_each_status_true) {
  const PrivateWindow window;
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  MPI_Datatype strided = committed_vector(100, 1, 2, MPI_INT);
  for (const bool tests_first : {false, true}) {
    for (MPI_Datatype late_type : {MPI_Datatype{MPI_INT}, strided}) {
      enum { truncated, late, marker };
      std::array<int, 200> in{};
      const std::array<int, 2> out{};
      Pair requests{};
      std::array<MPI_Status, 2> statuses{};
      const auto send = [&](int tag, int ints) { MPI_Send(out.data(), ints, MPI_INT, next(), tag, MPI_COMM_WORLD); };
      MPI_Irecv(&in[1], 1, MPI_INT, previous(), truncated, MPI_COMM_WORLD, &requests[truncated]);
      MPI_Irecv(in.data(), 1, late_type, previous(), late, MPI_COMM_WORLD, &requests[late]);
      send(truncated, 2);
      send(marker, 0);
      MPI_Recv(nullptr, 0, MPI_INT, previous(), marker, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      int done = 0;
      int code = tests_first ? MPI_Testall(2, requests.data(), &done, statuses.data()) : MPI_SUCCESS;
      MPI_Barrier(MPI_COMM_WORLD);
      send(late, 1);
      if (code == MPI_SUCCESS) code = MPI_Waitall(2, requests.data(), statuses.data());
      CHECK_ERROR(code, MPI_ERR_IN_STATUS);
      CHECK_ERROR(statuses[truncated].MPI_ERROR, MPI_ERR_TRUNCATE);
      CHECK_ERROR(statuses[late].MPI_ERROR, requests[late] == MPI_REQUEST_NULL ? MPI_SUCCESS : MPI_ERR_PENDING);
      MPI_Wait(&requests[late], MPI_STATUS_IGNORE);
    }
  }
  MPI_Type_free(&strided);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL);
}

// The standard would leave that field alone. But every host's MPI_Waitall writes it, so programs may read it.
CASE(success_shows_in_the_error_fields) {
  const PrivateWindow window;
  for (const int count : {2, 150}) {
    std::vector<MPI_Request> requests(count);
    std::vector<MPI_Status> statuses(count);
    for (MPI_Status& status : statuses) status.MPI_ERROR = MPI_ERR_OTHER;
    for (int i = 0; i < count; ++i) MPI_Irecv(nullptr, 0, MPI_INT, previous(), i, MPI_COMM_WORLD, &requests[i]);
    for (int i = 0; i < count; ++i) MPI_Send(nullptr, 0, MPI_INT, next(), i, MPI_COMM_WORLD);
    MPI_Waitall(count, requests.data(), statuses.data());
    for (const MPI_Status& status : statuses) CHECK_EQ(status.MPI_ERROR, MPI_SUCCESS);
  }
}

CASE(a_failure_leaves_no_inactive_request_pending) {
  const PrivateWindow window;
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  for (const int count : {3, 150}) {
    const int truncated = count / 2;
    std::vector<MPI_Request> requests(count);
    std::vector<MPI_Status> statuses(count);
    std::array<int, 4> values{};
    for (int i = 0; i < count; ++i) {
      statuses[i].MPI_ERROR = MPI_ERR_OTHER;
      (i == truncated ? MPI_Irecv : MPI_Recv_init)(&values[2], 1, MPI_INT, previous(), 0, MPI_COMM_WORLD, &requests[i]);
    }
    MPI_Send(values.data(), 2, MPI_INT, next(), 0, MPI_COMM_WORLD);
    CHECK_ERROR(MPI_Waitall(count, requests.data(), statuses.data()), MPI_ERR_IN_STATUS);
    for (int i = 0; i < count; ++i) {
      CHECK_ERROR(statuses[i].MPI_ERROR, i == truncated ? MPI_ERR_TRUNCATE : MPI_SUCCESS);
      if (i != truncated) MPI_Request_free(&requests[i]);
    }
  }
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL);
}
