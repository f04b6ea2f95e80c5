#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "harness/check.hpp"

namespace test {

using Cells = std::vector<int>;

enum class Flavour { create, allocate, shared, dynamic };
enum class Epoch { fence, post_start, exclusive_lock, shared_lock, lock_all };

inline constexpr std::array epochs = {Epoch::fence, Epoch::post_start, Epoch::exclusive_lock, Epoch::shared_lock,
                                      Epoch::lock_all};
inline bool is_passive(Epoch epoch) { return epoch != Epoch::fence && epoch != Epoch::post_start; }
std::string name_of(Epoch epoch);

/// A window of ints over all ranks, zero at first. Making, filling, reading and freeing it are collective.
class Window {
 public:
  Window(Flavour flavour, std::size_t cells, MPI_Info info = MPI_INFO_NULL);
  Window(const Window&) = delete;
  Window& operator=(const Window&) = delete;
  ~Window();

  operator MPI_Win() const { return handle_; }
  [[nodiscard]] Flavour flavour() const { return flavour_; }
  [[nodiscard]] int* base() const { return base_; }
  [[nodiscard]] std::size_t size() const { return size_; }
  /// The displacement of a cell of some rank.
  [[nodiscard]] MPI_Aint at(int rank, std::ptrdiff_t cell) const;

  void fill(const Cells& cells) const;
  [[nodiscard]] Cells contents() const;

  /// Collective: calls `access` for every rank as its target, inside an epoch of this kind.
  void access_all(Epoch epoch, const std::function<void(int target)>& access) const;

 private:
  Flavour flavour_;
  std::size_t size_;
  Cells own_;
  int* base_ = nullptr;
  std::vector<MPI_Aint> addresses_;
  MPI_Win handle_ = MPI_WIN_NULL;
};

/// Runs the body on a new window of each flavour.
void for_each_flavour(std::size_t cells, const std::function<void(const Window&)>& body);

/// Holds a lock on one rank.
class Lock {
 public:
  Lock(MPI_Win window, int target, int kind = MPI_LOCK_SHARED) : window_(window), target_(target) {
    MPI_Win_lock(kind, target, 0, window);
  }
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;
  ~Lock() { MPI_Win_unlock(target_, window_); }

 private:
  MPI_Win window_;
  int target_;
};

/// Values that differ from cell to cell and from salt to salt, small enough to be added up.
Cells pattern(std::size_t cells, int salt);

/// Fails at the first difference.
void check_same(const Cells& actual, const Cells& expected, const std::string& what);

/// Applies an operation to one cell, completes it, and returns what the cell held. The target must be locked.
int fetch_and_op(const Window& window, int target, std::ptrdiff_t cell, MPI_Op operation, int operand = 0);

/// Repeats `done` until it holds. The limit of 20 s only turns a hang into a message.
void repeat_until(const std::function<bool()>& done, const std::string& what);

enum class Extent { mapped, resident };
/// The size of this process.
long process_kib(Extent extent);

}  // namespace test
