// A window as an object: its memory, attributes, name, hints and group.

#include <algorithm>
#include <cstdint>

#include "window.hpp"

namespace test {
namespace {

template <class T>
T* attribute(MPI_Win window, int key) {
  T* value = nullptr;
  int found = 0;
  MPI_Win_get_attr(window, key, &value, &found);
  CHECK(found != 0);
  return value;
}

std::string name_of_window(MPI_Win window) {
  std::array<char, MPI_MAX_OBJECT_NAME> name{};
  int length = 0;
  MPI_Win_get_name(window, name.data(), &length);
  return {name.data(), static_cast<std::size_t>(length)};
}

std::string hint(MPI_Win window, const char* key) {
  MPI_Info info = MPI_INFO_NULL;
  MPI_Win_get_info(window, &info);
  std::array<char, 64> value{};
  int found = 0;
  MPI_Info_get(info, key, value.size() - 1, value.data(), &found);
  MPI_Info_free(&info);
  return found != 0 ? value.data() : "(none)";
}

CASE(predefined_attributes) {
  for_each_flavour(5 + rank(), [](const Window& window) {
    const bool dynamic = window.flavour() == Flavour::dynamic;
    const std::array<int, 4> flavours = {MPI_WIN_FLAVOR_CREATE, MPI_WIN_FLAVOR_ALLOCATE, MPI_WIN_FLAVOR_SHARED,
                                         MPI_WIN_FLAVOR_DYNAMIC};
    CHECK_EQ(attribute<void>(window, MPI_WIN_BASE), dynamic ? MPI_BOTTOM : window.base());
    CHECK_EQ(*attribute<MPI_Aint>(window, MPI_WIN_SIZE), dynamic ? 0 : 4 * (5 + rank()));
    CHECK_EQ(*attribute<int>(window, MPI_WIN_DISP_UNIT), dynamic ? 1 : 4);
    CHECK_EQ(*attribute<int>(window, MPI_WIN_CREATE_FLAVOR), flavours[static_cast<int>(window.flavour())]);
    CHECK_EQ(*attribute<int>(window, MPI_WIN_MODEL), MPI_WIN_UNIFIED);
    CHECK(MPI_Win_f2c(MPI_Win_c2f(window)) == window);
  });
}

CASE(a_new_window_inherits_nothing_from_a_freed_one) {
  int deletions = 0;
  int key = MPI_KEYVAL_INVALID;
  const auto on_delete = [](MPI_Win /*window*/, int /*key*/, void* count, void* /*state*/) {
    ++*static_cast<int*>(count);
    return MPI_SUCCESS;
  };
  MPI_Win_create_keyval(MPI_WIN_NULL_COPY_FN, on_delete, &key, nullptr);
  int windows = 0;
  for_each_flavour(1, [&](const Window& window) {
    CHECK_EQ(deletions, windows++);
    void* value = nullptr;
    int found = 1;
    MPI_Win_get_attr(window, key, &value, &found);
    CHECK_EQ(found, 0);
    CHECK_EQ(name_of_window(window), "");
    MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
    MPI_Win_get_errhandler(window, &handler);
    CHECK(handler == MPI_ERRORS_ARE_FATAL);
    MPI_Errhandler_free(&handler);

    MPI_Win_set_attr(window, key, &deletions);
    MPI_Win_set_name(window, "halo");
    MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN);
    CHECK_EQ(attribute<int>(window, key), &deletions);
    CHECK_EQ(name_of_window(window), "halo");
  });
  CHECK_EQ(deletions, windows);
  MPI_Win_free_keyval(&key);
}

CASE(hints_are_kept_and_changed) {
  MPI_Info info = MPI_INFO_NULL;
  MPI_Info_create(&info);
  MPI_Info_set(info, "accumulate_ordering", "none");
  MPI_Info_set(info, "no_locks", "perhaps");
  MPI_Info_set(info, "nobody_knows_this", "true");
  const Window window(Flavour::allocate, 1, info);
  CHECK_EQ(hint(window, "accumulate_ordering"), "none");
  CHECK_EQ(hint(window, "accumulate_ops"), "same_op_no_op");
  CHECK_EQ(hint(window, "no_locks"), "false");
  CHECK_EQ(hint(window, "nobody_knows_this"), "(none)");
  MPI_Info_delete(info, "accumulate_ordering");
  MPI_Info_set(info, "accumulate_ops", "same_op");
  MPI_Win_set_info(window, info);
  MPI_Info_free(&info);
  CHECK_EQ(hint(window, "accumulate_ordering"), "none");
  CHECK_EQ(hint(window, "accumulate_ops"), "same_op");
}

CASE(ranks_are_those_of_the_communicator_even_once_it_is_freed) {
  MPI_Comm reversed = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, ranks() > 2 && rank() == 1, -rank(), &reversed);
  MPI_Group members = MPI_GROUP_NULL;
  MPI_Comm_group(reversed, &members);
  int first_member = -1;
  MPI_Win window = MPI_WIN_NULL;
  MPI_Win_create(&first_member, sizeof(int), 1, MPI_INFO_NULL, reversed, &window);
  MPI_Comm_free(&reversed);

  MPI_Group group = MPI_GROUP_NULL;
  MPI_Win_get_group(window, &group);
  int likeness = MPI_UNEQUAL;
  MPI_Group_compare(group, members, &likeness);
  CHECK_EQ(likeness, MPI_IDENT);
  int fetched = -1;
  first_member = rank();
  MPI_Win_post(members, 0, window);
  MPI_Win_start(members, 0, window);
  MPI_Get(&fetched, 1, MPI_INT, 0, 0, 1, MPI_INT, window);
  MPI_Win_complete(window);
  MPI_Win_wait(window);
  CHECK_EQ(fetched, ranks() > 2 && rank() == 1 ? 1 : ranks() - 1);
  MPI_Group_free(&group);
  MPI_Group_free(&members);
  MPI_Win_free(&window);
}

CASE(allocations_of_odd_unequal_and_zero_sizes) {
  constexpr std::array<MPI_Aint, 7> sizes = {1, 0, 13, 4097, 0, 24, 65'539};
  const auto unit_of = [](int member) { return 1 + member % 3; };
  for (std::size_t shift = 0; shift < sizes.size(); ++shift) {
    const auto size_of = [&](int member) { return sizes[(shift + member) % sizes.size()]; };
    char* base = nullptr;
    MPI_Win window = MPI_WIN_NULL;
    MPI_Win_allocate(size_of(rank()), unit_of(rank()), MPI_INFO_NULL, MPI_COMM_WORLD, &base, &window);
    CHECK_EQ(*attribute<MPI_Aint>(window, MPI_WIN_SIZE), size_of(rank()));
    CHECK_EQ(reinterpret_cast<std::uintptr_t>(base) % alignof(std::max_align_t), 0);
    std::fill_n(base, size_of(rank()), '.');
    const auto last_place = [&](int member) { return (size_of(member) - 1) / unit_of(member); };
    MPI_Win_fence(0, window);
    if (size_of(next()) > 0) MPI_Put("x", 1, MPI_CHAR, next(), last_place(next()), 1, MPI_CHAR, window);
    MPI_Win_fence(0, window);
    std::string expected(size_of(rank()), '.');
    if (!expected.empty()) expected[last_place(rank()) * unit_of(rank())] = 'x';
    CHECK(std::equal(expected.begin(), expected.end(), base));
    MPI_Win_free(&window);
  }
}

CASE(a_shared_window_is_one_array_that_all_can_load_and_store) {
  if (ranks() == 1) return;
  const auto cells_of = [](int member) { return member == 0 ? 0 : 2 * member + 1; };
  const Window window(Flavour::shared, cells_of(rank()));
  MPI_Aint size = 0;
  int unit = 0;
  int* expected = nullptr;
  MPI_Win_shared_query(window, MPI_PROC_NULL, &size, &unit, &expected);  // The first part that is not empty.
  MPI_Win_fence(0, window);
  for (int member = 1; member < ranks(); ++member) {
    int* base = nullptr;
    MPI_Win_shared_query(window, member, &size, &unit, &base);
    CHECK_EQ(size, cells_of(member) * sizeof(int));
    CHECK_EQ(unit, sizeof(int));
    CHECK_EQ(base, expected);
    expected += cells_of(member);
    if (member == next()) std::fill_n(base, cells_of(member), member);
  }
  MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
  check_same(window.contents(), Cells(window.size(), rank()), "the window");
}

CASE(regions_come_and_go_in_a_dynamic_window) {
  constexpr int regions = 100;
  MPI_Win window = MPI_WIN_NULL;
  MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &window);
  for (int round = 1; round <= 3; ++round) {
    std::vector<Cells> memory;
    std::vector<MPI_Aint> addresses(regions);
    for (MPI_Aint& address : addresses) {
      Cells& region = memory.emplace_back(round * (1 + memory.size()));
      MPI_Win_attach(window, region.data(), static_cast<MPI_Aint>(region.size() * sizeof(int)));
      MPI_Get_address(&region.back(), &address);
    }
    MPI_Sendrecv_replace(addresses.data(), regions, MPI_AINT, previous(), 0, next(), 0, MPI_COMM_WORLD,
                         MPI_STATUS_IGNORE);
    MPI_Win_fence(0, window);
    for (const MPI_Aint address : addresses) MPI_Put(&round, 1, MPI_INT, next(), address, 1, MPI_INT, window);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
    for (const Cells& region : memory) {
      MPI_Win_detach(window, region.data());
      CHECK_EQ(region.back(), round);
    }
  }
  MPI_Win_free(&window);
}

CASE(windows_over_part_of_allocated_memory) {
  int* allocated = nullptr;
  MPI_Alloc_mem(100 * sizeof(int), MPI_INFO_NULL, &allocated);
  const Window outer(Flavour::allocate, 100);
  Cells plain(100);
  // Ranks may differ in where their memory comes from.
  for (int* memory : {allocated, outer.base(), rank() == 0 ? allocated : plain.data()}) {
    std::fill_n(memory, 100, -1);
    MPI_Win window = MPI_WIN_NULL;
    MPI_Win_create(memory + 7, 3 * sizeof(int), sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    const int mark = rank();
    MPI_Win_fence(0, window);
    MPI_Put(&mark, 1, MPI_INT, next(), 2, 1, MPI_INT, window);
    MPI_Win_fence(0, window);
    MPI_Win_free(&window);
    Cells expected(100, -1);
    expected[9] = previous();
    check_same({memory, memory + 100}, expected, "the memory");
  }
  MPI_Free_mem(allocated);
}

CASE(attributes_are_deleted_with_the_window_even_if_their_key_is_gone) {
  const auto count_deletion = [](MPI_Win window, int /*key*/, void* count, void* /*state*/) {
    CHECK_EQ(*attribute<MPI_Aint>(window, MPI_WIN_SIZE), 4);
    ++*static_cast<int*>(count);
    return MPI_SUCCESS;
  };
  int deletions = 0;
  std::array<int, 3> keys{};
  for (int& key : keys) MPI_Win_create_keyval(MPI_WIN_NULL_COPY_FN, count_deletion, &key, nullptr);
  {
    const Window window(Flavour::allocate, 1);
    for (const int key : keys) MPI_Win_set_attr(window, key, &deletions);
    MPI_Win_delete_attr(window, keys[1]);
    for (int& key : keys) MPI_Win_free_keyval(&key);
    CHECK_EQ(deletions, 1);
  }
  CHECK_EQ(deletions, 3);
}

CASE(memory_is_aligned_as_asked) {
  MPI_Info info = MPI_INFO_NULL;
  MPI_Info_create(&info);
  MPI_Info_set(info, "mpi_minimum_memory_alignment", "64");
  for (const int size : {0, 1, 17, 4097}) {
    void* memory = nullptr;
    MPI_Alloc_mem(size, info, &memory);
    CHECK_EQ(reinterpret_cast<std::uintptr_t>(memory) % 64, 0);
    MPI_Free_mem(memory);
  }
  MPI_Info_free(&info);
}

/// Frees the communicator.
void pass_ranks_around(MPI_Comm comm) {
  if (comm == MPI_COMM_NULL) return;
  int self = 0;
  int size = 0;
  int received = -1;
  MPI_Comm_rank(comm, &self);
  MPI_Comm_size(comm, &size);
  MPI_Win window = MPI_WIN_NULL;
  MPI_Win_create(&received, sizeof received, 1, MPI_INFO_NULL, comm, &window);
  CHECK_EQ(hint(window, "mpi_accumulate_granularity"), "0");  // Only Farside lists this hint.
  MPI_Win_fence(0, window);
  MPI_Put(&self, 1, MPI_INT, (self + 1) % size, 0, 1, MPI_INT, window);
  MPI_Win_fence(0, window);
  CHECK_EQ(received, (self + size - 1) % size);
  MPI_Win_free(&window);
  MPI_Comm_free(&comm);
}

CASE(every_communicator_constructor) {
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Request request = MPI_REQUEST_NULL;
  const auto check = [&](int /*code*/) { pass_ranks_around(comm); };
  check(MPI_Comm_dup(MPI_COMM_SELF, &comm));
  check(MPI_Comm_dup_with_info(MPI_COMM_WORLD, MPI_INFO_NULL, &comm));
  MPI_Comm_idup(MPI_COMM_WORLD, &comm, &request);
  check(MPI_Wait(&request, MPI_STATUS_IGNORE));
  check(MPI_Comm_split(MPI_COMM_WORLD, rank() == 1 ? MPI_UNDEFINED : 0, -rank(), &comm));
  check(MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &comm));

  MPI_Group world = MPI_GROUP_NULL;
  MPI_Comm_group(MPI_COMM_WORLD, &world);
  check(MPI_Comm_create(MPI_COMM_WORLD, world, &comm));
  check(MPI_Comm_create_group(MPI_COMM_WORLD, world, 7, &comm));
  MPI_Group_free(&world);

  const int size = ranks();
  const int one = 1;
  const int self = rank();
  const int to = next();
  const int from = previous();
  const std::vector<int> no_edges(size, 0);
  MPI_Comm grid = MPI_COMM_NULL;
  MPI_Cart_create(MPI_COMM_WORLD, 1, &size, &one, 0, &grid);
  check(MPI_Cart_sub(grid, &one, &comm));
  pass_ranks_around(grid);
  check(MPI_Graph_create(MPI_COMM_WORLD, size, no_edges.data(), no_edges.data(), 0, &comm));
  check(MPI_Dist_graph_create(MPI_COMM_WORLD, 1, &self, &one, &to, &one, MPI_INFO_NULL, 0, &comm));
  check(MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, 1, &from, &one, 1, &to, &one, MPI_INFO_NULL, 0, &comm));

  if (size < 2) return;
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm inter = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, self % 2, 0, &half);
  MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, 1 - self % 2, 0, &inter);
  check(MPI_Intercomm_merge(inter, 1 - self % 2, &comm));
  MPI_Comm_free(&inter);
  pass_ranks_around(half);
}

}  // namespace
}  // namespace test
