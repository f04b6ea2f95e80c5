// How a function of Farside's becomes an MPI call:
//
//   template <class Count>
//   Outcome put(const void* origin, Count count, ..., MPI_Win handle) {   // exactly the standard's parameters
//     if (not ours) return forward("the window is the host's");
//     ...                                                                 // may throw farside::Error
//     return MPI_SUCCESS;
//   }
//   FARSIDE_ENTRY(Put, 8, OnWindow<7>, put<int>)
//   FARSIDE_ENTRY(Put_c, 8, OnWindow<7>, put<MPI_Count>)
//
// The stamp takes the call's name, its number of parameters, whose error handler a thrown Error goes to, and the
// function. It exports MPI_Put and PMPI_Put. Use it in namespace farside::mpi, outside an unnamed namespace.
//
// A call that must take only nanoseconds may name a shortcut last: a function with the same parameters that throws
// nothing, and either serves the call and returns true, or does nothing. A shortcut that returns a Bypass instead says
// whether the call can go straight to the host.
#pragma once

#include <cstdint>
#include <span>
#include <tuple>
#include <type_traits>
#include <utility>

#include "base/counters.hpp"
#include "mpi/errors.hpp"
#include "mpi/host.hpp"

namespace farside::mpi {

/// What became of a call. A plain error code means that Farside served it; the code is returned as it is, with no
/// error handler called.
struct Outcome {
  enum class Next : std::uint8_t { done, forward, raise };

  constexpr Outcome(int result) noexcept : code(result) {}
  constexpr Outcome(int result, Next step, const char* why) noexcept : code(result), next(step), reason(why) {}

  int code;
  Next next = Next::done;
  const char* reason = nullptr;
};

/// Hands the call to the host, unchanged. The reason, a string literal, appears in `--report`.
constexpr Outcome forward(const char* reason) noexcept { return {MPI_SUCCESS, Outcome::Next::forward, reason}; }
/// The function has itself called the host, which did the work and returned `code`.
constexpr Outcome forwarded(int code, const char* reason) noexcept { return {code, Outcome::Next::done, reason}; }

struct Bypass {
  bool taken;
};

/// Errors go to the handler of the window (or pointer to one) at this position among the parameters, from 0.
template <std::size_t position>
struct OnWindow {
  static int raise(int code, const auto&... arguments) {
    const auto window = std::get<position>(std::tie(arguments...));
    if constexpr (std::is_same_v<decltype(window), MPI_Win* const>) {
      return raise_on_window(*window, code);
    } else {
      return raise_on_window(window, code);
    }
  }
};

/// Errors go to the handler of the communicator at this position.
template <std::size_t position>
struct OnComm {
  static int raise(int code, const auto&... arguments) {
    return raise_on_comm(std::get<position>(std::tie(arguments...)), code);
  }
};

/// The call has neither.
struct OnProcess {
  static int raise(int code, const auto&... /*arguments*/) { return raise_on_process(code); }
};

template <class T>
T from_word(std::intptr_t word) {
  if constexpr (std::is_pointer_v<T>) {
    return reinterpret_cast<T>(word);
  } else {
    return static_cast<T>(word);
  }
}

/// A call as an observer sees it.
struct Call {
  const char* function;                ///< such as "MPI_Put"; one address for each function
  std::span<std::intptr_t> arguments;  ///< integers, handles and pointers, in the standard's order
  const void* return_address;
  bool recorded = false;  ///< the observer's own
};

/// Sees every stamped call, handled or forwarded, on the calling thread.
class CallObserver {
 public:
  /// It may change the arguments. One of the other two follows.
  virtual void before(Call& call) noexcept = 0;
  /// Farside has found an error, and is about to call the user's handler.
  virtual void refused(const Call& call, int code) noexcept = 0;
  virtual void after(const Call& call, int code) noexcept = 0;

 protected:
  ~CallObserver() = default;
};

/// Sets the one observer; null removes it.
void observe_calls(CallObserver* observer) noexcept;

/// Has `chore` run at the end of every stamped call; null stops that. For rare states only: it slows all calls down.
void after_every_call(void (*chore)()) noexcept;

/// What is known of one MPI function in this process.
class Entry {
 public:
  constexpr explicit Entry(const char* shifted_name) : shifted_name_(shifted_name), counter_(shifted_name + 1) {}

  /// False until the first call, and for as long as a profiler, an observer or the report wants to see calls.
  [[nodiscard]] bool unwatched() const noexcept { return unwatched_.load(std::memory_order_acquire); }
  [[nodiscard]] const char* name() const noexcept { return shifted_name_ + 1; }
  /// The host's function, or null. Known once `prepare` has run.
  [[nodiscard]] void* host() const noexcept { return host_; }

  /// Returns the function of the same name in a profiler that the dynamic linker ranks behind Farside, or null.
  void* prepare() noexcept;
  void count(const Outcome& outcome) noexcept;
  /// Notes that the host lacks this function, and returns the error code.
  [[nodiscard]] int note_missing() const noexcept;
  static CallObserver* observer() noexcept;
  static void do_chore();
  /// Decides anew which entries are watched.
  static void review_all() noexcept;

 private:
  void review() noexcept;

  std::atomic<bool> unwatched_{false};
  std::atomic<bool> prepared_{false};
  bool counted_ = false;
  void* host_ = nullptr;
  void* profiler_ = nullptr;
  Entry* next_ = nullptr;
  const char* shifted_name_;  ///< such as "PMPI_Put"
  CallCounter counter_;
};

template <SymbolName shifted_name, class Handler, auto function, auto shortcut = nullptr>
struct Stamp;

template <SymbolName shifted_name, class Handler, class... Parameters, Outcome (*function)(Parameters...),
          auto shortcut>
struct Stamp<shifted_name, Handler, function, shortcut> {
  template <std::size_t position>
  using Parameter = std::tuple_element_t<position, std::tuple<Parameters...>>;
  using Signature = int(Parameters...);

  static inline constinit Entry entry{shifted_name.text.data()};

  [[gnu::always_inline]] static Outcome attempt(Parameters... arguments) {
    try {
      return function(arguments...);
    } catch (const std::exception& error) {
      return {note_failure(entry.name(), error), Outcome::Next::raise, nullptr};
    }
  }

  /// Runs outside the `try`: the host and the user's handler may throw or jump past this frame.
  [[gnu::always_inline]] static int conclude(Outcome outcome, Parameters... arguments) {
    if (outcome.next == Outcome::Next::done) return outcome.code;
    if (outcome.next == Outcome::Next::forward) {
      if (entry.host() != nullptr) [[likely]] {
        return reinterpret_cast<Signature*>(entry.host())(arguments...);
      }
      outcome.code = entry.note_missing();
    }
    return Handler::raise(outcome.code, arguments...);
  }

  [[gnu::noinline]] static int run(Parameters... arguments) { return conclude(attempt(arguments...), arguments...); }

  [[gnu::noinline, gnu::cold]] static int run_watched(Parameters... arguments, bool shifted, const void* caller) {
    // A profiler's wrapper comes back through the name-shifted entry.
    if (void* profiler = entry.prepare(); profiler != nullptr && !shifted) {
      return reinterpret_cast<Signature*>(profiler)(arguments...);
    }
    std::array<std::intptr_t, sizeof...(Parameters)> words{as_word(arguments)...};
    Call call{entry.name(), words, caller};
    CallObserver* observer = Entry::observer();
    if (observer != nullptr) observer->before(call);
    [[maybe_unused]] std::size_t position = 0;
    ((arguments = from_word<Parameters>(words[position++])), ...);
    const Outcome outcome = attempt(arguments...);
    entry.count(outcome);
    if (observer != nullptr && outcome.next == Outcome::Next::raise)
      std::exchange(observer, nullptr)->refused(call, outcome.code);
    const int code = conclude(outcome, arguments...);
    Entry::do_chore();
    if (observer != nullptr) observer->after(call, code);
    return code;
  }

  template <bool shifted>
  [[gnu::always_inline]] static int enter(Parameters... arguments) {
    if (entry.unwatched()) [[likely]] {
      if constexpr (std::is_invocable_r_v<Bypass, decltype(shortcut), Parameters...>) {
        if (entry.host() != nullptr && shortcut(arguments...).taken) [[likely]] {
          return reinterpret_cast<Signature*>(entry.host())(arguments...);
        }
      } else if constexpr (!std::is_null_pointer_v<decltype(shortcut)>) {
        if (shortcut(arguments...)) [[likely]] {
          return MPI_SUCCESS;
        }
      }
      return run(arguments...);
    }
    return run_watched(arguments..., shifted, __builtin_return_address(0));
  }

  template <class T>
  static std::intptr_t as_word(T argument) {
    if constexpr (std::is_pointer_v<T>) {
      return reinterpret_cast<std::intptr_t>(argument);
    } else {
      return argument;
    }
  }
};

}  // namespace farside::mpi

#define FARSIDE_EXPORT extern "C" __attribute__((visibility("default")))

#define FARSIDE_EACH_0(m)
#define FARSIDE_EACH_1(m) m(0)
#define FARSIDE_EACH_2(m) FARSIDE_EACH_1(m), m(1)
#define FARSIDE_EACH_3(m) FARSIDE_EACH_2(m), m(2)
#define FARSIDE_EACH_4(m) FARSIDE_EACH_3(m), m(3)
#define FARSIDE_EACH_5(m) FARSIDE_EACH_4(m), m(4)
#define FARSIDE_EACH_6(m) FARSIDE_EACH_5(m), m(5)
#define FARSIDE_EACH_7(m) FARSIDE_EACH_6(m), m(6)
#define FARSIDE_EACH_8(m) FARSIDE_EACH_7(m), m(7)
#define FARSIDE_EACH_9(m) FARSIDE_EACH_8(m), m(8)
#define FARSIDE_EACH_10(m) FARSIDE_EACH_9(m), m(9)
#define FARSIDE_EACH_11(m) FARSIDE_EACH_10(m), m(10)
#define FARSIDE_EACH_12(m) FARSIDE_EACH_11(m), m(11)
#define FARSIDE_EACH_13(m) FARSIDE_EACH_12(m), m(12)
#define FARSIDE_PARAMETER(position) Stamped::Parameter<position> a##position
#define FARSIDE_ARGUMENT(position) a##position

#define FARSIDE_ENTRY(name, arity, ...)                                                                \
  namespace entry_##name {                                                                             \
    using Stamped = Stamp<"PMPI_" #name, __VA_ARGS__>;                                                 \
    FARSIDE_EXPORT __attribute__((flatten)) int MPI_##name(FARSIDE_EACH_##arity(FARSIDE_PARAMETER)) {  \
      return Stamped::enter<false>(FARSIDE_EACH_##arity(FARSIDE_ARGUMENT));                            \
    }                                                                                                  \
    FARSIDE_EXPORT __attribute__((flatten)) int PMPI_##name(FARSIDE_EACH_##arity(FARSIDE_PARAMETER)) { \
      return Stamped::enter<true>(FARSIDE_EACH_##arity(FARSIDE_ARGUMENT));                             \
    }                                                                                                  \
  }
