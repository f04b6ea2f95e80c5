// What the core needs from the host MPI, without its names.
#pragma once

#include <cstddef>
#include <span>
#include <type_traits>
#include <vector>

namespace farside {

/// A blocking exchange among the members of one group, in the group's order.
class Exchange {
 public:
  virtual ~Exchange() = default;

  /// Every member gives the same number of bytes; `all` has room for them all.
  virtual void allgather(std::span<const std::byte> mine, std::span<std::byte> all) = 0;

  template <class T>
  requires std::is_trivially_copyable_v<T> std::vector<T> gather_from(int members, const T& mine) {
    std::vector<T> all(static_cast<std::size_t>(members));
    allgather(std::as_bytes(std::span(&mine, 1)), std::as_writable_bytes(std::span(all)));
    return all;
  }
};

/// The host MPI's world. The exchange is for start-up and shutdown, when Farside has no links of its own.
class Host : public Exchange {
 public:
  [[nodiscard]] virtual int rank() const = 0;
  [[nodiscard]] virtual int size() const = 0;
  /// The lowest rank that shares memory with this one, in the host's opinion.
  [[nodiscard]] virtual int first_rank_on_machine() const = 0;
  /// Whether the program may call from several threads at once.
  [[nodiscard]] virtual bool threaded() const = 0;
  /// Lets the host advance its own messages. Called only by a thread that is inside a call, and holds no lock.
  virtual void drive() = 0;
};

}  // namespace farside
