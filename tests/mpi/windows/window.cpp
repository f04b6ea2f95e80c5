#include "window.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <ctime>

namespace test {

std::string name_of(Epoch epoch) {
  return std::array{"fence", "post and start", "exclusive lock", "shared lock", "lock all"}[static_cast<int>(epoch)];
}

Window::Window(Flavour flavour, std::size_t cells, MPI_Info info) : flavour_(flavour), size_(cells) {
  const auto bytes = static_cast<MPI_Aint>(cells * sizeof(int));
  if (flavour == Flavour::create || flavour == Flavour::dynamic) {
    own_.resize(cells);
    base_ = own_.data();
  }
  switch (flavour) {
    case Flavour::create:
      MPI_Win_create(base_, bytes, sizeof(int), info, MPI_COMM_WORLD, &handle_);
      break;
    case Flavour::allocate:
      MPI_Win_allocate(bytes, sizeof(int), info, MPI_COMM_WORLD, &base_, &handle_);
      break;
    case Flavour::shared:
      MPI_Win_allocate_shared(bytes, sizeof(int), info, MPI_COMM_WORLD, &base_, &handle_);
      break;
    case Flavour::dynamic:
      MPI_Win_create_dynamic(info, MPI_COMM_WORLD, &handle_);
      MPI_Win_attach(handle_, base_, bytes);
      addresses_.resize(ranks());
      MPI_Get_address(base_, &addresses_[rank()]);
      MPI_Allgather(MPI_IN_PLACE, 1, MPI_AINT, addresses_.data(), 1, MPI_AINT, MPI_COMM_WORLD);
      break;
  }
  fill(Cells(cells));
}

Window::~Window() {
  if (flavour_ == Flavour::dynamic) {
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_detach(handle_, base_);
  }
  CHECK_EQ(MPI_Win_free(&handle_), MPI_SUCCESS);
  CHECK(handle_ == MPI_WIN_NULL);
}

MPI_Aint Window::at(int rank, std::ptrdiff_t cell) const {
  return flavour_ == Flavour::dynamic ? addresses_[rank] + cell * MPI_Aint{sizeof(int)} : cell;
}

void Window::fill(const Cells& cells) const {
  CHECK_EQ(cells.size(), size_);
  {
    const Lock lock(handle_, rank(), MPI_LOCK_EXCLUSIVE);
    std::copy(cells.begin(), cells.end(), base_);
  }
  MPI_Barrier(MPI_COMM_WORLD);
}

Cells Window::contents() const {
  Cells cells;
  MPI_Barrier(MPI_COMM_WORLD);
  {
    const Lock lock(handle_, rank());
    cells.assign(base_, base_ + size_);
  }
  MPI_Barrier(MPI_COMM_WORLD);
  return cells;
}

void Window::access_all(Epoch epoch, const std::function<void(int)>& access) const {
  MPI_Group everybody = MPI_GROUP_NULL;
  MPI_Win_get_group(handle_, &everybody);
  if (epoch == Epoch::fence) MPI_Win_fence(MPI_MODE_NOPRECEDE, handle_);
  if (epoch == Epoch::lock_all) MPI_Win_lock_all(0, handle_);
  if (epoch == Epoch::post_start) {
    MPI_Win_post(everybody, 0, handle_);
    MPI_Win_start(everybody, 0, handle_);
  }
  for (int step = 1; step <= ranks(); ++step) {
    const int target = (rank() + step) % ranks();
    if (epoch == Epoch::exclusive_lock || epoch == Epoch::shared_lock) {
      const Lock lock(handle_, target, epoch == Epoch::shared_lock ? MPI_LOCK_SHARED : MPI_LOCK_EXCLUSIVE);
      access(target);
    } else {
      access(target);
    }
  }
  if (epoch == Epoch::fence) MPI_Win_fence(MPI_MODE_NOSUCCEED, handle_);
  if (epoch == Epoch::lock_all) MPI_Win_unlock_all(handle_);
  if (epoch == Epoch::post_start) {
    MPI_Win_complete(handle_);
    MPI_Win_wait(handle_);
  }
  MPI_Group_free(&everybody);
}

void for_each_flavour(std::size_t cells, const std::function<void(const Window&)>& body) {
  const std::array names = {"created", "allocated", "shared", "dynamic"};
  for (std::size_t flavour = 0; flavour < names.size(); ++flavour) {
    const Context context(std::string(names[flavour]) + " window");
    body(Window(static_cast<Flavour>(flavour), cells));
  }
}

Cells pattern(std::size_t cells, int salt) {
  Cells values(cells);
  int* value = values.data();
  for (std::size_t cell = 0; cell < cells; ++cell) value[cell] = static_cast<int>(cell % 99991) * 7 + salt * 1009 + 1;
  return values;
}

void check_same(const Cells& actual, const Cells& expected, const std::string& what) {
  if (actual == expected) return;
  const Context context(what);
  CHECK_EQ(actual.size(), expected.size());
  const auto cell = std::mismatch(actual.begin(), actual.end(), expected.begin()).first - actual.begin();
  const Context place("cell " + std::to_string(cell));
  CHECK_EQ(actual[cell], expected[cell]);
}

int fetch_and_op(const Window& window, int target, std::ptrdiff_t cell, MPI_Op operation, int operand) {
  int held = -1;
  MPI_Fetch_and_op(&operand, &held, MPI_INT, target, window.at(target, cell), operation, window);
  MPI_Win_flush(target, window);
  return held;
}

void repeat_until(const std::function<bool()>& done, const std::string& what) {
  for (const std::time_t limit = std::time(nullptr) + 20; !done();) {
    if (std::time(nullptr) > limit) fail(__FILE__, __LINE__, "waited in vain for " + what);
  }
}

long process_kib(Extent extent) {
  std::FILE* file = std::fopen("/proc/self/statm", "r");
  long pages = 0;
  CHECK(file != nullptr && std::fscanf(file, extent == Extent::mapped ? "%ld" : "%*s %ld", &pages) == 1);
  std::fclose(file);
  return pages * (sysconf(_SC_PAGESIZE) / 1024);
}

}  // namespace test
