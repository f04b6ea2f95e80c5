#pragma once

// Cases and checks for test programs that run as MPI jobs.
//
//   PROGRAM [--threads] [--bare] [PATTERN...]
//
// Every rank runs each CASE whose name matches a shell pattern (all of them, given none; a pattern that starts with
// "-" excludes), with a barrier between cases. --threads asks for MPI_THREAD_MULTIPLE. The program refuses to run
// without Farside, where it would prove nothing, unless --bare is given. The first failed check ends the job.

#include <mpi.h>

#include <string>
#include <type_traits>

#define CASE(name)                                               \
  static void case_##name();                                     \
  static const test::Case registered_##name{#name, case_##name}; \
  static void case_##name()

#define CHECK(...) ((__VA_ARGS__) ? void() : test::fail(__FILE__, __LINE__, #__VA_ARGS__))
#define CHECK_EQ(actual, expected) test::check_equal(actual, expected, __FILE__, __LINE__, #actual)
/// Checks that a call returns an error code of the given class.
#define CHECK_ERROR(call, expected) CHECK_EQ(test::error_class(call), expected)

namespace test {

/// This process's rank in MPI_COMM_WORLD, the number of ranks, and the neighbours in a ring.
int rank();
int ranks();
inline int next() { return (rank() + 1) % ranks(); }
inline int previous() { return (rank() + ranks() - 1) % ranks(); }

/// Whether FARSIDE_SPLIT_HOSTS sends everything over the network path.
bool hosts_are_split();

int error_class(int code);

struct Case {
  Case(const char* name, void (*body)());

  const char* name;
  void (*body)();
  const Case* following = nullptr;

  /// The cases, in the order of their definition.
  static inline const Case* first = nullptr;
};

/// While it lives, a failure in this thread also prints this text: the parameters of a loop, a seed.
class Context {
 public:
  explicit Context(std::string text);
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context();
};

/// Prints the rank, the contexts and the message, and ends the job.
[[noreturn]] void fail(const char* file, int line, const std::string& message);

template <class T>
std::string show(const T& value) {
  if constexpr (std::is_convertible_v<T, std::string>) {
    return '"' + std::string(value) + '"';
  } else if constexpr (std::is_pointer_v<T>) {
    return std::to_string(reinterpret_cast<unsigned long>(value));
  } else if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T>) {
    return std::to_string(value);
  } else {
    return "(a value that cannot be printed)";
  }
}

template <class Actual, class Expected>
void check_equal(const Actual& actual, const Expected& expected, const char* file, int line, const char* text) {
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wsign-compare"  // A literal is as good as an unsigned one here.
  if (actual == expected) return;
#pragma GCC diagnostic pop
  fail(file, line, std::string(text) + " is " + show(actual) + ", not " + show(expected));
}

}  // namespace test
