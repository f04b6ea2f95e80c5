// Calls each typed routine, on the heap and on a global variable, and checks what it did and what it left alone.
#include <algorithm>
#include <cstring>
#include <functional>

#include "routine.hpp"
#include "session.hpp"

namespace {

using test::next;
using test::previous;
using test::rank;
using test::ranks;

constexpr int length = 48;
constexpr long untouched = 99;

struct Memory {
  alignas(16) std::byte dest[16 * length];
  alignas(16) std::byte source[16 * length];
  std::uint64_t signal;
  long sync[SHMEM_SYNC_SIZE];
};
Memory global;

using Values = std::function<long(int index)>;

/// What PE `pe` has in its source. Some values are negative, to tell signed types from unsigned ones.
long sample(int pe, int index) { return (pe + index) % 3 == 0 ? -1 - pe : 2 + pe + index; }

/// One call of one routine. Contexts and teams number the PEs backwards; the default context and active sets do not.
class Trial {
 public:
  Trial(const Routine& routine, Memory& memory, shmem_team_t team, shmem_ctx_t ctx)
      : routine_(routine), memory_(memory), operation_(routine.operation + 1), ctx_(ctx), team_(team) {}

  void run() {
    if (is("atomic")) return atomic();
    if (is("wait") || is("test")) return wait();
    if (is("reduce") || is("scan")) return reduction();
    if (routine_.has("team") || routine_.has("pSync")) return exchange();
    transfer();
  }

 private:
  [[nodiscard]] bool is(const char* word) const { return operation_.find(word) != std::string::npos; }
  /// From a world PE to the routine's numbering, and back.
  [[nodiscard]] int numbered(int pe) const {
    return routine_.has("ctx") || routine_.has("team") ? ranks() - 1 - pe : pe;
  }
  std::byte* at(std::byte* array, int index) const { return array + index * routine_.element.size; }

  /// A number as the element type holds it.
  [[nodiscard]] long double held(long value) const {
    alignas(16) std::byte place[16];
    routine_.element.store(place, value);
    return routine_.element.load(place);
  }

  void prepare(const Values& source, const Values& dest) {
    for (int i = 0; i < length; ++i) {
      routine_.element.store(at(memory_.source, i), source(i));
      routine_.element.store(at(memory_.dest, i), dest(i));
    }
    memory_.signal = 1;
    shmem_barrier_all();
  }
  void prepare() {
    prepare([](int i) { return sample(rank(), i); }, [](int) { return untouched; });
  }

  long double call(Arguments arguments) {
    arguments.insert({{"dest", memory_.dest},
                      {"source", memory_.source},
                      {"pe", numbered(next())},
                      {"ctx", ctx_},
                      {"team", team_},
                      {"PE_start", 0},
                      {"logPE_stride", 0},
                      {"PE_size", ranks()},
                      {"pSync", memory_.sync},
                      {"pWrk", nullptr}});
    const long double result = routine_(arguments);
    shmem_ctx_quiet(ctx_);
    shmem_barrier_all();
    return result;
  }

  void expect_dest(const Values& expected) {
    for (int i = 0; i < length; ++i) CHECK_EQ(routine_.element.load(at(memory_.dest, i)), held(expected(i)));
  }

  void transfer() {
    const bool blocks = routine_.has("bsize");
    const int count = routine_.has("nelems") || blocks ? 5 : 1;
    const int block = blocks ? 2 : 1;
    const int dst = routine_.has("dst") ? 4 : 1;
    const int sst = routine_.has("sst") ? 3 : 1;
    prepare();
    const long double got = call({{"nelems", count},
                                  {"nblocks", count},
                                  {"bsize", block},
                                  {"dst", dst},
                                  {"sst", sst},
                                  {"value", sample(rank(), 0)},
                                  {"sig_addr", &memory_.signal},
                                  {"signal", 6},
                                  {"sig_op", SHMEM_SIGNAL_ADD}});
    if (operation_ == "g") return CHECK_EQ(got, held(sample(next(), 0)));
    const int from = is("get") ? next() : previous();
    expect_dest(
        [&](int i) { return i / dst < count && i % dst < block ? sample(from, i / dst * sst + i % dst) : untouched; });
    CHECK_EQ(memory_.signal, is("signal") ? 7 : 1);
  }

  [[nodiscard]] long after_atomic(long old, long value) const {
    if (is("add") || is("inc")) return old + (is("inc") ? 1 : value);
    if (is("xor")) return old ^ value;
    if (is("_or")) return old | value;
    if (is("and")) return old & value;
    return is("set") || is("swap") ? value : old;
  }

  void atomic() {
    constexpr long value = -7;
    const auto initial = [](int pe) { return 12L + pe; };
    for (const bool matches : {true, false}) {
      if (!matches && !is("compare")) break;
      prepare([](int) { return untouched; }, [&](int i) { return i == 0 ? initial(rank()) : untouched; });
      const long double old = call({{"source", memory_.dest},
                                    {"fetch", memory_.source},
                                    {"value", value},
                                    {"cond", initial(next()) + (matches ? 0 : 1)}});
      expect_dest([&](int i) {
        return i > 0 ? untouched : matches ? after_atomic(initial(rank()), value) : initial(rank());
      });
      if (is("fetch") || is("swap")) CHECK_EQ(is("nbi") ? routine_.element.load(memory_.source) : old, initial(next()));
    }
  }

  /// The variables are 5, 5, 8, 5, and are compared with 5 or with the vector 4, 5, 8, 5.
  void wait() {
    prepare([](int i) { return i == 0 ? 4 : i == 2 ? 8 : 5; }, [](int i) { return i == 2 ? 8 : 5; });
    const int odd_one = is("vector") ? 0 : 2;
    int status[4] = {};
    std::size_t indices[4] = {};
    const auto ask = [&](int cmp, Value value) {
      return call({{"ivar", memory_.dest},
                   {"ivars", memory_.dest},
                   {"nelems", 4},
                   {"status", status},
                   {"cmp", cmp},
                   {"cmp_value", is("vector") ? memory_.source : value},
                   {"indices", indices}});
    };
    const bool tests = is("test");
    if (is("any")) {
      CHECK_EQ(ask(SHMEM_CMP_GT, 5), odd_one);
      if (tests) CHECK_EQ(ask(SHMEM_CMP_LT, 5), SIZE_MAX);
    } else if (is("some")) {
      status[3] = 1;
      CHECK_EQ(ask(SHMEM_CMP_LE, 5), 2);
      CHECK_EQ(indices[0] + indices[1], 3 - odd_one);
      if (tests) CHECK_EQ(ask(SHMEM_CMP_LT, 5), 0);
    } else if (is("all")) {
      if (tests) CHECK_EQ(ask(SHMEM_CMP_EQ, 5), 0);
      status[odd_one] = 1;
      CHECK_EQ(ask(SHMEM_CMP_EQ, 5), tests);
    } else {
      const bool is_signed = held(-1) < 0;
      CHECK_EQ(ask(is_signed ? SHMEM_CMP_GE : SHMEM_CMP_LT, -1), tests);
      if (tests) CHECK_EQ(ask(SHMEM_CMP_NE, 5), 0);
    }
  }

  [[nodiscard]] long combined(long a, long b) const {
    if (is("min") || is("max")) return (held(a) < held(b)) == is("min") ? a : b;
    if (is("sum") || is("prod")) return is("sum") ? a + b : a * b;
    return is("and") ? a & b : is("xor") ? a ^ b : a | b;
  }

  void reduction() {
    constexpr int count = 4;
    prepare();
    CHECK_EQ(call({{"nelems", count}, {"nreduce", count}}), 0);
    const int terms = is("inscan") ? numbered(rank()) + 1 : is("exscan") ? numbered(rank()) : ranks();
    expect_dest([&](int i) {
      long result = terms == 0 ? 0 : sample(numbered(0), i);
      for (int pe = 1; pe < terms; ++pe) result = combined(result, sample(numbered(pe), i));
      return i < count ? result : untouched;
    });
  }

  void exchange() {
    const auto count_of = [&](int pe) { return operation_ == "collect" ? pe : 2; };
    const int self = numbered(rank());
    const int root = ranks() - 1;
    const int dst = routine_.has("dst") ? 3 : 1;
    const int sst = routine_.has("sst") ? 2 : 1;
    prepare();
    CHECK_EQ(call({{"nelems", count_of(self)}, {"PE_root", root}, {"dst", dst}, {"sst", sst}}), 0);

    std::vector<long> received;
    for (int pe = 0; pe < ranks(); ++pe) {
      if (is("broadcast") && (pe != root || (self == root && routine_.has("pSync")))) continue;
      const int first = is("alltoall") ? self * count_of(pe) : 0;
      for (int i = 0; i < count_of(pe); ++i) received.push_back(sample(numbered(pe), (first + i) * sst));
    }
    expect_dest([&](int i) { return i % dst == 0 && i / dst < std::ssize(received) ? received[i / dst] : untouched; });
  }

  const Routine& routine_;
  Memory& memory_;
  std::string operation_;
  shmem_ctx_t ctx_;
  shmem_team_t team_;
};

}  // namespace

CASE(every_typed_routine) {
  const Session session;
  shmem_team_t backwards = SHMEM_TEAM_INVALID;
  shmem_ctx_t ctx = SHMEM_CTX_INVALID;
  CHECK_EQ(shmem_team_split_strided(SHMEM_TEAM_WORLD, ranks() - 1, -1, ranks(), nullptr, 0, &backwards), 0);
  CHECK_EQ(shmem_team_create_ctx(backwards, 0, &ctx), 0);
  Memory* places[] = {allocate<Memory>(), &global};

  // Each operation has many routines, so they can take turns at the two places.
  std::map<std::string, int> turns;
  for (const Routine& routine : typed_routines()) {
    const test::Context context(routine.name);
    Trial(routine, *places[turns[routine.operation]++ / 2 % 2], backwards, ctx).run();
  }
}
