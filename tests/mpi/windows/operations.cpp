// Every operation, on every flavour of window, in every kind of epoch.

#include <algorithm>
#include <cstring>

#include "shapes.hpp"

namespace test {
namespace {

enum class Operation { put, get, accumulate, get_accumulate, fetch_only };
constexpr std::array operation_names = {"put", "get", "accumulate", "get-accumulate", "get-accumulate with MPI_NO_OP"};

/// One operation of each rank on the next.
struct Transfer {
  Operation operation;
  const Shape& from;
  const Shape& there;
  const Shape& into;

  /// With a request, it takes the request-based form.
  void issue(const Window& window, const Cells& origin, Cells& result, MPI_Request* request) const {
    const auto call = [&](auto plain, auto with_request, auto... arguments) {
      request == nullptr ? plain(arguments..., window) : with_request(arguments..., window, request);
    };
    const int* source = &origin[from.anchor];
    int* sink = &result[into.anchor];
    const MPI_Aint at = window.at(next(), there.anchor);
    if (operation == Operation::put) {
      call(MPI_Put, MPI_Rput, source, from.count, from.type, next(), at, there.count, there.type);
    } else if (operation == Operation::get) {
      call(MPI_Get, MPI_Rget, sink, into.count, into.type, next(), at, there.count, there.type);
    } else if (operation == Operation::accumulate) {
      call(MPI_Accumulate, MPI_Raccumulate, source, from.count, from.type, next(), at, there.count, there.type,
           MPI_SUM);
    } else {
      call(MPI_Get_accumulate, MPI_Rget_accumulate, source, from.count, from.type, sink, into.count, into.type, next(),
           at, there.count, there.type, operation == Operation::fetch_only ? MPI_NO_OP : MPI_SUM);
    }
  }
};

/// The buffers of this rank and its neighbours before any transfer.
struct Start {
  explicit Start(std::size_t cells)
      : window(pattern(cells, rank())),
        next_window(pattern(cells, next())),
        origin(pattern(cells, 100 + rank())),
        previous_origin(pattern(cells, 100 + previous())) {}

  Cells window, next_window, origin, previous_origin;
};

void check_transfer(const Window& window, const Start& start, Epoch epoch, bool with_request,
                    const Transfer& transfer) {
  const Operation operation = transfer.operation;
  const Context context(name_of(epoch) + ", " + operation_names[static_cast<int>(operation)] +
                        (with_request ? " with a request" : ""));
  const bool fetches = operation != Operation::put && operation != Operation::accumulate;
  const bool adds = operation == Operation::accumulate || operation == Operation::get_accumulate;
  Cells origin = start.origin;
  Cells result(window.size());
  Cells expected_result = result;
  Cells expected_window = start.window;
  for (std::size_t i = 0; i < transfer.there.cells.size(); ++i) {
    const int there = transfer.there.cells[i];
    if (fetches) expected_result[transfer.into.cells[i]] = start.next_window[there];
    if (operation == Operation::put) expected_window[there] = 0;
    if (operation == Operation::put || adds) expected_window[there] += start.previous_origin[transfer.from.cells[i]];
  }

  window.fill(start.window);
  window.access_all(epoch, [&](int target) {
    if (target != next()) return;
    MPI_Request request = MPI_REQUEST_NULL;
    transfer.issue(window, origin, result, with_request ? &request : nullptr);
    if (!with_request) return;
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    check_same(result, expected_result, "the result after the wait");
    std::memset(origin.data(), 0xff, origin.size() * sizeof(int));  // The buffer is ours again.
  });
  check_same(result, expected_result, "the result");
  if (!is_passive(epoch)) {
    check_same({window.base(), window.base() + window.size()}, expected_window, "the window as its epoch ends");
  }
  check_same(window.contents(), expected_window, "the window");
}

/// `pairs` lists kinds of shape for the origin's buffers and for the target.
void check_transfers(int elements, const std::vector<Epoch>& kinds, const std::vector<std::array<int, 2>>& pairs) {
  const Start start(Shape::room_for(elements));
  for_each_flavour(start.window.size(), [&](const Window& window) {
    for (const auto& pair : pairs) {
      const Context context(std::to_string(elements) + " elements, shape " + show(pair[0]) + " to " + show(pair[1]));
      const Shape here(pair[0], elements);
      const Shape there(pair[1], elements);
      for (const Epoch epoch : kinds) {
        for (std::size_t operation = 0; operation < operation_names.size(); ++operation) {
          const Transfer transfer{static_cast<Operation>(operation), here, there, here};
          check_transfer(window, start, epoch, false, transfer);
          if (epoch == Epoch::lock_all) check_transfer(window, start, epoch, true, transfer);
        }
      }
    }
  });
}

const std::vector<Epoch> all_epochs(epochs.begin(), epochs.end());

CASE(one_element) { check_transfers(1, all_epochs, {{Shape::dense, Shape::dense}}); }

CASE(small_shapes) {
  check_transfers(12, all_epochs,
                  {{Shape::dense, Shape::strided},
                   {Shape::strided, Shape::backwards},
                   {Shape::backwards, Shape::irregular},
                   {Shape::irregular, Shape::subarray},
                   {Shape::subarray, Shape::dense}});
}

CASE(middling_shapes) {
  check_transfers(3006, all_epochs, {{Shape::dense, Shape::dense}, {Shape::subarray, Shape::irregular}});
}

CASE(large_shapes) {
  check_transfers(90'006, {Epoch::lock_all}, {{Shape::dense, Shape::dense}, {Shape::backwards, Shape::strided}});
  check_transfers(90'006, {Epoch::fence, Epoch::post_start}, {{Shape::irregular, Shape::dense}});
}

CASE(megabytes_there_and_back) {
  constexpr int cells = (6 << 20) / sizeof(int) + 1;
  const Cells sent = pattern(cells, 5);
  for_each_flavour(cells, [&](const Window& window) {
    Cells received(cells);
    const Lock lock(window, next());
    MPI_Put(sent.data(), cells, MPI_INT, next(), window.at(next(), 0), cells, MPI_INT, window);
    MPI_Win_flush(next(), window);
    MPI_Get(received.data(), cells, MPI_INT, next(), window.at(next(), 0), cells, MPI_INT, window);
    MPI_Win_flush_local(next(), window);
    check_same(received, sent, "what came back");
  });
}

CASE(single_element_atomics) {
  for_each_flavour(3, [](const Window& window) {
    for (const Epoch epoch : epochs) {
      const Context context(name_of(epoch));
      const int operand = 40;
      const int compared = 2;
      Cells fetched(3);
      window.fill({1, 2, 3});
      window.access_all(epoch, [&](int target) {
        if (target != next()) return;
        MPI_Fetch_and_op(&operand, &fetched[0], MPI_INT, target, window.at(target, 0), MPI_SUM, window);
        MPI_Compare_and_swap(&operand, &compared, &fetched[1], MPI_INT, target, window.at(target, 1), window);
        MPI_Compare_and_swap(&operand, &compared, &fetched[2], MPI_INT, target, window.at(target, 2), window);
      });
      check_same(fetched, {1, 2, 3}, "what was fetched");
      check_same(window.contents(), {41, 40, 3}, "the window");
    }
  });
}

CASE(nothing_moves_for_no_elements_or_no_target) {
  for_each_flavour(2, [](const Window& window) {
    for (const Epoch epoch : epochs) {
      int value = 7;
      window.access_all(epoch, [&](int target) {
        MPI_Put(nullptr, 0, MPI_INT, target, window.at(target, 2), 0, MPI_INT, window);
        MPI_Get(nullptr, 0, MPI_INT, target, window.at(target, 0), 0, MPI_INT, window);
        MPI_Accumulate(nullptr, 0, MPI_INT, target, window.at(target, 0), 0, MPI_INT, MPI_SUM, window);
        MPI_Put(&value, 1, MPI_INT, MPI_PROC_NULL, 99, 1, MPI_INT, window);
        MPI_Get(&value, 1, MPI_INT, MPI_PROC_NULL, 99, 1, MPI_INT, window);
        MPI_Fetch_and_op(&value, &value, MPI_INT, MPI_PROC_NULL, 99, MPI_SUM, window);
      });
      CHECK_EQ(value, 7);
      check_same(window.contents(), {0, 0}, name_of(epoch));
    }
  });
}

CASE(type_and_buffer_are_free_after_a_local_flush) {
  constexpr int elements = 30'000;
  for_each_flavour(Shape::room_for(elements), [](const Window& window) {
    Cells expected(window.size());
    MPI_Win_lock_all(0, window);
    for (int round = 1; round <= 3; ++round) {
      Cells ones(elements, 1);
      {
        const Shape shape(round, elements);  // A new type often gets the handle of the last.
        MPI_Accumulate(ones.data(), elements, MPI_INT, next(), window.at(next(), shape.anchor), shape.count, shape.type,
                       MPI_SUM, window);
        for (const int cell : shape.cells) ++expected[cell];
      }
      round == 1 ? MPI_Win_flush_local(next(), window) : MPI_Win_flush_local_all(window);
      std::fill(ones.begin(), ones.end(), -99);
    }
    MPI_Win_unlock_all(window);
    check_same(window.contents(), expected, "the window");
  });
}

CASE(the_receiving_side_may_be_larger) {
  for_each_flavour(4, [](const Window& window) {
    const Cells sent = {7, 8};
    Cells fetched(3, -1);
    MPI_Win_fence(0, window);
    MPI_Put(sent.data(), 2, MPI_INT, next(), window.at(next(), 0), 4, MPI_UINT32_T, window);
    MPI_Win_fence(0, window);
    MPI_Get(fetched.data(), 3 * sizeof(int), MPI_BYTE, next(), window.at(next(), 1), 2, MPI_INT, window);
    MPI_Win_fence(0, window);
    check_same(fetched, {8, 0, -1}, "what was fetched");
  });
}

CASE(requests_may_be_freed_or_tested) {
  constexpr int cells = 80'000;
  const Cells sent = pattern(cells, 2);
  for_each_flavour(cells, [&](const Window& window) {
    Cells fetched(cells);
    const MPI_Aint at = window.at(next(), 0);
    MPI_Request request = MPI_REQUEST_NULL;
    const Lock lock(window, next());
    MPI_Rput(sent.data(), cells, MPI_INT, next(), at, cells, MPI_INT, window, &request);
    MPI_Request_free(&request);
    MPI_Win_flush(next(), window);
    MPI_Rget(fetched.data(), cells, MPI_INT, next(), at, cells, MPI_INT, window, &request);
    for (int done = 0; done == 0;) MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    CHECK(request == MPI_REQUEST_NULL);
    check_same(fetched, sent, "what came back");
  });
}

CASE(the_null_process_can_be_locked) {
  const Window window(Flavour::allocate, 1);
  int value = 5;
  MPI_Request request = MPI_REQUEST_NULL;
  const Lock lock(window, MPI_PROC_NULL, MPI_LOCK_EXCLUSIVE);
  MPI_Rget(&value, 1, MPI_INT, MPI_PROC_NULL, 0, 1, MPI_INT, window, &request);
  CHECK(request != MPI_REQUEST_NULL);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Win_flush(MPI_PROC_NULL, window);
  CHECK_EQ(value, 5);
}

#if MPI_VERSION >= 4
CASE(large_count_forms) {
  long* data = nullptr;
  MPI_Win window = MPI_WIN_NULL;
  MPI_Win_allocate_c(2 * sizeof(long), sizeof(long), MPI_INFO_NULL, MPI_COMM_WORLD, &data, &window);
  const long six = 6;
  long fetched = 0;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Win_lock_all(0, window);
  MPI_Put_c(&six, 1, MPI_LONG, next(), 1, 1, MPI_LONG, window);
  MPI_Win_flush_all(window);
  MPI_Accumulate_c(&six, 1, MPI_LONG, next(), 1, 1, MPI_LONG, MPI_PROD, window);
  MPI_Rget_accumulate_c(nullptr, 0, MPI_LONG, &fetched, 1, MPI_LONG, next(), 1, 1, MPI_LONG, MPI_NO_OP, window,
                        &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Win_unlock_all(window);
  CHECK_EQ(fetched, 36);
  MPI_Win_free(&window);
}
#endif

}  // namespace
}  // namespace test
