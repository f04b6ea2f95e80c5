#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "base/spin_lock.hpp"

namespace farside::fabric {

/// The locks that make updates of one process's memory atomic with each other, whoever performs them and by
/// whatever route. They are chosen by the address in the owner, so overlapping windows agree.
class Stripes {
 public:
  /// Holds the stripes of the addresses [first, last]. The holder must not wait for anything.
  class Guard {
   public:
    Guard(Stripes& stripes, std::uint64_t first, std::uint64_t last) noexcept : stripes_(stripes) {
      const std::uint64_t further = (last >> width_bits) - (first >> width_bits);
      const auto run = static_cast<Mask>(further < count ? (2U << further) - 1 : ~0U);
      held_ = std::rotl(run, static_cast<int>((first >> width_bits) % count));
      for_each_held([](SpinLock& lock) { lock.lock(); });  // in rising order, so that holders can't deadlock
    }
    Guard(const Guard&) = delete;
    Guard& operator=(const Guard&) = delete;
    ~Guard() {
      for_each_held([](SpinLock& lock) { lock.unlock(); });
    }

   private:
    using Mask = std::uint16_t;

    template <class Action>
    void for_each_held(Action action) noexcept {
      for (unsigned rest = held_; rest != 0; rest &= rest - 1) action(stripes_.stripes_[std::countr_zero(rest)].lock);
    }

    Stripes& stripes_;
    Mask held_;
  };

 private:
  static constexpr unsigned count = 16;
  static constexpr unsigned width_bits = 17;

  struct alignas(cache_line) Stripe {
    SpinLock lock;
  };
  std::array<Stripe, count> stripes_;
};

}  // namespace farside::fabric
