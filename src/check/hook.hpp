// The one hook through which the shells feed the checker. What implements it lives in a library of its own, which
// only `farside check` preloads.
#pragma once

#include <dlfcn.h>

#include <array>
#include <optional>
#include <span>
#include <string_view>

#include "layout/layout.hpp"
#include "layout/reduce.hpp"
#include "model/event.hpp"

namespace farside::check {

/// Adds one to the counter that a rank holds, and returns what it was.
using DrawTicket = std::uint64_t (*)(int rank);

/// A place in a window.
struct Location {
  std::uint64_t window = 0;
  int rank = 0;
  std::int64_t displacement = 0;
};

/// A one-sided call. Parts that it lacks have a null layout.
struct Transfer {
  Location target;
  layout::Array bytes{};  ///< in the window
  bool writes = false;
  bool fetches = false;
  std::optional<layout::Element> atomic{};
  std::uint8_t domain = 0;
  std::array<layout::Source, 2> sources{};
  layout::Source result{};
  std::optional<Location> signal{};  ///< a 64-bit flag that is written after the data

  model::Epoch epoch{};
  std::uint64_t scope = 0;  ///< the window or context whose calls complete it
  std::uint64_t request = 0;
  bool blocking = false;
};

/// Any thread may call. All but `enter` and `start` must come between `enter` and `leave`.
class Recorder {
 public:
  /// Brackets a call of the user's; `name` must stay valid. False for a call that a library makes inside another,
  /// which is not to be recorded. It must still be left.
  virtual bool enter(const char* name, const void* return_address) = 0;
  virtual void leave() = 0;

  virtual void start(int rank, int ranks, DrawTicket draw) = 0;
  virtual void stop() = 0;

  virtual void record(const model::Event& event, std::span<const model::Range> ranges = {}) = 0;
  /// Records an event with a ticket from that rank's counter.
  virtual void record_in_turn(const model::Event& event, int counter) = 0;
  virtual void misuse(std::string_view rule) = 0;

  /// To be called before the transfer is made.
  virtual void transfer(const Transfer& transfer) = 0;
  /// The call has completed what it covers in that window or context; for Sync::request, `scope` is the request.
  virtual void complete(model::Sync sync, std::uint64_t scope, int peer = model::every_peer) = 0;
  /// A wait or a blocking fetch has read these flags.
  virtual void observe(const Location& flags, std::uint64_t size) = 0;
  /// A message or collective call reads or writes the caller's memory.
  virtual void touch(const layout::Source& buffer, bool writes) = 0;

 protected:
  ~Recorder() = default;
};

/// Null outside `farside check`.
inline Recorder* find_recorder() {
  const auto find = reinterpret_cast<Recorder* (*)()>(dlsym(RTLD_DEFAULT, "farside_check_recorder"));
  return find != nullptr ? find() : nullptr;
}

}  // namespace farside::check
