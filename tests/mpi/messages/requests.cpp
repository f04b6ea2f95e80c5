// Farside's requests among the host's, in every call that takes an array.
#include <dlfcn.h>

#include <array>

#include "messages/support.hpp"

using namespace test;

namespace {

/// Requests of every kind. The two receives stay pending until release().
class Assortment {
 public:
  enum Index { null, finished_get, hosts_receive, our_inactive, our_receive, hosts_inactive, count };

  Assortment() {
    requests.fill(MPI_REQUEST_NULL);
    MPI_Win_lock_all(0, window_);
    MPI_Rget(&fetched_, 1, MPI_INT, rank(), 0, 1, MPI_INT, window_, &requests[finished_get]);
    MPI_Irecv(&plain_, 1, MPI_INT, 0, hosts_receive, MPI_COMM_SELF, &requests[hosts_receive]);
    MPI_Irecv(strided_.data(), 1, type_, 0, our_receive, MPI_COMM_SELF, &requests[our_receive]);
    MPI_Send_init(strided_.data(), 1, type_, 0, 0, MPI_COMM_SELF, &requests[our_inactive]);
    MPI_Send_init(&plain_, 1, MPI_INT, 0, 0, MPI_COMM_SELF, &requests[hosts_inactive]);
  }
  Assortment(const Assortment&) = delete;
  Assortment& operator=(const Assortment&) = delete;
  ~Assortment() {
    CHECK(plain_ == 7 && strided_.front() == 7);
    for (const int done : {finished_get, hosts_receive, our_receive}) CHECK(requests[done] == MPI_REQUEST_NULL);
    MPI_Request_free(&requests[our_inactive]);
    MPI_Request_free(&requests[hosts_inactive]);
    MPI_Type_free(&type_);
    MPI_Win_unlock_all(window_);
  }

  static void release(Index receive) {
    const int seven = 7;
    MPI_Send(&seven, 1, MPI_INT, 0, receive, MPI_COMM_SELF);
  }

  std::array<MPI_Request, count> requests{};
  std::array<MPI_Status, count> statuses{};

 private:
  PrivateWindow window_;
  MPI_Datatype type_ = committed_vector(100, 1, 2, MPI_INT);
  std::array<int, 200> strided_{};
  int fetched_ = 0;
  int plain_ = 0;
};

using A = Assortment;

void check_all_statuses(const Assortment& all) {
  for (const int receive : {A::hosts_receive, A::our_receive}) CHECK_EQ(all.statuses[receive].MPI_TAG, receive);
  for (const int idle : {A::null, A::our_inactive, A::hosts_inactive}) {
    CHECK(all.statuses[idle].MPI_TAG == MPI_ANY_TAG && all.statuses[idle].MPI_SOURCE == MPI_ANY_SOURCE);
  }
}

/// `complete_one()` returns the index that a wait call gave, and `none_ready()` says that a test call found nothing.
void complete_in_turn(Assortment& all, auto complete_one, auto none_ready) {
  CHECK_EQ(complete_one(), int{A::finished_get});
  for (const A::Index receive : {A::hosts_receive, A::our_receive}) {
    CHECK(none_ready());
    A::release(receive);
    CHECK_EQ(complete_one(), int{receive});
    CHECK_EQ(all.statuses[0].MPI_TAG, int{receive});
  }
  CHECK_EQ(complete_one(), MPI_UNDEFINED);
}

}  // namespace

CASE(wait_all) {
  Assortment all;
  A::release(A::our_receive);
  A::release(A::hosts_receive);
  MPI_Waitall(A::count, all.requests.data(), all.statuses.data());
  check_all_statuses(all);
}

CASE(test_all_changes_nothing_until_all_are_done) {
  for (const auto& [first, second] :
       {std::pair{A::our_receive, A::hosts_receive}, {A::hosts_receive, A::our_receive}}) {
    Assortment all;
    const auto before = all.requests;
    int done = 1;
    A::release(first);
    MPI_Testall(A::count, all.requests.data(), &done, all.statuses.data());
    CHECK(done == 0 && all.requests == before);
    A::release(second);
    while (done == 0) MPI_Testall(A::count, all.requests.data(), &done, all.statuses.data());
    check_all_statuses(all);
  }
}

CASE(any) {
  Assortment all;
  int index = 0;
  int done = 0;
  complete_in_turn(
      all, [&] { return MPI_Waitany(A::count, all.requests.data(), &index, all.statuses.data()), index; },
      [&] {
        MPI_Testany(A::count, all.requests.data(), &index, &done, MPI_STATUS_IGNORE);
        return done == 0 && index == MPI_UNDEFINED;
      });
}

CASE(some) {
  Assortment all;
  std::array<int, A::count> indices{};
  int found = 0;
  complete_in_turn(
      all,
      [&] {
        MPI_Waitsome(A::count, all.requests.data(), &found, indices.data(), all.statuses.data());
        return found == 1 ? indices[0] : found;
      },
      [&] {
        return MPI_Testsome(A::count, all.requests.data(), &found, indices.data(), all.statuses.data()), found == 0;
      });
}

// An older host lacks these calls, and then they work only on requests of Farside's.
CASE(get_status_of_arrays_retires_nothing) {
  using Query = int(int, const MPI_Request*, int*, int*, MPI_Status*);
  const auto get_all = reinterpret_cast<int (*)(int, const MPI_Request*, int*, MPI_Status*)>(
      dlsym(RTLD_DEFAULT, "MPI_Request_get_status_all"));
  auto* get_any = reinterpret_cast<Query*>(dlsym(RTLD_DEFAULT, "MPI_Request_get_status_any"));
  auto* get_some = reinterpret_cast<Query*>(dlsym(RTLD_DEFAULT, "MPI_Request_get_status_some"));
  constexpr bool with_hosts = 10 * MPI_VERSION + MPI_SUBVERSION >= 41;
  Assortment all;
  auto asked = all.requests;
  if (!with_hosts) asked[A::hosts_receive] = asked[A::hosts_inactive] = MPI_REQUEST_NULL;
  std::array<int, A::count> indices{};
  int found = 0;
  int done = 1;
  get_all(A::count, asked.data(), &done, all.statuses.data());
  CHECK_EQ(done, 0);
  get_any(A::count, asked.data(), &found, &done, MPI_STATUS_IGNORE);
  CHECK(done != 0 && found == A::finished_get);
  get_some(A::count, asked.data(), &found, indices.data(), all.statuses.data());
  CHECK(found == 1 && indices[0] == A::finished_get);

  A::release(A::our_receive);
  A::release(A::hosts_receive);
  for (done = 0; done == 0;) get_all(A::count, asked.data(), &done, all.statuses.data());
  CHECK_EQ(all.statuses[A::our_receive].MPI_TAG, int{A::our_receive});
  get_some(A::count, asked.data(), &found, indices.data(), all.statuses.data());
  CHECK_EQ(found, with_hosts ? 3 : 2);
  MPI_Waitall(A::count, all.requests.data(), all.statuses.data());
  check_all_statuses(all);
}

CASE(a_stale_handle_is_an_error) {
  const PrivateWindow window;
  int value = 0;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  MPI_Win_lock_all(0, window);
  MPI_Rget(&value, 1, MPI_INT, next(), 0, 1, MPI_INT, window, &request);
  MPI_Request copy = request;
  CHECK_ERROR(MPI_Start(&request), MPI_ERR_REQUEST);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  CHECK_ERROR(MPI_Wait(&copy, MPI_STATUS_IGNORE), MPI_ERR_REQUEST);
  MPI_Win_unlock_all(window);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL);
}
