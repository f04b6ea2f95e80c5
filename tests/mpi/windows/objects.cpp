// What a window is besides its memory: attributes, name, hints, group, and the communicators that it can be made on.
#include <array>
#include <cstdint>

#include "windows/window.hpp"

using namespace test;

namespace {

template <class T>
T* attribute(MPI_Win window, int key) {
  T* value = nullptr;
  int found = 0;
  MPI_Win_get_attr(window, key, &value, &found);
  return found != 0 ? value : nullptr;
}

std::string hint(MPI_Win window, const char* key) {
  MPI_Info info = MPI_INFO_NULL;
  std::array<char, 64> value{};
  int found = 0;
  MPI_Win_get_info(window, &info);
  MPI_Info_get(info, key, value.size() - 1, value.data(), &found);
  MPI_Info_free(&info);
  return value.data();
}

/// Only Farside lists this hint, so it tells who serves the window.
bool is_farsides(MPI_Win window) { return hint(window, "mpi_accumulate_granularity") == "0"; }

void pass_ranks_around(MPI_Comm comm) {
  if (comm == MPI_COMM_NULL) return;
  int self = 0;
  int size = 0;
  MPI_Comm_rank(comm, &self);
  MPI_Comm_size(comm, &size);
  {
    Window<int> window(Flavour::create, 1, comm);
    CHECK(is_farsides(window));
    MPI_Win_fence(0, window);
    MPI_Put(&self, 1, MPI_INT, (self + 1) % size, 0, 1, MPI_INT, window);
    MPI_Win_fence(0, window);
    CHECK_EQ(window[0], (self + size - 1) % size);
  }
  MPI_Comm_free(&comm);
}

}  // namespace

CASE(predefined_attributes) {
  for (const auto& [flavour, constant] : {std::pair<Flavour, int>{Flavour::create, MPI_WIN_FLAVOR_CREATE},
                                          {Flavour::allocate, MPI_WIN_FLAVOR_ALLOCATE},
                                          {Flavour::shared, MPI_WIN_FLAVOR_SHARED},
                                          {Flavour::dynamic, MPI_WIN_FLAVOR_DYNAMIC}}) {
    const bool dynamic = flavour == Flavour::dynamic;
    const Window<short> window(flavour, 3 + rank());
    CHECK_EQ(attribute<short>(window, MPI_WIN_BASE), dynamic ? nullptr : &window[0]);
    CHECK_EQ(*attribute<MPI_Aint>(window, MPI_WIN_SIZE), dynamic ? 0 : 6 + 2 * rank());
    CHECK_EQ(*attribute<int>(window, MPI_WIN_DISP_UNIT), dynamic ? 1 : 2);
    CHECK_EQ(*attribute<int>(window, MPI_WIN_CREATE_FLAVOR), constant);
    CHECK_EQ(*attribute<int>(window, MPI_WIN_MODEL), MPI_WIN_UNIFIED);
  }
}

CASE(a_new_window_inherits_nothing_from_a_freed_one) {
  const auto count_deletion = [](MPI_Win window, int, void* count, void*) {
    CHECK_EQ(*attribute<MPI_Aint>(window, MPI_WIN_SIZE), 4);
    ++*static_cast<int*>(count);
    return MPI_SUCCESS;
  };
  int deletions = 0;
  std::array<int, 3> keys{};
  for (int& key : keys) MPI_Win_create_keyval(MPI_WIN_NULL_COPY_FN, count_deletion, &key, nullptr);
  {
    const Window<int> window(Flavour::allocate, 1);
    for (const int key : keys) MPI_Win_set_attr(window, key, &deletions);
    CHECK_EQ(attribute<int>(window, keys[0]), &deletions);
    MPI_Win_delete_attr(window, keys[1]);
    MPI_Win_free_keyval(&keys[1]);
    MPI_Win_free_keyval(&keys[2]);  // Its attribute lives on.
    MPI_Win_set_name(window, "first");
    MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN);
    CHECK_EQ(deletions, 1);
  }
  CHECK_EQ(deletions, 3);

  const Window<int> window(Flavour::create, 1);
  std::array<char, MPI_MAX_OBJECT_NAME> name{};
  int length = -1;
  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
  MPI_Win_get_name(window, name.data(), &length);
  MPI_Win_get_errhandler(window, &handler);
  CHECK(length == 0 && handler == MPI_ERRORS_ARE_FATAL && attribute<int>(window, keys[0]) == nullptr);
  MPI_Errhandler_free(&handler);
  MPI_Win_free_keyval(keys.data());
}

CASE(hints) {
  const Window<int> window(Flavour::allocate, 1);
  CHECK_EQ(hint(window, "accumulate_ordering"), "rar,raw,war,waw");
  MPI_Info info = MPI_INFO_NULL;
  MPI_Info_create(&info);
  MPI_Info_set(info, "accumulate_ordering", "raw,waw");
  MPI_Info_set(info, "no_locks", "perhaps");
  MPI_Info_set(info, "colour", "blue");
  MPI_Win_set_info(window, info);
  MPI_Info_free(&info);
  CHECK_EQ(hint(window, "accumulate_ordering"), "raw,waw");
  CHECK_EQ(hint(window, "no_locks"), "false");
  CHECK_EQ(hint(window, "colour"), "");
}

CASE(group_and_window_outlive_the_communicator) {
  MPI_Comm reversed = MPI_COMM_NULL;
  MPI_Win window = MPI_WIN_NULL;
  MPI_Group group = MPI_GROUP_NULL;
  int position = 0;
  MPI_Comm_split(MPI_COMM_WORLD, 0, -rank(), &reversed);
  MPI_Win_create(nullptr, 0, 1, MPI_INFO_NULL, reversed, &window);
  MPI_Comm_free(&reversed);
  MPI_Win_get_group(window, &group);
  MPI_Win_fence(0, window);
  MPI_Win_free(&window);
  MPI_Group_rank(group, &position);
  CHECK_EQ(position, ranks() - 1 - rank());
  MPI_Group_free(&group);
}

CASE(shared_parts_follow_each_other) {
  const Window<int> window(Flavour::shared, 3 * rank());
  for (int i = 0; i < 3 * rank(); ++i) window[i] = rank();
  MPI_Win_fence(0, window);
  MPI_Aint size = -1;
  int unit = 0;
  int* all = nullptr;
  MPI_Win_shared_query(window, MPI_PROC_NULL, &size, &unit, &all);
  CHECK(size == (ranks() > 1 ? 12 : 0) && unit == 4);
  for (int owner = 1; owner < ranks(); all += 3L * owner++) {
    int* part = nullptr;
    MPI_Win_shared_query(window, owner, &size, &unit, &part);
    CHECK(part == all && size == 12L * owner && part[3 * owner - 1] == owner);
  }
}

CASE(allocated_memory_is_aligned) {
  MPI_Info info = MPI_INFO_NULL;
  MPI_Info_create(&info);
  MPI_Info_set(info, "mpi_minimum_memory_alignment", "64");
  for (const int size : {0, 1, 17, 4097}) {
    const Window<char> window(Flavour::allocate, size + rank());
    void* memory = nullptr;
    MPI_Alloc_mem(size, info, &memory);
    CHECK_EQ(reinterpret_cast<std::uintptr_t>(attribute<char>(window, MPI_WIN_BASE)) % alignof(long double), 0);
    CHECK_EQ(reinterpret_cast<std::uintptr_t>(memory) % 64, 0);
    MPI_Free_mem(memory);
  }
  MPI_Info_free(&info);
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

CASE(more_windows_than_the_pool_keeps) {
  constexpr int many = 150;
  std::vector<MPI_Win> windows(many);
  std::vector<int> cells(many);
  for (int i = 0; i < many; ++i) MPI_Win_create(&cells[i], 4, 4, MPI_INFO_NULL, MPI_COMM_WORLD, &windows[i]);
  for (int i = 0; i < many; ++i) {
    MPI_Win_lock(MPI_LOCK_SHARED, next(), 0, windows[i]);
    MPI_Put(&i, 1, MPI_INT, next(), 0, 1, MPI_INT, windows[i]);
    MPI_Win_unlock(next(), windows[i]);
  }
  for (MPI_Win& window : windows) MPI_Win_free(&window);
  for (int i = 0; i < many; ++i) CHECK_EQ(cells[i], i);
}
