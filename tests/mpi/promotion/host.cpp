// The host, or its peer, may write the buffer of a request at any time.
#include <algorithm>
#include <vector>

#include "exposure.hpp"

namespace test {
namespace {

/// A message that fills the memory below the counter.
MPI_Request send_nines() {
  static const std::vector<long> nines(middle, 9);
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Isend(nines.data(), middle, MPI_LONG, owner, 0, MPI_COMM_WORLD, &request);
  return request;
}

void expect_nines(const long* memory, MPI_Request request) {
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  CHECK(!is_owner() || std::count(memory, memory + middle, 9) == middle);
}

MPI_File open_file() {
  MPI_File file = MPI_FILE_NULL;
  CHECK_EQ(MPI_File_open(MPI_COMM_SELF, "/proc/self/exe", MPI_MODE_RDONLY, MPI_INFO_NULL, &file), MPI_SUCCESS);
  return file;
}

CASE(a_buffer_of_the_hosts_is_not_promoted) {
  for (const bool promoted_first : {false, true}) {
    long* memory = fresh_memory();
    Exposure exposure(memory);
    if (promoted_first) exposure.expect_promoted();
    MPI_Request request = MPI_REQUEST_NULL;
    if (is_owner()) MPI_Irecv(memory, middle, MPI_LONG, 0, 0, MPI_COMM_WORLD, &request);
    exposure.expect_promoted(false);
    expect_nines(memory, is_owner() ? request : send_nines());
  }
}

CASE(the_buffer_of_a_matched_receive_is_not_promoted) {
  long* memory = fresh_memory();
  Exposure exposure(memory);
  exposure.expect_promoted();
  MPI_Request request = is_owner() ? MPI_REQUEST_NULL : send_nines();
  if (MPI_Message message = MPI_MESSAGE_NULL; is_owner()) {
    MPI_Mprobe(0, 0, MPI_COMM_WORLD, &message, MPI_STATUS_IGNORE);
    MPI_Imrecv(memory, middle, MPI_LONG, &message, &request);
  }
  exposure.expect_promoted(false);
  expect_nines(memory, request);
}

CASE(a_wish_waits_for_the_end_of_a_blocking_receive) {
  long* memory = fresh_memory();
  Exposure exposure(memory);
  if (is_owner()) {  // the empty message tells that the call has begun
    MPI_Sendrecv(nullptr, 0, MPI_BYTE, 0, 0, memory, middle, MPI_LONG, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  } else {
    MPI_Recv(nullptr, 0, MPI_BYTE, owner, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    exposure.add(8 * earning);
  }
  CHECK(!is_promoted(memory));
  expect_nines(memory, is_owner() ? MPI_REQUEST_NULL : send_nines());
  exposure.hear_wish();
  CHECK_EQ(is_promoted(memory), is_owner());
}

CASE(nothing_is_promoted_while_a_file_is_open) {
  Exposure exposure(fresh_memory());
  exposure.expect_promoted();
  MPI_File file = open_file();
  exposure.expect_promoted(false);
  MPI_File_close(&file);
  Exposure(fresh_memory()).expect_promoted();
}

// The launch also checks that the report gives this reason, and not that of the file.
CASE(alone_a_request_that_farside_cannot_follow_ends_promotion) {
  Exposure exposure(fresh_memory());
  exposure.expect_promoted();
  MPI_Op own = MPI_OP_NULL;
  MPI_Op_create([](void*, void*, int*, MPI_Datatype*) {}, 1, &own);
  int value = 0;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Iallreduce(MPI_IN_PLACE, &value, 1, MPI_INT, own, MPI_COMM_WORLD, &request);
  MPI_File file = open_file();
  MPI_File_close(&file);
  exposure.expect_promoted(false);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Op_free(&own);
}

}  // namespace
}  // namespace test
