#include "forms.hpp"

#include <dlfcn.h>

#include <cctype>
#include <cstdlib>

namespace test {

void* find_collective(std::string name, Form form, bool large_counts) {
  if (form == Form::nonblocking) name = std::string{'I', static_cast<char>(std::tolower(name[0]))} + name.substr(1);
  if (form == Form::persistent) name += "_init";
  void* function = dlsym(RTLD_DEFAULT, ("MPI_" + name + (large_counts ? "_c" : "")).c_str());
  if (function == nullptr) fail(__FILE__, __LINE__, "MPI_" + name + " is missing");
  return function;
}

int complete(MPI_Request request, Form form) {
  if (form == Form::persistent) CHECK_EQ(MPI_Start(&request), MPI_SUCCESS);
  const int code = MPI_Wait(&request, MPI_STATUS_IGNORE);
  if (form == Form::persistent) CHECK_EQ(MPI_Request_free(&request), MPI_SUCCESS);
  CHECK(request == MPI_REQUEST_NULL);
  return code;
}

void for_each_form(const std::function<void(Form)>& body) {
  for (const Form form : {Form::blocking, Form::nonblocking, Form::persistent}) {
    if (form == Form::blocking && std::getenv("FARSIDE_SPLIT_HOSTS") != nullptr) continue;
    const Context context("form " + show(static_cast<int>(form)));
    body(form);
  }
}

Duplicate::Duplicate() {
  MPI_Comm_dup(MPI_COMM_WORLD, &comm);
  MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
}

}  // namespace test
