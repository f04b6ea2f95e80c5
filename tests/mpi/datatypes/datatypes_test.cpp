// Datatypes through MPI_Pack, MPI_Unpack and a window.
#include <algorithm>
#include <array>
#include <atomic>
#include <complex>
#include <cstring>
#include <thread>

#include "harness/check.hpp"
#include "random_type.hpp"

namespace {

using Bytes = std::vector<unsigned char>;

/// A window on this process alone. It refuses a type that Farside cannot represent, where MPI_Pack would pass it to
/// the host unnoticed.
struct Window {
  Window() {
    MPI_Win_allocate(size, 1, MPI_INFO_NULL, MPI_COMM_SELF, &memory, &handle);
    MPI_Win_set_errhandler(handle, MPI_ERRORS_RETURN);
    MPI_Win_lock_all(0, handle);
  }
  Window(const Window&) = delete;
  Window& operator=(const Window&) = delete;
  ~Window() { MPI_Win_unlock_all(handle), MPI_Win_free(&handle); }

  static constexpr int size = 1 << 16;
  unsigned char* memory = nullptr;
  MPI_Win handle = MPI_WIN_NULL;
};

MPI_Datatype committed(MPI_Datatype type) { return MPI_Type_commit(&type), type; }

MPI_Datatype ints_apart(int count, int stride) {
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_vector(count, 1, stride, MPI_INT, &type);
  return type;
}

/// The second int that one of these packs from 0, 1, 2 and so on.
int second_packed(MPI_Datatype type) {
  std::array<int, 64> numbers{};
  for (int i = 0; i < 64; ++i) numbers[i] = i;
  std::array<int, 2> packed{};
  int position = 0;
  CHECK_EQ(MPI_Pack(numbers.data(), 1, type, packed.data(), sizeof packed, &position, MPI_COMM_SELF), MPI_SUCCESS);
  return packed[1];
}

void check_type(std::mt19937& dice, MappedType& item, const Window& window) {
  const int count = static_cast<int>(dice() % 4);
  MappedType all;
  all.add(item, 0, count);
  const std::vector<MPI_Aint>& map = all.bytes;
  const int size = static_cast<int>(map.size());
  const MPI_Aint lowest = map.empty() ? 0 : *std::min_element(map.begin(), map.end());
  const MPI_Aint span = map.empty() ? 1 : *std::max_element(map.begin(), map.end()) + 1 - lowest;
  if (size > Window::size || span > 200'000) return;
  if (!item.predefined) MPI_Type_commit(&item.handle);

  Bytes memory(span);
  for (MPI_Aint i = 0; i < span; ++i) memory[i] = static_cast<unsigned char>(1 + (i * 7 + i / 251) % 255);
  Bytes expected(size + 5);
  Bytes expected_spread(span);
  for (int i = 0; i < size; ++i) expected_spread[map[i] - lowest] = expected[3 + i] = memory[map[i] - lowest];

  Bytes packed(expected.size());
  int position = 3;
  MPI_Pack(memory.data() - lowest, count, item.handle, packed.data(), size + 3, &position, MPI_COMM_SELF);
  CHECK(position == 3 + size && packed == expected);

  Bytes spread(span);
  position = 3;
  MPI_Unpack(packed.data(), size + 3, &position, spread.data() - lowest, count, item.handle, MPI_COMM_SELF);
  CHECK(position == 3 + size && spread == expected_spread);

  CHECK_EQ(MPI_Put(memory.data() - lowest, count, item.handle, 0, 0, size, MPI_BYTE, window.handle), MPI_SUCCESS);
  MPI_Win_flush(0, window.handle);
  CHECK(std::memcmp(window.memory, expected.data() + 3, size) == 0);
}

template <class T>
void check_accumulate(const Window& window, MPI_Datatype type, MPI_Op op, T before, T operand, T after) {
  std::memcpy(window.memory, &before, sizeof before);
  CHECK_EQ(MPI_Accumulate(&operand, 1, type, 0, 0, 1, type, op, window.handle), MPI_SUCCESS);
  MPI_Win_flush(0, window.handle);
  std::memcpy(&before, window.memory, sizeof before);
  CHECK(before == after);
}

}  // namespace

CASE(random_types_follow_their_type_maps) {
  const Window window;
  for (unsigned seed = 0; seed < 3000; ++seed) {
    std::mt19937 dice(seed);
    const auto type = random_type(dice, static_cast<int>(seed % 4));
    const test::Context context("seed " + std::to_string(seed) + ": " + type->recipe);
    check_type(dice, *type, window);
  }
}

CASE(absolute_addresses_count_from_bottom) {
  static double far = 2.5;
  int near = 7;
  std::array<MPI_Aint, 2> addresses{};
  MPI_Get_address(&near, addresses.data());
  MPI_Get_address(&far, &addresses[1]);
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_create_struct(2, std::array{1, 1}.data(), addresses.data(), std::array{MPI_INT, MPI_DOUBLE}.data(), &type);
  std::array<char, 12> packed{};
  int position = 0;
  MPI_Pack(MPI_BOTTOM, 1, committed(type), packed.data(), packed.size(), &position, MPI_COMM_SELF);
  near = 0, far = 0, position = 0;
  MPI_Unpack(packed.data(), packed.size(), &position, MPI_BOTTOM, 1, type, MPI_COMM_SELF);
  CHECK(near == 7 && far == 2.5);
  MPI_Type_free(&type);
}

CASE(the_host_unpacks_what_farside_packed) {
  struct Pair {
    short value;
    int index;
  };
  const std::array<Pair, 2> sent{{{1, 70000}, {-2, 80000}}};
  std::array<Pair, 2> received{};
  std::array<char, 64> packed{};
  int size = 0;
  MPI_Pack(sent.data(), 2, MPI_SHORT_INT, packed.data(), packed.size(), &size, MPI_COMM_SELF);
  MPI_Sendrecv(packed.data(), size, MPI_PACKED, 0, 0, received.data(), 2, MPI_SHORT_INT, 0, 0, MPI_COMM_SELF,
               MPI_STATUS_IGNORE);
  CHECK(received[0].index == 70000 && received[1].value == -2 && received[1].index == 80000);
}

CASE(a_reused_handle_means_the_new_type) {
  for (int stride = 1; stride < 50; ++stride) {
    MPI_Datatype type = committed(ints_apart(2, stride));
    CHECK_EQ(second_packed(type), stride);
    MPI_Type_free(&type);
  }
}

CASE(threads_share_a_type_and_take_it_out_of_another) {
  MPI_Datatype shared = committed(ints_apart(2, 9));
  MPI_Datatype whole = MPI_DATATYPE_NULL;
  MPI_Type_contiguous(3, shared, &whole);
  const auto work = [&](int stride) {
    for (int round = 0; round < 3000; ++round) {
      MPI_Datatype own = committed(ints_apart(2, stride));
      CHECK(second_packed(own) == stride && second_packed(shared) == 9);
      MPI_Type_free(&own);
      int count = 0;
      MPI_Aint none = 0;
      MPI_Type_get_contents(whole, 1, 0, 1, &count, &none, &own);
      MPI_Type_free(&own);
    }
  };
  std::thread other(work, 3);
  work(5);
  other.join();
  MPI_Type_free(&whole), MPI_Type_free(&shared);
}

CASE(a_type_that_nests_too_deeply_is_left_to_the_host_or_refused) {
  MPI_Datatype type = ints_apart(2, 4);
  for (int level = 0; level < 1010; ++level) {
    MPI_Datatype inner = type;
    MPI_Type_create_resized(inner, 0, 100 + level, &type);
    MPI_Type_free(&inner);
  }
  CHECK_EQ(second_packed(committed(type)), 4);
  const Window window;
  CHECK_ERROR(MPI_Put(window.memory + 100, 1, type, 0, 0, 2, MPI_INT, window.handle), MPI_ERR_TYPE);
  MPI_Type_free(&type);
}

CASE(fortran_and_optional_types_reduce_as_what_they_are) {
  const Window window;
  check_accumulate<float>(window, MPI_REAL, MPI_SUM, 1.5F, 2, 3.5F);
  check_accumulate<long>(window, MPI_INTEGER8, MPI_MIN, 1, -(1L << 40), -(1L << 40));
  check_accumulate<int>(window, MPI_LOGICAL, MPI_LXOR, 1, 1, 0);
  check_accumulate<char>(window, MPI_CHAR, MPI_SUM, 3, 4, 7);
  check_accumulate<unsigned>(window, MPI_UNSIGNED, MPI_MAX, 3, ~0U, ~0U);
  check_accumulate<std::complex<double>>(window, MPI_COMPLEX16, MPI_PROD, {1, 2}, {3, 5}, {-7, 11});
  check_accumulate<std::array<double, 2>>(window, MPI_2DOUBLE_PRECISION, MPI_MAXLOC, {1, 2}, {3, 5}, {3, 5});
  MPI_Datatype f90 = MPI_DATATYPE_NULL;
  MPI_Type_create_f90_integer(4, &f90);
  check_accumulate<short>(window, f90, MPI_PROD, -300, 3, -900);
  MPI_Type_create_f90_complex(6, 30, &f90);
  check_accumulate<std::complex<float>>(window, f90, MPI_SUM, {1, 2}, {3, 5}, {4, 7});
#ifdef __x86_64__
  check_accumulate<__float128>(window, MPI_REAL16, MPI_SUM, 1.5, 2, 3.5);
#endif
  CHECK_ERROR(MPI_Accumulate(window.memory + 8, 1, MPI_REAL, 0, 0, 1, MPI_REAL, MPI_BOR, window.handle), MPI_ERR_OP);
}

CASE(bad_arguments_raise_their_class_and_move_nothing) {
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_SELF, &comm);
  MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
  std::array<int, 4> numbers{1, 2, 3, 4};
  std::array<int, 2> packed{};
  int position = 4;
  const auto pack = [&](const void* buffer, int count, MPI_Datatype type) {
    return MPI_Pack(buffer, count, type, packed.data(), sizeof packed, &position, comm);
  };
  MPI_Datatype uncommitted = ints_apart(1, 2);
  MPI_Datatype vast = MPI_DATATYPE_NULL;
  MPI_Type_create_resized(MPI_INT, 0, MPI_Aint{1} << 50, &vast);
  CHECK_ERROR(pack(numbers.data(), 1, uncommitted), MPI_ERR_TYPE);
  CHECK_ERROR(pack(numbers.data(), 1, MPI_DATATYPE_NULL), MPI_ERR_TYPE);
  CHECK_ERROR(pack(numbers.data(), -1, MPI_INT), MPI_ERR_COUNT);
  CHECK_ERROR(pack(numbers.data(), 1 << 30, committed(vast)), MPI_ERR_COUNT);
  CHECK_ERROR(pack(numbers.data(), 2, MPI_INT), MPI_ERR_TRUNCATE);
  CHECK_ERROR(pack(nullptr, 1, MPI_INT), MPI_ERR_BUFFER);
  CHECK_ERROR(MPI_Unpack(packed.data(), sizeof packed, &position, numbers.data(), 2, MPI_INT, comm), MPI_ERR_TRUNCATE);
  CHECK(position == 4 && packed[1] == 0 && numbers[0] == 1);
  CHECK_EQ(pack(numbers.data(), 1, committed(uncommitted)), MPI_SUCCESS);
  MPI_Type_free(&uncommitted), MPI_Type_free(&vast), MPI_Comm_free(&comm);
}
