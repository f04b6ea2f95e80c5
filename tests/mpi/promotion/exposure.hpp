// One rank exposes private memory, and the others earn its promotion. Each case then meets one hazard.
#pragma once

#include <sys/mman.h>

#include <cstddef>

#include "harness/check.hpp"

namespace test {

inline constexpr int owner = 1;
inline constexpr long words = 32768;
inline constexpr std::size_t bytes = words * sizeof(long);
inline constexpr long middle = words / 2;
inline constexpr int writable = PROT_READ | PROT_WRITE;
inline constexpr int anonymous = MAP_PRIVATE | MAP_ANONYMOUS;
/// Small operations enough to earn the first promotion of `bytes`, and not the second.
inline constexpr int earning = 1000;

inline bool is_owner() { return rank() == owner; }

/// Zeroed, at addresses that no earlier case has used, and with unused space behind it.
long* fresh_memory();

/// Whether a promotion's file is mapped at the address.
bool is_promoted(const void* memory);

/// A window in a lock-all epoch, whose middle word on the `target` counts the additions of the other ranks.
class Exposure {
 public:
  enum class Flavour { create, dynamic, dynamic_never_detached };

  explicit Exposure(long* memory, long count = words, Flavour flavour = Flavour::create, int target = owner);
  Exposure(const Exposure&) = delete;
  Exposure& operator=(const Exposure&) = delete;
  ~Exposure();

  [[nodiscard]] MPI_Win window() const { return window_; }
  [[nodiscard]] MPI_Aint at(long word) const { return base_ + word * static_cast<MPI_Aint>(sizeof(long)); }

  /// Every rank calls it, and none waits for another.
  void add(int times);
  /// Puts one word and flushes. Returns the put's code.
  int put(const long* value, long word) const;
  /// Makes this rank hear of any wish for promotion, without waiting or polling.
  void hear_wish() const;

  /// Collective. Makes several times the traffic that earns promotion, and checks that none of it is lost.
  void hammer();
  void expect_promoted(bool expected = true);

 private:
  long* memory_;
  long counter_;
  Flavour flavour_;
  int target_;
  MPI_Win window_ = MPI_WIN_NULL;
  MPI_Aint base_ = 0;
  long added_ = 0;
};

}  // namespace test
