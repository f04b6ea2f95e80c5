// Bad input raises the standard's class through the right handler, and changes nothing.
#include <array>
#include <climits>
#include <csetjmp>
#include <stdexcept>

#include "windows/window.hpp"

using namespace test;

namespace {

constexpr std::array<int, 8> ones{1, 1, 1, 1, 1, 1, 1, 1};

/// Runs `mistakes(window)` on each flavour, with 16 ints a rank and errors returned.
template <class Mistakes>
void make_mistakes(Mistakes mistakes) {
  for_each_flavour<int>(16, [&](Window<int>& window) {
    MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN);
    mistakes(window);
    MPI_Barrier(MPI_COMM_WORLD);
    CHECK(window.holds_only(0));
  });
}

int put_one(const Window<int>& window, int to, int index) {
  return MPI_Put(ones.data(), 1, MPI_INT, to, window.at(next(), index), 1, MPI_INT, window);
}

std::jmp_buf way_out;
volatile int seen = MPI_SUCCESS;

void jump_out(MPI_Win* /*window*/, int* code, ...) {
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

}  // namespace

CASE(outside_the_window) {
  MPI_Datatype sparse = committed_vector(2, 1, 16, MPI_INT);
  make_mistakes([&](Window<int>& window) {
    // Another host's attached memory is known only there, so the error may come with the unlock.
    const auto in_epoch = [&](int index, int count, MPI_Datatype type) {
      MPI_Win_lock(MPI_LOCK_EXCLUSIVE, next(), 0, window);
      const int put = MPI_Put(ones.data(), 2, MPI_INT, next(), window.at(next(), index), count, type, window);
      const int unlock = MPI_Win_unlock(next(), window);
      return put != MPI_SUCCESS ? put : unlock;
    };
    CHECK_ERROR(in_epoch(16, 2, MPI_INT), MPI_ERR_RMA_RANGE);
    CHECK_ERROR(in_epoch(15, 2, MPI_INT), MPI_ERR_RMA_RANGE);
    CHECK_ERROR(in_epoch(0, 1, sparse), MPI_ERR_RMA_RANGE);
  });
  MPI_Type_free(&sparse);
}

CASE(outside_an_epoch) {
  make_mistakes([](Window<int>& window) {
    MPI_Request request = MPI_REQUEST_NULL;
    CHECK_ERROR(put_one(window, next(), 0), MPI_ERR_RMA_SYNC);
    CHECK_ERROR(MPI_Win_unlock(next(), window), MPI_ERR_RMA_SYNC);
    CHECK_ERROR(MPI_Win_unlock_all(window), MPI_ERR_RMA_SYNC);
    CHECK_ERROR(MPI_Win_flush(next(), window), MPI_ERR_RMA_SYNC);
    CHECK_ERROR(MPI_Win_complete(window), MPI_ERR_RMA_SYNC);
    CHECK_ERROR(MPI_Win_wait(window), MPI_ERR_RMA_SYNC);
    MPI_Win_fence(0, window);
    CHECK_ERROR(MPI_Rput(ones.data(), 1, MPI_INT, next(), window.at(next(), 0), 1, MPI_INT, window, &request),
                MPI_ERR_RMA_SYNC);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
  });
}

CASE(bad_arguments) {
  make_mistakes([](Window<int>& window) {
    const int to = next();
    const MPI_Aint at = window.at(to, 0);
    const int* in = ones.data();
    double out = 0;
    CHECK_ERROR(MPI_Win_lock(-5, to, 0, window), MPI_ERR_LOCKTYPE);
    CHECK_ERROR(MPI_Win_lock(MPI_LOCK_SHARED, ranks(), 0, window), MPI_ERR_RANK);
    CHECK_ERROR(MPI_Win_lock_all(MPI_MODE_NOPUT, window), MPI_ERR_ASSERT);
    CHECK_ERROR(MPI_Win_post(MPI_GROUP_NULL, 0, window), MPI_ERR_GROUP);
    MPI_Win_lock_all(0, window);
    CHECK_ERROR(put_one(window, ranks(), 0), MPI_ERR_RANK);
    CHECK_ERROR(put_one(window, INT_MIN, 0), MPI_ERR_RANK);
    CHECK_ERROR(MPI_Put(in, -1, MPI_INT, to, at, 1, MPI_INT, window), MPI_ERR_COUNT);
    CHECK_ERROR(MPI_Put(nullptr, 1, MPI_INT, to, at, 1, MPI_INT, window), MPI_ERR_BUFFER);
    CHECK_ERROR(MPI_Put(in, 1, MPI_DATATYPE_NULL, to, at, 1, MPI_INT, window), MPI_ERR_TYPE);
    CHECK_ERROR(MPI_Put(in, 2, MPI_INT, to, at, 1, MPI_INT, window), MPI_ERR_TYPE);
    CHECK_ERROR(MPI_Put(in, 1, MPI_INT, to, at, 1, MPI_FLOAT, window), MPI_ERR_TYPE);
    CHECK_ERROR(MPI_Accumulate(in, 1, MPI_INT, to, at, 1, MPI_FLOAT, MPI_SUM, window), MPI_ERR_TYPE);
    CHECK_ERROR(MPI_Accumulate(in, 1, MPI_FLOAT, to, at, 1, MPI_FLOAT, MPI_BOR, window), MPI_ERR_OP);
    CHECK_ERROR(MPI_Accumulate(in, 1, MPI_INT, to, at, 1, MPI_INT, MPI_NO_OP, window), MPI_ERR_OP);
    CHECK_ERROR(MPI_Fetch_and_op(in, &out, MPI_INT, to, at, MPI_OP_NULL, window), MPI_ERR_OP);
    CHECK_ERROR(MPI_Compare_and_swap(in, &out, &out, MPI_DOUBLE, to, at, window), MPI_ERR_TYPE);

    MPI_Datatype uncommitted = MPI_DATATYPE_NULL;
    MPI_Type_vector(2, 1, 2, MPI_INT, &uncommitted);
    CHECK_ERROR(MPI_Put(in, 2, MPI_INT, to, at, 1, uncommitted, window), MPI_ERR_TYPE);
    MPI_Type_free(&uncommitted);
    MPI_Win_unlock_all(window);
  });
}

CASE(one_rank_fails_to_make_a_window) {
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &comm);
  MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
  const bool culprit = rank() == ranks() - 1;
  void* base = nullptr;
  MPI_Win window = MPI_WIN_NULL;
  const auto check = [&](int code, int culprits_class) {
    CHECK(code != MPI_SUCCESS && window == MPI_WIN_NULL);
    if (culprit) CHECK_ERROR(code, culprits_class);
  };
  check(MPI_Win_allocate(culprit ? -1 : 8, 1, MPI_INFO_NULL, comm, &base, &window), MPI_ERR_SIZE);
  check(MPI_Win_allocate(culprit ? MPI_Aint{1} << 60 : 8, 1, MPI_INFO_NULL, comm, &base, &window), MPI_ERR_NO_MEM);
  check(MPI_Win_create(&base, 8, culprit ? 0 : 1, MPI_INFO_NULL, comm, &window), MPI_ERR_DISP);
  check(MPI_Win_create_dynamic(MPI_INFO_NULL, comm, culprit ? nullptr : &window), MPI_ERR_ARG);
  { const Window<int> works(Flavour::allocate, 1, comm); }
  MPI_Comm_free(&comm);
}

CASE(the_message_names_call_rank_and_numbers) {
  const Window<int> window(Flavour::allocate, 16);
  MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN);
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Win_lock_all(0, window);
  MPI_Error_string(put_one(window, next(), 777), text.data(), &length);
  MPI_Win_unlock_all(window);
  const std::string message(text.data(), length);
  const Context context(message);
  CHECK(message.find("MPI_Put on rank " + std::to_string(rank())) != std::string::npos);
  CHECK(message.find("777") != std::string::npos);
}

CASE(a_handler_may_jump_or_throw) {
  const Window<int> window(Flavour::allocate, 1);
  set_handler(window, jump_out);
  if (setjmp(way_out) == 0) MPI_Win_unlock_all(window);
  CHECK_EQ(int{seen}, MPI_ERR_RMA_SYNC);

  set_handler(window, throw_out);
  try {
    MPI_Win_lock(-5, 0, 0, window);
  } catch (const std::runtime_error& error) {
    seen = std::stoi(error.what());
  }
  CHECK_EQ(int{seen}, MPI_ERR_LOCKTYPE);
}

CASE(fatal_by_default) {
  const Window<int> window(Flavour::allocate, 16);
  MPI_Win_lock_all(0, window);
  put_one(window, next(), 777);
}
