// Bad input: the class, the message, and a target that is left as it was.

#include <climits>
#include <csetjmp>
#include <stdexcept>

#include "shapes.hpp"

namespace test {
namespace {

constexpr int cells = 25;

/// Checks the class of an error, and that its message names the call, this rank and all the details.
void expect(int code, int expected_class, const std::string& call, const std::vector<std::string>& details = {}) {
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(code, text.data(), &length);
  const std::string message = text.data();
  const Context context(call + " said \"" + message + '"');
  CHECK_ERROR(code, expected_class);
  CHECK(message.find(call) != std::string::npos);
  CHECK(message.find("on rank " + show(rank())) != std::string::npos);
  for (const std::string& detail : details) CHECK(message.find(detail) != std::string::npos);
}

/// Runs mistakes on each flavour, and checks that they changed nothing and left the window in working order.
void make_mistakes(const std::function<void(const Window&)>& mistakes) {
  for_each_flavour(cells, [&](const Window& window) {
    MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN);
    window.fill(pattern(cells, rank()));
    mistakes(window);
    check_same(window.contents(), pattern(cells, rank()), "the window");
    const Lock lock(window, next(), MPI_LOCK_EXCLUSIVE);
    CHECK_EQ(fetch_and_op(window, next(), 0, MPI_NO_OP), pattern(1, next())[0]);
  });
}

/// Tries every operation on the ints at one place, and hands each call's name and code to `judge`.
void try_each_operation(MPI_Win window, int target, MPI_Aint at, int count,
                        const std::function<void(const char*, int)>& judge) {
  const Cells data(2 * cells, 9);
  Cells result = data;
  const int* from = data.data();
  int* into = result.data();
  MPI_Datatype type = MPI_INT;
  judge("MPI_Put", MPI_Put(from, count, type, target, at, count, type, window));
  judge("MPI_Get", MPI_Get(into, count, type, target, at, count, type, window));
  judge("MPI_Accumulate", MPI_Accumulate(from, count, type, target, at, count, type, MPI_SUM, window));
  judge("MPI_Get_accumulate",
        MPI_Get_accumulate(from, count, type, into, count, type, target, at, count, type, MPI_SUM, window));
  if (count == 1) {
    judge("MPI_Fetch_and_op", MPI_Fetch_and_op(from, into, type, target, at, MPI_SUM, window));
    judge("MPI_Compare_and_swap", MPI_Compare_and_swap(from, from, into, type, target, at, window));
  }
  check_same(result, data, "the result buffer");
}

CASE(error_outside_the_window) {
  make_mistakes([](const Window& window) {
    const bool dynamic = window.flavour() == Flavour::dynamic;
    const auto judge = [&](const char* call, int code) {
      // Only its owner knows what is attached on another host, so there the error comes with the completion.
      if (dynamic && hosts_are_split() && code == MPI_SUCCESS) {
        return expect(MPI_Win_flush(next(), window), MPI_ERR_RMA_RANGE, "MPI_Win_flush");
      }
      expect(code, MPI_ERR_RMA_RANGE, call, {dynamic ? "0x" : "100 bytes", "rank " + show(next())});
    };
    const Lock lock(window, next());
    try_each_operation(window, next(), window.at(next(), cells), 1, judge);
    try_each_operation(window, next(), window.at(next(), cells - 1), 2, judge);
    try_each_operation(window, next(), window.at(next(), 0), cells + 1, judge);
    try_each_operation(window, next(), window.at(next(), 1L << 40), 1, judge);

    const Cells data(6);
    const Shape strided(Shape::strided, 6);
    const Shape backwards(Shape::backwards, 6);
    judge("MPI_Put", MPI_Put(data.data(), 6, MPI_INT, next(), window.at(next(), cells - 11), 1, strided.type, window));
    judge("MPI_Put", MPI_Put(data.data(), 6, MPI_INT, next(), window.at(next(), 9), 6, backwards.type, window));
    if (dynamic) return;
    try_each_operation(window, next(), LONG_MAX / 2 + 1, 1, [](const char* call, int code) {
      expect(code, MPI_ERR_RMA_RANGE, call, {show(LONG_MAX / 2 + 1)});
    });
    try_each_operation(window, next(), -3, 1,
                       [](const char* call, int code) { expect(code, MPI_ERR_DISP, call, {"-3"}); });
  });
}

CASE(error_outside_an_epoch) {
  make_mistakes([](const Window& window) {
    const auto refused = [&] {
      try_each_operation(window, next(), window.at(next(), 0), 1, [](const char* call, int code) {
        expect(code, MPI_ERR_RMA_SYNC, call, {"rank " + show(next())});
      });
    };
    refused();
    for (const Epoch epoch : epochs) {
      window.access_all(epoch, [](int /*target*/) {});
      refused();
      MPI_Barrier(MPI_COMM_WORLD);
    }
    const Lock elsewhere(window, rank());
    refused();
  });
}

CASE(error_closing_what_is_not_open) {
  make_mistakes([](const Window& window) {
    int flag = 0;
    expect(MPI_Win_unlock(next(), window), MPI_ERR_RMA_SYNC, "MPI_Win_unlock");
    expect(MPI_Win_unlock_all(window), MPI_ERR_RMA_SYNC, "MPI_Win_unlock_all");
    expect(MPI_Win_flush(next(), window), MPI_ERR_RMA_SYNC, "MPI_Win_flush");
    expect(MPI_Win_flush_all(window), MPI_ERR_RMA_SYNC, "MPI_Win_flush_all");
    expect(MPI_Win_flush_local(next(), window), MPI_ERR_RMA_SYNC, "MPI_Win_flush_local");
    expect(MPI_Win_flush_local_all(window), MPI_ERR_RMA_SYNC, "MPI_Win_flush_local_all");
    expect(MPI_Win_complete(window), MPI_ERR_RMA_SYNC, "MPI_Win_complete");
    expect(MPI_Win_wait(window), MPI_ERR_RMA_SYNC, "MPI_Win_wait");
    expect(MPI_Win_test(window, &flag), MPI_ERR_RMA_SYNC, "MPI_Win_test");
  });
}

CASE(error_mixing_epochs) {
  make_mistakes([](const Window& window) {
    {
      const Lock lock(window, next());
      MPI_Win handle = window;
      expect(MPI_Win_lock(MPI_LOCK_SHARED, next(), 0, window), MPI_ERR_RMA_SYNC, "MPI_Win_lock");
      expect(MPI_Win_lock_all(0, window), MPI_ERR_RMA_SYNC, "MPI_Win_lock_all");
      expect(MPI_Win_unlock_all(window), MPI_ERR_RMA_SYNC, "MPI_Win_unlock_all");
      expect(MPI_Win_start(MPI_GROUP_EMPTY, 0, window), MPI_ERR_RMA_SYNC, "MPI_Win_start");
      expect(MPI_Win_fence(0, window), MPI_ERR_RMA_SYNC, "MPI_Win_fence");
      expect(MPI_Win_free(&handle), MPI_ERR_RMA_SYNC, "MPI_Win_free");
    }
    window.access_all(Epoch::lock_all, [&](int target) {
      expect(MPI_Win_lock(MPI_LOCK_SHARED, target, 0, window), MPI_ERR_RMA_SYNC, "MPI_Win_lock");
      expect(MPI_Win_unlock(target, window), MPI_ERR_RMA_SYNC, "MPI_Win_unlock");
    });
    MPI_Barrier(MPI_COMM_WORLD);
    window.access_all(Epoch::post_start, [&](int target) {
      int value = 0;
      MPI_Request request = MPI_REQUEST_NULL;
      expect(MPI_Win_post(MPI_GROUP_EMPTY, 0, window), MPI_ERR_RMA_SYNC, "MPI_Win_post");
      expect(MPI_Win_flush(target, window), MPI_ERR_RMA_SYNC, "MPI_Win_flush");
      // Like the hosts, Farside accepts a request-based call in any epoch.
      CHECK_EQ(MPI_Rget(&value, 1, MPI_INT, target, window.at(target, 0), 1, MPI_INT, window, &request), MPI_SUCCESS);
      MPI_Wait(&request, MPI_STATUS_IGNORE);
    });
  });
}

CASE(error_in_a_rank_or_count) {
  make_mistakes([](const Window& window) {
    expect(MPI_Win_lock(MPI_LOCK_SHARED, ranks(), 0, window), MPI_ERR_RANK, "MPI_Win_lock");
    expect(MPI_Win_lock(4242, 0, 0, window), MPI_ERR_LOCKTYPE, "MPI_Win_lock", {"4242"});
    expect(MPI_Win_lock_all(MPI_MODE_NOPUT, window), MPI_ERR_ASSERT, "MPI_Win_lock_all");
    expect(MPI_Win_post(MPI_GROUP_NULL, 0, window), MPI_ERR_GROUP, "MPI_Win_post");
    MPI_Win_lock_all(0, window);
    for (const int bad : {ranks(), -77, INT_MAX, INT_MIN}) {
      const auto judge = [&](const char* call, int code) { expect(code, MPI_ERR_RANK, call, {show(bad)}); };
      try_each_operation(window, bad, 0, 1, judge);
      judge("MPI_Win_flush", MPI_Win_flush(bad, window));
    }
    try_each_operation(window, next(), window.at(next(), 5), -2,
                       [](const char* call, int code) { expect(code, MPI_ERR_COUNT, call, {"-2"}); });
    MPI_Win_unlock_all(window);
  });
}

CASE(error_in_types_or_reduction) {
  MPI_Op own = MPI_OP_NULL;
  MPI_Op_create([](void*, void*, int*, MPI_Datatype*) {}, 1, &own);
  MPI_Datatype uncommitted = MPI_DATATYPE_NULL;
  MPI_Type_contiguous(2, MPI_INT, &uncommitted);
  MPI_Datatype mixed = MPI_DATATYPE_NULL;
  const std::array<MPI_Datatype, 2> members = {MPI_INT, MPI_FLOAT};
  MPI_Type_create_struct(2, std::array{1, 1}.data(), std::array<MPI_Aint, 2>{0, 4}.data(), members.data(), &mixed);
  MPI_Type_commit(&mixed);

  make_mistakes([&](const Window& window) {
    Cells data(8, 9);
    const MPI_Aint at = window.at(next(), 0);
    const auto put = [&](int count, MPI_Datatype type, int target_count, MPI_Datatype target_type) {
      return MPI_Put(data.data(), count, type, next(), at, target_count, target_type, window);
    };
    const auto accumulate = [&](MPI_Datatype type, MPI_Datatype target_type, MPI_Op operation) {
      return MPI_Accumulate(data.data(), 1, type, next(), at, 1, target_type, operation, window);
    };
    const Lock lock(window, next());
    expect(put(3, MPI_INT, 2, MPI_INT), MPI_ERR_TYPE, "MPI_Put", {"12", "8"});
    expect(MPI_Get(data.data(), 2, MPI_INT, next(), at, 3, MPI_INT, window), MPI_ERR_TYPE, "MPI_Get", {"12", "8"});
    expect(put(1, MPI_DATATYPE_NULL, 1, MPI_INT), MPI_ERR_TYPE, "MPI_Put");
    expect(put(1, MPI_INT, 1, MPI_FLOAT), MPI_ERR_TYPE, "MPI_Put");
    expect(MPI_Put(nullptr, 1, MPI_INT, next(), at, 1, MPI_INT, window), MPI_ERR_BUFFER, "MPI_Put");
    expect(put(2, MPI_INT, 1, uncommitted), MPI_ERR_TYPE, "MPI_Put");
    expect(accumulate(MPI_INT, MPI_FLOAT, MPI_SUM), MPI_ERR_TYPE, "MPI_Accumulate");
    expect(accumulate(mixed, mixed, MPI_SUM), MPI_ERR_OP, "MPI_Accumulate");
    expect(MPI_Compare_and_swap(&data[0], &data[2], &data[4], MPI_DOUBLE, next(), at, window), MPI_ERR_TYPE,
           "MPI_Compare_and_swap");
    expect(MPI_Fetch_and_op(&data[0], &data[2], mixed, next(), at, MPI_REPLACE, window), MPI_ERR_TYPE,
           "MPI_Fetch_and_op");
    expect(accumulate(MPI_DOUBLE, MPI_DOUBLE, MPI_BAND), MPI_ERR_OP, "MPI_Accumulate");
    expect(accumulate(MPI_C_DOUBLE_COMPLEX, MPI_C_DOUBLE_COMPLEX, MPI_MAX), MPI_ERR_OP, "MPI_Accumulate");
    for (MPI_Op operation : {own, MPI_MINLOC, MPI_NO_OP, MPI_OP_NULL}) {
      expect(accumulate(MPI_INT, MPI_INT, operation), MPI_ERR_OP, "MPI_Accumulate");
    }
    check_same(data, Cells(8, 9), "the origin's buffer");
  });
  MPI_Type_free(&mixed);
  MPI_Type_free(&uncommitted);
  MPI_Op_free(&own);
}

CASE(error_in_attaching) {
  make_mistakes([](const Window& window) {
    int other = 0;
    if (window.flavour() != Flavour::dynamic) {
      return expect(MPI_Win_attach(window, &other, sizeof other), MPI_ERR_RMA_FLAVOR, "MPI_Win_attach");
    }
    expect(MPI_Win_attach(window, window.base() + 1, sizeof(int)), MPI_ERR_RMA_ATTACH, "MPI_Win_attach");
    expect(MPI_Win_attach(window, &other, -4), MPI_ERR_SIZE, "MPI_Win_attach", {"-4"});
    expect(MPI_Win_attach(window, nullptr, 4), MPI_ERR_BASE, "MPI_Win_attach");
    expect(MPI_Win_detach(window, &other), MPI_ERR_BASE, "MPI_Win_detach");
  });
}

CASE(error_of_one_rank_fails_creation_on_all) {
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &comm);
  MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
  const bool culprit = rank() == ranks() - 1;
  void* base = nullptr;
  MPI_Win window = MPI_WIN_NULL;
  expect(MPI_Win_create(&base, culprit ? -8 : 8, 1, MPI_INFO_NULL, comm, &window), MPI_ERR_SIZE, "MPI_Win_create");
  expect(MPI_Win_create(culprit ? nullptr : &base, 8, 1, MPI_INFO_NULL, comm, &window), MPI_ERR_BASE, "MPI_Win_create");
  expect(MPI_Win_create(&base, 8, culprit ? 0 : 1, MPI_INFO_NULL, comm, &window), MPI_ERR_DISP, "MPI_Win_create");
  for (const auto allocate : {MPI_Win_allocate, MPI_Win_allocate_shared}) {
    expect(allocate(culprit ? 1L << 50 : 8, 1, MPI_INFO_NULL, comm, &base, &window), MPI_ERR_NO_MEM,
           "MPI_Win_allocate");
  }
  const int without_handle = MPI_Win_create_dynamic(MPI_INFO_NULL, comm, culprit ? nullptr : &window);
  CHECK(culprit ? error_class(without_handle) == MPI_ERR_ARG : without_handle != MPI_SUCCESS);
  CHECK(window == MPI_WIN_NULL);
  CHECK_EQ(MPI_Win_allocate(8, 1, MPI_INFO_NULL, comm, &base, &window), MPI_SUCCESS);
  MPI_Win_free(&window);
  MPI_Comm_free(&comm);
}

std::jmp_buf way_out;
MPI_Win volatile seen_on = MPI_WIN_NULL;
volatile int seen = MPI_SUCCESS;

void jump_out(MPI_Win* window, int* code, ...) {
  seen_on = *window;
  seen = *code;
  std::longjmp(way_out, 1);
}

void throw_out(MPI_Win* /*window*/, int* code, ...) { throw std::runtime_error(std::to_string(*code)); }

void set_handler(MPI_Win window, MPI_Win_errhandler_function* function) {
  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
  MPI_Win_create_errhandler(function, &handler);
  MPI_Win_set_errhandler(window, handler);
  MPI_Errhandler_free(&handler);
}

CASE(error_handlers_may_jump_or_throw) {
  const Window window(Flavour::allocate, 1);
  set_handler(window, jump_out);
  if (setjmp(way_out) == 0) MPI_Win_unlock_all(window);
  CHECK_EQ(int{seen}, MPI_ERR_RMA_SYNC);
  CHECK(seen_on == window);

  set_handler(window, throw_out);
  try {
    MPI_Win_lock(-5, 0, 0, window);
  } catch (const std::runtime_error& error) {
    seen = std::stoi(error.what());
  }
  CHECK_EQ(int{seen}, MPI_ERR_LOCKTYPE);
}

CASE(fatal_by_default) {
  const Window window(Flavour::allocate, 16);
  const Lock lock(window, 0);
  fetch_and_op(window, 0, 777, MPI_SUM);
}

}  // namespace
}  // namespace test
