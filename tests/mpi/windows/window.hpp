#pragma once

#include <algorithm>
#include <vector>

#include "harness/check.hpp"

namespace test {

enum class Flavour { create, create_over_alloc_mem, allocate, shared, dynamic };

/// `size` elements on every rank, addressed through at(). Errors are fatal.
template <class T>
class Window {
 public:
  Window(Flavour flavour, int size, MPI_Comm comm = MPI_COMM_WORLD) : flavour_(flavour), size_(size), comm_(comm) {
    const MPI_Aint bytes = size * MPI_Aint{sizeof(T)};
    if (flavour == Flavour::allocate) {
      MPI_Win_allocate(bytes, sizeof(T), MPI_INFO_NULL, comm, &data_, &handle_);
    } else if (flavour == Flavour::shared) {
      MPI_Win_allocate_shared(bytes, sizeof(T), MPI_INFO_NULL, comm, &data_, &handle_);
    } else if (flavour == Flavour::create_over_alloc_mem) {
      MPI_Alloc_mem(bytes, MPI_INFO_NULL, &data_);
      MPI_Win_create(data_, bytes, sizeof(T), MPI_INFO_NULL, comm, &handle_);
    } else {
      own_.resize(size);
      data_ = own_.data();
      if (flavour == Flavour::create) MPI_Win_create(data_, bytes, sizeof(T), MPI_INFO_NULL, comm, &handle_);
      if (flavour == Flavour::dynamic) attach(bytes);
    }
    fill(T{});
  }
  Window(const Window&) = delete;
  Window& operator=(const Window&) = delete;
  ~Window() {
    MPI_Win_free(&handle_);
    CHECK(handle_ == MPI_WIN_NULL);
    if (flavour_ == Flavour::create_over_alloc_mem) MPI_Free_mem(data_);
  }

  operator MPI_Win() const { return handle_; }
  T& operator[](int index) const { return data_[index]; }
  [[nodiscard]] MPI_Aint at(int rank, int index) const {
    return bases_.empty() ? index : bases_[rank] + index * MPI_Aint{sizeof(T)};
  }
  [[nodiscard]] bool holds_only(T value) const { return std::count(data_, data_ + size_, value) == size_; }

  /// Collective.
  void fill(T value) {
    MPI_Barrier(comm_);
    std::fill_n(data_, size_, value);
    MPI_Barrier(comm_);
  }

 private:
  void attach(MPI_Aint bytes) {
    int members = 0;
    MPI_Aint base = 0;
    MPI_Comm_size(comm_, &members);
    bases_.resize(members);
    MPI_Win_create_dynamic(MPI_INFO_NULL, comm_, &handle_);
    MPI_Win_attach(handle_, data_, bytes);
    MPI_Get_address(data_, &base);
    MPI_Allgather(&base, 1, MPI_AINT, bases_.data(), 1, MPI_AINT, comm_);
  }

  Flavour flavour_;
  int size_;
  MPI_Comm comm_;
  MPI_Win handle_ = MPI_WIN_NULL;
  T* data_ = nullptr;
  std::vector<T> own_;
  std::vector<MPI_Aint> bases_;
};

/// Runs `body(window)` on a new window of each flavour.
template <class T, class Body>
void for_each_flavour(int size, Body body) {
  for (const Flavour flavour :
       {Flavour::create, Flavour::create_over_alloc_mem, Flavour::allocate, Flavour::shared, Flavour::dynamic}) {
    const Context context("flavour " + show(static_cast<int>(flavour)));
    Window<T> window(flavour, size);
    body(window);
  }
}

inline MPI_Datatype committed_vector(int count, int length, int stride, MPI_Datatype element) {
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_vector(count, length, stride, element, &type);
  MPI_Type_commit(&type);
  return type;
}

inline MPI_Group group_of(int rank) {
  MPI_Group world = MPI_GROUP_NULL;
  MPI_Group one = MPI_GROUP_NULL;
  MPI_Comm_group(MPI_COMM_WORLD, &world);
  MPI_Group_incl(world, 1, &rank, &one);
  MPI_Group_free(&world);
  return one;
}

}  // namespace test
