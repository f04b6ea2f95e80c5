#include "harness/check.hpp"

#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <utility>
#include <vector>

namespace test {
namespace {

thread_local std::vector<std::string> contexts;

int ask_world(int (*question)(MPI_Comm, int*)) {
  int answer = 0;
  question(MPI_COMM_WORLD, &answer);
  return answer;
}

}  // namespace

int rank() {
  static const int answer = ask_world(MPI_Comm_rank);
  return answer;
}

int ranks() {
  static const int answer = ask_world(MPI_Comm_size);
  return answer;
}

bool hosts_are_split() {
  const char* value = std::getenv("FARSIDE_SPLIT_HOSTS");
  return value != nullptr && std::string_view(value) == "1";
}

int error_class(int code) {
  int found = MPI_SUCCESS;
  MPI_Error_class(code, &found);
  return found;
}

Case::Case(const char* name, void (*body)()) : name(name), body(body) {
  static const Case** end = &first;
  *std::exchange(end, &following) = this;
}

Context::Context(std::string text) { contexts.push_back(std::move(text)); }
Context::~Context() { contexts.pop_back(); }

void fail(const char* file, int line, const std::string& message) {
  std::string where;
  for (const std::string& context : contexts) where += ", " + context;
  std::fprintf(stderr, "%s:%d: FAILED on rank %d%s: %s\n", file, line, rank(), where.c_str(), message.c_str());
  // MPI_Abort can make the launcher drop what was just printed.
  std::_Exit(EXIT_FAILURE);
}

}  // namespace test
