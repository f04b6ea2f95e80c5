// Calls a collective in any of its forms. They are found by name, since a host need not declare them all.
#pragma once

#include <functional>
#include <string>

#include "harness/check.hpp"

namespace test {

enum class Form { blocking, nonblocking, persistent };

/// `name` is that of the blocking form, without "MPI_".
void* find_collective(std::string name, Form form, bool large_counts);
/// Starts a persistent request, waits for either kind, and frees it. Returns the first error.
int complete(MPI_Request request, Form form);

template <class CountType, class DisplacementType>
struct Caller {
  using Count = CountType;
  using Displacement = DisplacementType;

  /// The arguments must have exactly the standard's types, and end with the communicator.
  template <class... Arguments>
  int operator()(const char* name, Arguments... arguments) const {
    void* function = find_collective(name, form, sizeof(Count) > sizeof(int));
    if (form == Form::blocking) return reinterpret_cast<int (*)(Arguments...)>(function)(arguments...);
    MPI_Request request = MPI_REQUEST_NULL;
    const int code = form == Form::nonblocking
                         ? reinterpret_cast<int (*)(Arguments..., MPI_Request*)>(function)(arguments..., &request)
                         : reinterpret_cast<int (*)(Arguments..., MPI_Info, MPI_Request*)>(function)(
                               arguments..., MPI_INFO_NULL, &request);
    return code != MPI_SUCCESS ? code : complete(request, form);
  }

  Form form;
};

/// Between hosts, blocking collectives are the host's and prove nothing.
void for_each_form(const std::function<void(Form)>& body);

/// Calls `body` with a Caller for each form, with `int` and with large counts.
template <class Body>
void for_each_caller(Body body) {
  for_each_form([&](Form form) {
    body(Caller<int, int>{form});
    const Context context("large counts");
    body(Caller<MPI_Count, MPI_Aint>{form});
  });
}

/// A duplicate of the world that returns its errors.
class Duplicate {
 public:
  Duplicate();
  Duplicate(const Duplicate&) = delete;
  Duplicate& operator=(const Duplicate&) = delete;
  ~Duplicate() { MPI_Comm_free(&comm); }

  MPI_Comm comm = MPI_COMM_NULL;
};

}  // namespace test
