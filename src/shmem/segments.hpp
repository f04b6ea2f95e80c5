// Symmetric memory.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "rma/window.hpp"
#include "shmem/teams.hpp"

namespace farside::shmem {

using layout::Bytes;

/// Memory of the same size on every PE: a window, with an epoch that never ends. Addresses travel as offsets into it.
class Segment {
 public:
  /// Collective, and an Error is thrown on every PE or on none. `backing` is the address of the same memory in the
  /// fabric's heap, if it lies there, or null if this PE has failed to get any.
  Segment(runtime::Job& job, Team& world, std::span<std::byte> memory, std::byte* backing);

  [[nodiscard]] std::span<std::byte> memory() const noexcept { return memory_; }
  [[nodiscard]] std::byte* backing() const noexcept { return backing_; }
  /// By world PE. Null where it can't be loaded and stored from here.
  [[nodiscard]] std::span<std::byte* const> bases() const noexcept { return bases_; }
  /// Whether every PE can use the CPU's atomic instructions. If one can't, none may: all take the window's locks.
  [[nodiscard]] bool cpu_atomics() const noexcept { return !window_.needs_polling(); }
  rma::Window& window() noexcept { return window_; }

 private:
  std::span<std::byte> memory_;
  std::byte* backing_;
  std::vector<std::byte*> bases_;
  rma::Window window_;
};

/// A symmetric address, resolved.
struct Place {
  /// Null for one of the executable's constants, which every PE can read in its own copy.
  Segment* segment;
  Bytes offset;
  /// The same on every PE, and different for different variables.
  std::uint64_t identity;
};

enum class Use : std::uint8_t { read, write };

/// The segments only grow in number, so one thread may add while others look up.
class Segments {
 public:
  Segments(runtime::Job& job, Team& world) : job_(job), world_(world) {}

  /// Collective; see Segment.
  Segment& add(std::span<std::byte> memory, std::byte* backing);
  void add_constants(std::vector<std::span<std::byte>> constants) { constants_ = std::move(constants); }
  /// Collective. Afterwards the segments may be destroyed.
  void close();

  [[nodiscard]] std::span<const std::unique_ptr<Segment>> all() const noexcept {
    return {segments_.data(), count_.load(std::memory_order_acquire)};
  }
  [[nodiscard]] std::optional<Place> find(const void* address, std::size_t size = 1) const noexcept;
  /// The same, but throws an Error that calls the address by its `parameter`'s name.
  Place locate(const char* parameter, const void* address, std::size_t size, Use use) const;
  /// For `count` variables that are accessed atomically, and so must be aligned.
  Place locate_words(const char* parameter, const void* address, std::size_t width, std::size_t count, Use use) const;

 private:
  runtime::Job& job_;
  Team& world_;
  std::array<std::unique_ptr<Segment>, Shortcuts::most_segments> segments_;
  std::atomic<std::size_t> count_{0};
  std::vector<std::span<std::byte>> constants_;
};

/// count times size. Throws if no memory could be that large.
Bytes bytes_in(std::size_t count, std::size_t size);

}  // namespace farside::shmem
