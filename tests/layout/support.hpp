// Random layouts, each with the naive map that it must agree with, and memory that faults beyond its ends.
#pragma once

#include <functional>
#include <random>
#include <vector>

#include "layout/layout.hpp"

namespace farside::layout::test {

/// Random choices, all following from one seed.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : engine_(seed) {}

  std::int64_t between(std::int64_t low, std::int64_t high) {
    return low + static_cast<std::int64_t>(engine_() % static_cast<std::uint64_t>(high - low + 1));
  }
  /// From 1 to `high`, small numbers as often as large ones.
  std::int64_t up_to(std::int64_t high);
  bool one_in(int n) { return between(1, n) == 1; }
  void fill(std::span<std::byte> bytes);
  std::vector<std::byte> noise(std::size_t size);

 private:
  std::mt19937_64 engine_;
};

/// Runs a property for `trials` seeds from RapidCheck, until one of its GoogleTest assertions fails.
void for_all(int trials, const std::function<void(Dice&)>& property);

/// The same, on each SIMD target that this machine has.
void on_every_target(int trials, const std::function<void(Dice&)>& property);

/// The offset of every byte of a stream.
using Map = std::vector<Bytes>;

struct Sample {
  Layout layout;
  Map map;
};

struct Wishes {
  Bytes size = 6000;     ///< roughly, at most
  bool overlap = false;  ///< whether a byte may be named twice, as it may in a source
  Bytes element = 0;     ///< if not zero, every run is a multiple of this
};

Sample random_sample(Dice& dice, Wishes wishes);

/// A random layout, repeated. Not empty.
struct SampleArray {
  SampleArray(Dice& dice, Wishes wishes);
  SampleArray(const Sample& sample, std::int64_t count, Bytes stride);
  [[nodiscard]] Array array() const { return {&item, count, stride}; }

  Layout item;
  std::int64_t count = 0;
  Bytes stride = 0;
  Map map;
};

/// The map according to list_runs.
Map map_of(const Array& array, Bytes offset, Bytes size);

/// Random bytes that touch an inaccessible page, at one end or the other.
class Guarded {
 public:
  Guarded(Dice& dice, Bytes size);
  Guarded(const Guarded&) = delete;
  Guarded& operator=(const Guarded&) = delete;
  ~Guarded();

  [[nodiscard]] std::span<std::byte> bytes() const { return bytes_; }
  [[nodiscard]] std::vector<std::byte> contents() const { return {bytes_.begin(), bytes_.end()}; }

 private:
  std::span<std::byte> mapping_;
  std::span<std::byte> bytes_;
};

/// Exactly the memory that an array spans.
class Buffer : public Guarded {
 public:
  Buffer(Dice& dice, const Array& array) : Guarded(dice, array.end() - array.lowest()), array_(array) {}

  [[nodiscard]] Destination placed() const {
    return {reinterpret_cast<std::byte*>(reinterpret_cast<std::intptr_t>(bytes().data()) - array_.lowest()), array_};
  }
  /// The bytes [offset, offset + size) of the stream, by the naive map.
  [[nodiscard]] std::vector<std::byte> gathered(const Map& map, Bytes offset, Bytes size) const;
  /// What the contents would be, with `packed` scattered by the naive map.
  [[nodiscard]] std::vector<std::byte> scattered(const Map& map, Bytes offset, std::span<const std::byte> packed) const;

 private:
  Array array_;
};

/// A range of a stream, in whole elements: often all of it.
struct Cut {
  Cut(Dice& dice, Bytes stream_size, Bytes element = 1);
  Bytes offset = 0;
  Bytes size;
};

}  // namespace farside::layout::test
