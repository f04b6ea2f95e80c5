// Seeded random operations against a sequential model. SOAK_SECONDS keeps them going, and SOAK_SEED varies them.

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <list>

#include "shapes.hpp"

namespace test {
namespace {

constexpr int window_cells = 60'000;

long setting(const char* name, long otherwise) {
  const char* text = std::getenv(name);
  return text == nullptr ? otherwise : std::atol(text);
}

/// Every rank draws the same numbers, and so knows what all the others do.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : state_(seed) {}

  int below(int limit) {
    state_ = state_ * 6364136223846793005U + 1442695040888963407U;
    return static_cast<int>((state_ >> 33) % limit);
  }

 private:
  std::uint64_t state_;
};

/// One call of this rank's, with what it must fetch.
struct Call {
  enum Kind { put, get, accumulate, get_accumulate, flush };

  Kind kind;
  int target;
  int first_cell = 0;
  int shape = Shape::dense;
  MPI_Op operation = MPI_NO_OP;
  Cells operands = {};
  Cells expected = {};
  Cells fetched = {};
};

int combine(MPI_Op operation, int held, int operand) {
  if (operation == MPI_SUM) return static_cast<int>(static_cast<unsigned>(held) + operand);
  if (operation == MPI_BXOR) return held ^ operand;
  if (operation == MPI_MIN) return std::min(held, operand);
  return operation == MPI_REPLACE ? operand : held;
}

/// All ranks' windows, as a sequential run leaves them. Each epoch cuts them into regions, and gives each region a
/// use whose outcome MPI defines.
class Model {
 public:
  explicit Model(std::uint64_t seed) : dice_(seed), windows_(ranks(), Cells(window_cells)) {}

  [[nodiscard]] const Cells& own_window() const { return windows_[rank()]; }

  Epoch draw_epoch() { return epochs[dice_.below(epochs.size())]; }

  /// Returns this rank's calls.
  std::list<Call> plan(Epoch epoch) {
    calls_.clear();
    for (int target = 0; target < ranks(); ++target) {
      int first = dice_.below(window_cells / 2);
      for (int regions = dice_.below(8); regions > 0; --regions) {
        const int most = 6 << dice_.below(dice_.below(6) == 0 ? 12 : 5);
        if (first + Shape::room_for(most) > window_cells) break;
        plan_region({target, first, most}, is_passive(epoch));
        first += Shape::room_for(most);
      }
    }
    return std::move(calls_);
  }

 private:
  struct Region {
    int target;
    int first_cell;
    int most_elements;
  };

  void plan_region(const Region& region, bool may_flush) {
    const int owner = dice_.below(ranks());
    switch (dice_.below(4)) {
      case 0:  // Everybody reads.
        for (int origin = 0; origin < ranks(); ++origin) add(origin, region, Call::get, MPI_NO_OP);
        break;
      case 1:  // Everybody adds.
        for (int origin = 0; origin < 2 * ranks(); ++origin) add(origin / 2, region, Call::accumulate, MPI_SUM);
        break;
      case 2:  // One rank's accumulates, which MPI keeps in order.
        for (int steps = 1 + dice_.below(6); steps > 0; --steps) {
          MPI_Op operation = std::array{MPI_SUM, MPI_BXOR, MPI_MIN, MPI_REPLACE, MPI_NO_OP}[dice_.below(5)];
          const bool fetches = operation == MPI_NO_OP || dice_.below(2) == 0;
          add(owner, region, fetches ? Call::get_accumulate : Call::accumulate, operation);
        }
        break;
      default:  // One rank's puts and gets, with flushes between them.
        add(owner, region, Call::put, MPI_REPLACE);
        for (int steps = may_flush ? dice_.below(4) : 0; steps > 0; --steps) {
          if (owner == rank()) calls_.push_back({Call::flush, region.target});
          dice_.below(2) == 0 ? add(owner, region, Call::put, MPI_REPLACE) : add(owner, region, Call::get, MPI_NO_OP);
        }
    }
  }

  void add(int origin, const Region& region, Call::Kind kind, MPI_Op operation) {
    Call call{kind, region.target, region.first_cell, dice_.below(Shape::kinds), operation};
    int elements = 6 * (1 + dice_.below(region.most_elements / 6));
    if (call.shape == Shape::dense) elements -= dice_.below(6);
    call.operands = pattern(elements, dice_.below(1000));
    const Shape shape(call.shape, elements);
    int* cells = &windows_[region.target][region.first_cell];
    for (int i = 0; i < elements; ++i) {
      int& cell = cells[shape.cells[i]];
      if (origin == rank() && (kind == Call::get || kind == Call::get_accumulate)) call.expected.push_back(cell);
      cell = combine(operation, cell, call.operands[i]);
    }
    call.fetched.resize(call.expected.size());
    if (origin == rank()) calls_.push_back(std::move(call));
  }

  Dice dice_;
  std::vector<Cells> windows_;
  std::list<Call> calls_;
};

void issue(const Window& window, Call& call) {
  const int target = call.target;
  if (call.kind == Call::flush) {
    MPI_Win_flush(target, window);
    return;
  }
  const int count = static_cast<int>(call.operands.size());
  const Shape shape(call.shape, count);
  const MPI_Aint at = window.at(target, call.first_cell + shape.anchor);
  const int* operands = call.operands.data();
  int* fetched = call.fetched.data();
  if (call.kind == Call::put) {
    MPI_Put(operands, count, MPI_INT, target, at, shape.count, shape.type, window);
  } else if (call.kind == Call::get) {
    MPI_Get(fetched, count, MPI_INT, target, at, shape.count, shape.type, window);
  } else if (call.kind == Call::accumulate) {
    MPI_Accumulate(operands, count, MPI_INT, target, at, shape.count, shape.type, call.operation, window);
  } else if (count == 1) {
    MPI_Fetch_and_op(operands, fetched, MPI_INT, target, at, call.operation, window);
  } else {
    MPI_Get_accumulate(operands, count, MPI_INT, fetched, count, MPI_INT, target, at, shape.count, shape.type,
                       call.operation, window);
  }
}

void play(long seed) {
  for_each_flavour(window_cells, [&](const Window& window) {
    Model model(4 * seed + static_cast<int>(window.flavour()));
    for (int round = 0; round < 50; ++round) {
      const Epoch epoch = model.draw_epoch();
      const Context context("SOAK_SEED=" + show(seed) + ", round " + show(round) + ", " + name_of(epoch));
      std::list<Call> calls = model.plan(epoch);
      window.access_all(epoch, [&](int target) {
        for (Call& call : calls) {
          if (call.target == target) issue(window, call);
        }
      });
      for (const Call& call : calls) check_same(call.fetched, call.expected, "what was fetched");
      check_same(window.contents(), model.own_window(), "the window");
    }
  });
}

CASE(random_operations_match_a_sequential_model) {
  const double seconds = static_cast<double>(setting("SOAK_SECONDS", 0));
  const double start = MPI_Wtime();
  long seed = setting("SOAK_SEED", 1);
  long settled_kib = 0;
  for (int going = 1; going != 0; MPI_Bcast(&going, 1, MPI_INT, 0, MPI_COMM_WORLD)) {
    play(seed++);
    const double elapsed = MPI_Wtime() - start;
    if (settled_kib == 0 || elapsed < seconds / 4)
      settled_kib = process_kib(Extent::resident);  // Pools and caches fill at first.
    going = elapsed < seconds;
  }
  if (seconds > 0) {
    std::printf("rank %d: up to seed %ld, resident %ld KiB, then %ld\n", rank(), seed, settled_kib,
                process_kib(Extent::resident));
  }
  CHECK(process_kib(Extent::resident) < settled_kib + 8192);
}

}  // namespace
}  // namespace test
