// Derived datatypes in every form of send and receive. Each side is tried against a plain one, which the host serves.
#include <array>
#include <deque>
#include <numeric>
#include <vector>

#include "messages/support.hpp"

using namespace test;

namespace {

constexpr int gap = -1;
constexpr int tag = 9;

/// Every third int of a buffer.
class Strided {
 public:
  explicit Strided(int count) : cells_(3L * count, gap), type_(committed_vector(count, 1, 3, MPI_INT)) {}
  Strided(int count, int first) : Strided(count) { fill(first); }
  Strided(const Strided&) = delete;
  Strided& operator=(const Strided&) = delete;
  ~Strided() { free_type(); }

  int* data() { return cells_.data(); }
  [[nodiscard]] MPI_Datatype type() const { return type_; }
  void free_type() {
    if (type_ != MPI_DATATYPE_NULL) MPI_Type_free(&type_);
  }
  void fill(int first) {
    for (std::size_t i = 0; i < cells_.size(); i += 3) cells_[i] = first++;
  }
  /// Whether `count` numbers from `first` on have arrived, and nothing else was written.
  [[nodiscard]] bool holds(int count, int first) const {
    for (int i = 0; i < std::ssize(cells_); ++i) {
      if (cells_[i] != (i % 3 == 0 && i / 3 < count ? first + i / 3 : gap)) return false;
    }
    return true;
  }

 private:
  std::vector<int> cells_;
  MPI_Datatype type_;
};

std::vector<int> numbers(int count, int first) {
  std::vector<int> all(count);
  std::iota(all.begin(), all.end(), first);
  return all;
}

/// Runs `body(count)` for a message that is sent eagerly and one that is not, with and without polling.
template <class Body>
void for_each_situation(Body body) {
  const auto both_sizes = [&] {
    for (const int count : {100, 50000}) {
      const Context context("count " + show(count));
      body(count);
      MPI_Barrier(MPI_COMM_WORLD);
    }
  };
  both_sizes();
  const Context context("polling");
  const PrivateWindow window;
  both_sizes();
}

int elements_in(const MPI_Status& status, MPI_Datatype type) {
  int count = 0;
  MPI_Get_elements(&status, type, &count);
  return count;
}

}  // namespace

CASE(every_send_mode_to_a_plain_receive) {
  std::vector<char> room(1 << 20);
  MPI_Buffer_attach(room.data(), static_cast<int>(room.size()));
  for_each_situation([](int count) {
    const auto arrives = [&](auto send) {
      Strided out(count, rank());
      std::vector<int> in(count);
      MPI_Request receiving = MPI_REQUEST_NULL;
      MPI_Irecv(in.data(), count, MPI_INT, previous(), tag, MPI_COMM_WORLD, &receiving);
      MPI_Barrier(MPI_COMM_WORLD);
      send(out);
      MPI_Wait(&receiving, MPI_STATUS_IGNORE);
      CHECK(in == numbers(count, previous()));
    };
    for (auto* send : {MPI_Send, MPI_Bsend, MPI_Ssend, MPI_Rsend}) {
      arrives([&](Strided& out) { send(out.data(), 1, out.type(), next(), tag, MPI_COMM_WORLD); });
    }
    for (auto* post : {MPI_Isend, MPI_Ibsend, MPI_Issend, MPI_Irsend}) {
      arrives([&](Strided& out) {
        MPI_Request request = MPI_REQUEST_NULL;
        post(out.data(), 1, out.type(), next(), tag, MPI_COMM_WORLD, &request);
        out.free_type();
        MPI_Wait(&request, MPI_STATUS_IGNORE);
      });
    }
  });
  void* detached = nullptr;
  int size = 0;
  MPI_Buffer_detach(&detached, &size);
}

CASE(every_receive_of_a_short_plain_message) {
  for_each_situation([](int count) {
    const auto arrives = [&](auto receive) {
      const std::vector<int> out = numbers(count - 7, rank());
      Strided in(count);
      MPI_Request sending = MPI_REQUEST_NULL;
      MPI_Status status{};
      MPI_Isend(out.data(), count - 7, MPI_INT, next(), tag, MPI_COMM_WORLD, &sending);
      receive(in, &status);
      MPI_Wait(&sending, MPI_STATUS_IGNORE);
      CHECK(in.holds(count - 7, previous()) && status.MPI_SOURCE == previous() && status.MPI_TAG == tag);
      CHECK_EQ(elements_in(status, in.type()), count - 7);
    };
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Message message = MPI_MESSAGE_NULL;
    arrives([&](Strided& in, MPI_Status* status) {
      MPI_Recv(in.data(), 1, in.type(), MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, status);
    });
    arrives([&](Strided& in, MPI_Status* status) {
      MPI_Irecv(in.data(), 1, in.type(), previous(), tag, MPI_COMM_WORLD, &request);
      for (int done = 0; done == 0;) MPI_Request_get_status(request, &done, MPI_STATUS_IGNORE);
      CHECK(in.holds(count - 7, previous()));
      MPI_Wait(&request, status);
    });
    arrives([&](Strided& in, MPI_Status* status) {
      MPI_Mprobe(previous(), tag, MPI_COMM_WORLD, &message, MPI_STATUS_IGNORE);
      MPI_Mrecv(in.data(), 1, in.type(), &message, status);
    });
    arrives([&](Strided& in, MPI_Status* status) {
      MPI_Probe(previous(), tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      MPI_Mprobe(previous(), tag, MPI_COMM_WORLD, &message, MPI_STATUS_IGNORE);
      MPI_Imrecv(in.data(), 1, in.type(), &message, &request);
      MPI_Wait(&request, status);
    });
  });
}

CASE(send_receive) {
  for_each_situation([](int count) {
    Strided out(count, rank());
    Strided in(count);
    MPI_Status status{};
    const auto exchange = [&](int to, int from) {
      MPI_Sendrecv(out.data(), 1, out.type(), to, tag, in.data(), 1, in.type(), from, tag, MPI_COMM_WORLD, &status);
    };
    exchange(MPI_PROC_NULL, MPI_PROC_NULL);
    CHECK(in.holds(0, 0) && status.MPI_SOURCE == MPI_PROC_NULL);
    exchange(next(), previous());
    CHECK(in.holds(count, previous()));
    MPI_Sendrecv_replace(in.data(), 1, in.type(), previous(), tag, next(), tag, MPI_COMM_WORLD, &status);
    CHECK(in.holds(count, rank()) && elements_in(status, in.type()) == count);
  });
}

CASE(persistent_requests_see_each_rounds_data) {
  for_each_situation([](int count) {
    Strided out(count);
    Strided in(count);
    std::array<MPI_Request, 2> requests{};
    MPI_Recv_init(in.data(), 1, in.type(), previous(), tag, MPI_COMM_WORLD, requests.data());
    MPI_Send_init(out.data(), 1, out.type(), next(), tag, MPI_COMM_WORLD, &requests[1]);
    in.free_type();
    MPI_Waitall(2, requests.data(), MPI_STATUSES_IGNORE);
    for (int round = 0; round < 3; ++round) {
      out.fill(10 * round + rank());
      MPI_Startall(2, requests.data());
      MPI_Waitall(2, requests.data(), MPI_STATUSES_IGNORE);
      CHECK(in.holds(count, 10 * round + previous()));
    }
    for (MPI_Request& request : requests) MPI_Request_free(&request);
  });
}

CASE(more_under_way_than_is_staged_in_shared_memory) {
  constexpr int count = 1'500'000;  // 6 MB, which hosts fetch in pieces
  std::deque<Strided> buffers;
  std::vector<MPI_Request> requests;
  for (int i = 0; i < 4; ++i) {
    Strided& in = buffers.emplace_back(count);
    Strided& out = buffers.emplace_back(count, 10 * rank() + i);
    MPI_Irecv(in.data(), 1, in.type(), previous(), i, MPI_COMM_WORLD, &requests.emplace_back());
    MPI_Isend(out.data(), 1, out.type(), next(), i, MPI_COMM_WORLD, &requests.emplace_back());
  }
  MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE);
  for (int i = 0; i < 4; ++i) CHECK(buffers[2L * i].holds(count, 10 * previous() + i));
}

CASE(cancelled_receive) {
  Strided in(100);
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Status status{};
  int cancelled = 0;
  MPI_Irecv(in.data(), 1, in.type(), previous(), tag, MPI_COMM_WORLD, &request);
  MPI_Cancel(&request);
  MPI_Wait(&request, &status);
  MPI_Test_cancelled(&status, &cancelled);
  CHECK(cancelled != 0 && in.holds(0, 0));
}

CASE(freed_requests_still_deliver) {
  for_each_situation([](int count) {
    Strided out(count, rank());
    Strided in(count);
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Irecv(in.data(), 1, in.type(), previous(), tag, MPI_COMM_WORLD, &request);
    MPI_Request_free(&request);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Isend(out.data(), 1, out.type(), next(), tag, MPI_COMM_WORLD, &request);
    MPI_Request_free(&request);
    for (int found = 0; !in.holds(count, previous());) MPI_Iprobe(0, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
    MPI_Barrier(MPI_COMM_WORLD);
  });
}

CASE(truncation_reaches_the_communicators_handler) {
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &comm);
  MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
  for_each_situation([&](int count) {
    Strided out(count + 1, 0);
    Strided in(count);
    if (rank() == 1) MPI_Send(out.data(), 1, out.type(), 0, tag, comm);
    if (rank() != 0) return;
    CHECK_ERROR(MPI_Recv(in.data(), 1, in.type(), 1, tag, comm, MPI_STATUS_IGNORE), MPI_ERR_TRUNCATE);
    CHECK(in.holds(count, 0) || in.holds(0, 0));
  });
  MPI_Comm_free(&comm);
}

CASE(errors_in_statuses) {
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  const std::vector<int> out = numbers(101, 0);
  Strided in(100);
  std::array<MPI_Request, 3> requests{MPI_REQUEST_NULL};
  std::array<MPI_Status, 3> statuses{};
  for (MPI_Status& status : statuses) status.MPI_ERROR = MPI_ERR_OTHER;
  MPI_Isend(out.data(), 101, MPI_INT, next(), tag, MPI_COMM_WORLD, &requests[2]);
  MPI_Irecv(in.data(), 1, in.type(), previous(), tag, MPI_COMM_WORLD, &requests[1]);
  CHECK_ERROR(MPI_Waitall(3, requests.data(), statuses.data()), MPI_ERR_IN_STATUS);
  CHECK_ERROR(statuses[1].MPI_ERROR, MPI_ERR_TRUNCATE);
  CHECK(statuses[0].MPI_ERROR == MPI_SUCCESS && statuses[2].MPI_ERROR == MPI_SUCCESS);

  CHECK_ERROR(MPI_Send(in.data(), -1, in.type(), next(), tag, MPI_COMM_WORLD), MPI_ERR_COUNT);
  CHECK_ERROR(MPI_Isend(in.data(), 1, in.type(), ranks(), tag, MPI_COMM_WORLD, requests.data()), MPI_ERR_RANK);
  CHECK_ERROR(MPI_Send(in.data(), 1, MPI_DATATYPE_NULL, next(), tag, MPI_COMM_WORLD), MPI_ERR_TYPE);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL);
}
