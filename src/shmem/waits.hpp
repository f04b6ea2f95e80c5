// Waiting for and testing variables of this PE.
#pragma once

#include "base/spin_lock.hpp"
#include "shmem/shortcuts.hpp"

namespace farside::shmem {

/// How many variables of a set must meet their condition.
enum class Quorum : std::uint8_t { all, any, some };

struct Conditions {
  const void* variables;
  std::size_t count;
  /// If given, a variable is left out where this is not zero.
  const int* excluded;
  int cmp;
  const void* values;
  /// From one value to the next; zero if there is one for all.
  std::size_t value_step;
  std::size_t width;
  /// Checks one variable; if `seen` is given, stores there what it read.
  bool (*holds)(const void* variable, int cmp, const void* value, void* seen) noexcept;
  void* seen = nullptr;
};

/// Any wait or test. The result is the standard's: whether all hold, the index of one, or how many `indices` are set.
std::size_t perform(const Conditions& conditions, Quorum quorum, Waits waits, std::size_t* indices = nullptr) noexcept;

/// A comparison is a set of the outcomes less, equal and greater.
template <class T>
bool compares(T left, int cmp, T right) noexcept {
  return ((cmp >> ((left >= right) + (left > right))) & 1) != 0;
}

inline bool is_comparison(int cmp) noexcept { return cmp >= SHMEM_CMP_LT && cmp <= SHMEM_CMP_GE; }

template <class T>
bool holds(const void* variable, int cmp, const void* value, void* seen) noexcept {
  const T now = __atomic_load_n(static_cast<const T*>(variable), __ATOMIC_ACQUIRE);
  if (seen != nullptr) *static_cast<T*>(seen) = now;
  return compares(now, cmp, *static_cast<const T*>(value));
}

template <class T>
bool has_shortcut(const T* variable, int cmp) noexcept {
  return is_comparison(cmp) && shortcuts.find<true>(variable, sizeof(T), shortcuts.self, SHMEM_CTX_DEFAULT) != nullptr;
}

// The operations of the table of routines.

/// Returns the value that met the condition.
template <class T>
[[gnu::noinline]] T do_wait_until(const T* variable, int cmp, T value) noexcept {
  // An answer from another core comes sooner than a wait that polls could notice it.
  constexpr int spins = 64;
  T seen{};
  if (has_shortcut(variable, cmp)) {
    for (int left = shortcuts.may_spin ? spins : 1; left > 0; --left) {
      if (holds<T>(variable, cmp, &value, &seen)) return seen;
      relax_cpu();
    }
  }
  perform({variable, 1, nullptr, cmp, &value, 0, sizeof(T), holds<T>, &seen}, Quorum::all, Waits::yes);
  return seen;
}

template <class T>
[[gnu::noinline]] int do_test(const T* variable, int cmp, T value) noexcept {
  if (has_shortcut(variable, cmp) && Shortcuts::tick()) return holds<T>(variable, cmp, &value, nullptr);
  return static_cast<int>(perform({variable, 1, nullptr, cmp, &value, 0, sizeof(T), holds<T>}, Quorum::all, Waits::no));
}

template <class T>
void do_wait(const T* variable, T value) noexcept {
  do_wait_until(variable, SHMEM_CMP_NE, value);
}

inline constexpr auto& do_signal_wait_until = do_wait_until<std::uint64_t>;
std::uint64_t do_signal_fetch(const std::uint64_t* address) noexcept;

/// The forms on a set of variables, with one value or with a vector of them.
template <class T, class Value, Waits waits>
struct Set {
  [[gnu::noinline]] static std::size_t check(const T* variables, std::size_t count, std::size_t* indices,
                                             const int* excluded, int cmp, Value value, Quorum quorum) noexcept {
    Conditions conditions{variables, count, excluded, cmp, &value, 0, sizeof(T), holds<T>};
    if constexpr (std::is_pointer_v<Value>) {
      conditions.values = value;
      conditions.value_step = sizeof(T);
    }
    return perform(conditions, quorum, waits, indices);
  }
  static std::size_t all(const T* variables, std::size_t count, const int* excluded, int cmp, Value value) noexcept {
    return check(variables, count, nullptr, excluded, cmp, value, Quorum::all);
  }
  static std::size_t any(const T* variables, std::size_t count, const int* excluded, int cmp, Value value) noexcept {
    return check(variables, count, nullptr, excluded, cmp, value, Quorum::any);
  }
  static std::size_t some(const T* variables, std::size_t count, std::size_t* indices, const int* excluded, int cmp,
                          Value value) noexcept {
    return check(variables, count, indices, excluded, cmp, value, Quorum::some);
  }
};

// clang-format off
template <class T> constexpr auto& do_wait_until_all = Set<T, T, Waits::yes>::all;
template <class T> constexpr auto& do_wait_until_any = Set<T, T, Waits::yes>::any;
template <class T> constexpr auto& do_wait_until_some = Set<T, T, Waits::yes>::some;
template <class T> constexpr auto& do_wait_until_all_vector = Set<T, const T*, Waits::yes>::all;
template <class T> constexpr auto& do_wait_until_any_vector = Set<T, const T*, Waits::yes>::any;
template <class T> constexpr auto& do_wait_until_some_vector = Set<T, const T*, Waits::yes>::some;
template <class T> constexpr auto& do_test_all = Set<T, T, Waits::no>::all;
template <class T> constexpr auto& do_test_any = Set<T, T, Waits::no>::any;
template <class T> constexpr auto& do_test_some = Set<T, T, Waits::no>::some;
template <class T> constexpr auto& do_test_all_vector = Set<T, const T*, Waits::no>::all;
template <class T> constexpr auto& do_test_any_vector = Set<T, const T*, Waits::no>::any;
template <class T> constexpr auto& do_test_some_vector = Set<T, const T*, Waits::no>::some;
// clang-format on

}  // namespace farside::shmem
