#include "base/error.hpp"

#include <fmt/args.h>
#include <fmt/format.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <system_error>

namespace farside {

std::string compose(std::string_view pattern, std::initializer_list<Detail> details) {
  fmt::dynamic_format_arg_store<fmt::format_context> arguments;
  for (const Detail& detail : details) {
    std::visit([&](auto value) { arguments.push_back(value); }, detail.value());
  }
  return fmt::vformat(pattern, arguments);
}

void fail_with_errno(Fault fault, std::string_view what) {
  fail(fault, "{}: {}", what, std::generic_category().message(errno));
}

void tell_user(std::string_view message) { std::fputs(compose("farside: {}\n", {message}).c_str(), stderr); }

void die(std::string_view message) {
  tell_user(message);
  std::fflush(nullptr);
  std::_Exit(EXIT_FAILURE);
}

}  // namespace farside
