// Every collective in every form, against what the standard says it gives. The algorithms have their own tests;
// these are about arguments: types that differ between ranks, displacements, MPI_IN_PLACE and zero counts.
#include <numeric>
#include <vector>

#include "forms.hpp"

namespace {

using test::rank;
using test::ranks;

constexpr int blank = -1;

int value(int from, int to, int index) { return 1'000'000 * from + 100'000 * to + index; }

/// A buffer of blocks of ints. Odd ranks leave a gap after each int, by a derived type.
struct Blocks {
  /// Uneven blocks lie in reverse order, with a hole between them.
  Blocks(std::vector<int> sizes, bool uneven) : counts(std::move(sizes)), firsts(counts.size()) {
    int end = 0;
    for (std::size_t i = 0; i < counts.size(); ++i) {
      const std::size_t block = uneven ? counts.size() - 1 - i : i;
      firsts[block] = end;
      end += counts[block] + (uneven ? 1 : 0);
    }
    memory.assign(end * pitch + 1, blank);
    MPI_Type_create_resized(MPI_INT, 0, pitch * sizeof(int), &type);
    MPI_Type_commit(&type);
  }
  Blocks(const Blocks&) = delete;
  ~Blocks() { MPI_Type_free(&type); }

  void fill(std::vector<int>& words, int block, int from, int to) const {
    for (int i = 0; i < counts[block]; ++i) words[(firsts[block] + i) * pitch] = value(from, to, i);
  }
  void give(int block, int from, int to) { fill(memory, block, from, to); }
  void expect(int block, int from, int to) {
    expected.resize(memory.size(), blank);
    fill(expected, block, from, to);
  }
  [[nodiscard]] bool as_expected() const { return memory == expected; }
  void* address() { return memory.data(); }

  int pitch = 1 + rank() % 2;
  std::vector<int> counts;
  std::vector<int> firsts;
  std::vector<int> memory;
  std::vector<int> expected;
  MPI_Datatype type = MPI_DATATYPE_NULL;
};

struct Variant {
  int size;
  bool uneven;
  bool in_place;
  int root;

  /// Symmetric, and zero for some pairs.
  [[nodiscard]] int amount(int a, int b) const { return uneven ? (a + b + 1) % 3 * size : size; }
  [[nodiscard]] std::vector<int> amounts(int other) const {
    std::vector<int> all(ranks());
    for (int each = 0; each < ranks(); ++each) all[each] = amount(each, other);
    return all;
  }
};

template <class Body>
void for_each_variant(Body body) {
  test::for_each_caller([&](auto call) {
    int turn = 0;
    for (const int size : {0, 3, 9000}) {
      for (const int flags : {0, 1, 2, 3}) {
        const test::Context context("size " + test::show(size) + ", flags " + test::show(flags));
        body(call, Variant{size, (flags & 1) != 0, (flags & 2) != 0, turn++ % ranks()});
      }
    }
  });
}

/// A Blocks's lists in the types that a form wants.
template <class Call>
struct Lists {
  Lists(Call /*call*/, const Blocks& blocks)
      : counts(blocks.counts.begin(), blocks.counts.end()),
        firsts(blocks.firsts.begin(), blocks.firsts.end()),
        types(counts.size(), blocks.type) {
    for (const int first : blocks.firsts) offsets.push_back(first * blocks.pitch * sizeof(int));
  }
  std::vector<typename Call::Count> counts;
  std::vector<typename Call::Displacement> firsts;
  std::vector<typename Call::Displacement> offsets;
  std::vector<MPI_Datatype> types;
};

MPI_Comm world() { return MPI_COMM_WORLD; }

CASE(results_of_barrier_and_bcast) {
  test::for_each_form([](test::Form form) { CHECK_EQ((test::Caller<int, int>{form}("Barrier", world())), 0); });
  for_each_variant([](auto call, const Variant& variant) {
    Blocks data({variant.size}, false);
    if (rank() == variant.root) data.give(0, rank(), 0);
    data.expect(0, variant.root, 0);
    call("Bcast", data.address(), Lists(call, data).counts[0], data.type, variant.root, world());
    CHECK(data.as_expected());
  });
}

CASE(results_of_gathers) {
  for_each_variant([](auto call, const Variant& variant) {
    for (const bool everywhere : {false, true}) {
      const bool receives = everywhere || rank() == variant.root;
      Blocks mine({variant.amount(rank(), 0)}, false);
      Blocks all(variant.amounts(0), variant.uneven);
      const bool in_place = variant.in_place && receives;
      in_place ? all.give(rank(), rank(), 0) : mine.give(0, rank(), 0);
      for (int from = 0; from < ranks(); ++from) all.expect(from, from, 0);
      const Lists lists(call, all);
      const auto gather = [&](const char* name, auto... rest) {
        call(name, in_place ? MPI_IN_PLACE : mine.address(), lists.counts[rank()],
             in_place ? MPI_DATATYPE_NULL : mine.type, receives ? all.address() : nullptr, rest..., world());
      };
      const MPI_Datatype type = receives ? all.type : MPI_DATATYPE_NULL;
      if (variant.uneven && everywhere) gather("Allgatherv", lists.counts.data(), lists.firsts.data(), type);
      if (variant.uneven && !everywhere)
        gather("Gatherv", lists.counts.data(), lists.firsts.data(), type, variant.root);
      if (!variant.uneven && everywhere) gather("Allgather", lists.counts[0], type);
      if (!variant.uneven && !everywhere) gather("Gather", lists.counts[0], type, variant.root);
      CHECK(!receives || all.as_expected());
    }
  });
}

CASE(results_of_scatters) {
  for_each_variant([](auto call, const Variant& variant) {
    Blocks all(variant.amounts(0), variant.uneven);
    Blocks mine({variant.amount(rank(), 0)}, false);
    for (int to = 0; to < ranks(); ++to) all.give(to, variant.root, to);
    mine.expect(0, variant.root, rank());
    const Lists lists(call, all);
    const bool in_place = variant.in_place && rank() == variant.root;
    const auto scatter = [&](const char* name, auto... shape) {
      call(name, rank() == variant.root ? all.address() : nullptr, shape..., all.type,
           in_place ? MPI_IN_PLACE : mine.address(), lists.counts[rank()], mine.type, variant.root, world());
    };
    variant.uneven ? scatter("Scatterv", lists.counts.data(), lists.firsts.data())
                   : scatter("Scatter", lists.counts[0]);
    CHECK(in_place || mine.as_expected());
  });
}

CASE(results_of_alltoalls) {
  for_each_variant([](auto call, const Variant& variant) {
    for (const bool typed : {false, true}) {
      Blocks input(variant.amounts(rank()), variant.uneven);
      Blocks output(variant.amounts(rank()), variant.uneven);
      for (int other = 0; other < ranks(); ++other) {
        (variant.in_place ? output : input).give(other, rank(), other);
        output.expect(other, other, rank());
      }
      const Lists lists(call, input);
      const auto exchange = [&](const char* name, auto... shape) {
        if (!variant.in_place) return call(name, input.address(), shape..., output.address(), shape..., world());
        return call(name, MPI_IN_PLACE, decltype(shape){}..., output.address(), shape..., world());
      };
      if (typed) {
        exchange("Alltoallw", lists.counts.data(), lists.offsets.data(), lists.types.data());
      } else if (variant.uneven) {
        exchange("Alltoallv", lists.counts.data(), lists.firsts.data(), input.type);
      } else {
        exchange("Alltoall", lists.counts[0], input.type);
      }
      CHECK(output.as_expected());
    }
  });
}

/// Runs a sum of `total` ints, and checks that the output is that of ranks below `end`, from index `first` on.
void check_sum(bool in_place, int total, int first, int count, int end, auto reduce) {
  std::vector<int> input(total + 1);
  for (int i = 0; i < total; ++i) input[i] = value(rank(), 0, i);
  std::vector<int> output = in_place ? input : std::vector<int>(count + 1);
  output.back() = blank;
  reduce(in_place ? MPI_IN_PLACE : static_cast<void*>(input.data()), output.data());
  for (int i = 0; i < count && end > 0; ++i) CHECK_EQ(output[i], end * (first + i) + value(end * (end - 1) / 2, 0, 0));
  CHECK_EQ(output.back(), blank);
}

CASE(results_of_reductions) {
  for_each_variant([](auto call, const Variant& variant) {
    using Count = typename decltype(call)::Count;
    const int size = variant.size;
    const auto by = [&](const char* name, auto count, auto... root) {
      return [=](void* input, void* output) { call(name, input, output, count, MPI_INT, MPI_SUM, root..., world()); };
    };
    const bool is_root = rank() == variant.root;
    check_sum(variant.in_place && is_root, size, 0, is_root ? size : 0, ranks(),
              by("Reduce", Count{size}, variant.root));
    check_sum(variant.in_place, size, 0, size, ranks(), by("Allreduce", Count{size}));
    check_sum(variant.in_place, size, 0, size, rank() + 1, by("Scan", Count{size}));
    check_sum(variant.in_place, size, 0, size, rank(), by("Exscan", Count{size}));

    const std::vector<int> amounts = variant.amounts(0);
    const std::vector<Count> counts(amounts.begin(), amounts.end());
    const auto share = [&](auto reduce) {
      check_sum(variant.in_place, std::accumulate(amounts.begin(), amounts.end(), 0),
                std::accumulate(amounts.begin(), amounts.begin() + rank(), 0), amounts[rank()], ranks(), reduce);
    };
    variant.uneven ? share(by("Reduce_scatter", counts.data())) : share(by("Reduce_scatter_block", counts[0]));
  });
}

CASE(results_of_pairs_with_padding) {
  struct Pair {
    double value;
    int index;
    int padding;
  };
  test::for_each_form([](test::Form form) {
    for (const int count : {1, 700, 30'000}) {
      std::vector<Pair> input(count);
      std::vector<Pair> output(count, {0, 0, blank});
      for (int i = 0; i < count; ++i) input[i] = {(i + rank()) % ranks() == 0 ? -1.0 : 1.0, rank(), 0};
      test::Caller<int, int>{form}("Allreduce", input.data(), output.data(), count, MPI_DOUBLE_INT, MPI_MINLOC,
                                   world());
      for (int i = 0; i < count; ++i) {
        CHECK(output[i].value == -1 && (i + output[i].index) % ranks() == 0 && output[i].padding == blank);
      }
    }
  });
}

}  // namespace
