#include "shmem/waits.hpp"

#include <random>

#include "base/error.hpp"
#include "shmem/checking.hpp"
#include "shmem/world.hpp"

namespace farside::shmem {
namespace {

/// Looks at a set of variables, as often as it takes.
class Watch {
 public:
  Watch(const Conditions& conditions, Quorum quorum, std::size_t* indices) noexcept
      : conditions_(conditions), quorum_(quorum), indices_(indices), result_(quorum == Quorum::any ? SIZE_MAX : 0) {}

  /// Whether the quorum is met, or the set is empty.
  bool look() noexcept { return quorum_ == Quorum::all ? look_at_all() : look_for_some(); }
  [[nodiscard]] std::size_t result() const noexcept { return result_; }

  /// Names the variables that were found to hold.
  void show_checker(World& world) const {
    const auto show = [&](std::size_t index, std::size_t count) {
      const std::size_t width = conditions_.width;
      checked::observe(world, static_cast<const std::byte*>(conditions_.variables) + index * width, count * width);
    };
    if (quorum_ == Quorum::all) show(0, conditions_.count);
    if (quorum_ == Quorum::any && result_ != SIZE_MAX) show(result_, 1);
    for (std::size_t i = 0; quorum_ == Quorum::some && i < result_; ++i) show(indices_[i], 1);
  }

 private:
  [[nodiscard]] bool is_excluded(std::size_t index) const noexcept {
    return conditions_.excluded != nullptr && conditions_.excluded[index] != 0;
  }

  [[nodiscard]] bool holds_at(std::size_t index) const noexcept {
    const Conditions& c = conditions_;
    return c.holds(static_cast<const std::byte*>(c.variables) + index * c.width, c.cmp,
                   static_cast<const std::byte*>(c.values) + index * c.value_step, c.seen);
  }

  bool look_at_all() noexcept {
    while (passed_ < conditions_.count && (is_excluded(passed_) || holds_at(passed_))) ++passed_;
    result_ = passed_ == conditions_.count ? 1 : 0;
    return result_ == 1;
  }

  bool look_for_some() noexcept {
    const std::size_t count = conditions_.count;
    bool empty = true;
    std::size_t index = quorum_ == Quorum::any && count > 1 ? random_number() % count : 0;
    for (std::size_t left = count; left > 0; --left, index = index + 1 == count ? 0 : index + 1) {
      if (is_excluded(index)) continue;
      empty = false;
      if (!holds_at(index)) continue;
      if (quorum_ == Quorum::any) {
        result_ = index;
        return true;
      }
      indices_[result_++] = index;
    }
    return empty || (quorum_ == Quorum::some && result_ > 0);
  }

  /// A series of calls must return every index that holds, and a rotating start could fall in step with the program.
  static std::size_t random_number() noexcept {
    thread_local std::minstd_rand numbers;
    return numbers();
  }

  const Conditions& conditions_;
  Quorum quorum_;
  std::size_t* indices_;
  std::size_t result_;
  std::size_t passed_ = 0;
};

/// A program that finds nothing will ask again. Taking messages in here is faster than waking the agent.
void make_progress(World& world) {
  if (world.fabric().wants_polling()) world.fabric().poll_in_passing();
  world.keep_moving();
}

}  // namespace

std::size_t perform(const Conditions& conditions, Quorum quorum, Waits waits, std::size_t* indices) noexcept {
  return in_world([&](World& world) {
    if (!is_comparison(conditions.cmp))
      fail(Fault::operation, "cmp is {}, which is no SHMEM_CMP_ value", conditions.cmp);
    if (conditions.count > 0) {
      world.segments().locate_words("ivar", conditions.variables, conditions.width, conditions.count, Use::read);
      if (conditions.values == nullptr) fail(Fault::buffer, "cmp_values is null");
      if (quorum == Quorum::some && indices == nullptr) fail(Fault::buffer, "indices is null");
    }
    Watch watch(conditions, quorum, indices);
    if (waits == Waits::yes) {
      world.fabric().wait_until([&] { return watch.look(); });
    } else if (!watch.look()) {
      make_progress(world);
      return watch.result();
    }
    watch.show_checker(world);
    return watch.result();
  });
}

std::uint64_t do_signal_fetch(const std::uint64_t* address) noexcept {
  if (has_shortcut(address, SHMEM_CMP_EQ) && Shortcuts::tick()) return __atomic_load_n(address, __ATOMIC_ACQUIRE);
  return in_world([&](World& world) {
    world.segments().locate_words("sig_addr", address, sizeof *address, 1, Use::read);
    make_progress(world);
    const std::uint64_t value = __atomic_load_n(address, __ATOMIC_ACQUIRE);
    checked::observe(world, address, sizeof value);
    return value;
  });
}

}  // namespace farside::shmem
