// What the files that feed the checker share.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "mpi/checking.hpp"
#include "mpi/entry.hpp"

namespace farside::mpi {

using model::Event;

/// A call of the user's that is under way.
struct CheckedCall {
  std::span<std::intptr_t> words;
  bool large = false;  ///< its counts are MPI_Count

  // For a hook's own use, from before the call until after it.
  std::uint64_t note = 0;
  std::vector<MPI_Request> requests;
  std::vector<MPI_Status> statuses;

  /// The argument at a position.
  template <class T>
  [[nodiscard]] T at(std::size_t position) const {
    return from_word<T>(words[position]);
  }
  /// The buffer, count and datatype at these positions.
  [[nodiscard]] layout::Source buffer(std::size_t base, std::size_t count, std::size_t type) const;
};

/// `before` may change the arguments. `after` runs only if the call succeeded. Either may throw an Error for a bad
/// argument, which the call itself then reports.
struct Hook {
  std::function<void(CheckedCall&)> before;
  std::function<void(CheckedCall&)> after;
};

/// By the function's name, without "MPI_" and "_c".
using Hooks = std::map<std::string, Hook, std::less<>>;
void add_window_hooks(Hooks& hooks);
void add_message_hooks(Hooks& hooks);
void add_collective_hooks(Hooks& hooks);
void add_request_hooks(Hooks& hooks);

/// A buffer whose datatype may be freed before its operation is complete.
struct KeptBuffer {
  KeptBuffer() = default;
  explicit KeptBuffer(const layout::Source& buffer) : base(buffer.base), array(buffer.array) {}
  void touch(bool writes) const { checker()->touch({base, array.get()}, writes); }

  const std::byte* base = nullptr;
  layout::KeptArray array;
};

/// A sequence of collective calls: those of a communicator, of a window or of a persistent request.
struct Meetings {
  std::uint64_t identity = 0;
  int members = 0;
  std::uint64_t held = 0;

  /// Records that the caller enters the next one, and returns its number.
  std::uint64_t arrive();
  /// Records that it has heard from all members.
  void leave(std::uint64_t number, std::uint16_t flags = 0) const;
};

struct CheckedComm {
  /// An inter-communicator has no members here: its messages are followed, but not its collectives.
  Meetings meetings;
  /// The world ranks of those that messages can go to; negative for one of another job.
  std::vector<int> peers;
  int self = 0;
};

/// Throws for a handle that is null.
std::shared_ptr<CheckedComm> checked_comm(MPI_Comm comm);

/// What is to be recorded when a request starts and completes.
struct Followed {
  std::function<void()> start;  ///< only for a persistent one
  std::function<void(const MPI_Status&)> finish;
  bool is_receive = false;
};
void follow_request(MPI_Request request, Followed followed);

/// Reports the epochs that are still open.
void check_windows_at_end();

}  // namespace farside::mpi
