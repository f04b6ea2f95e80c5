#pragma once

#include <cstdint>
#include <initializer_list>
#include <stdexcept>
#include <string>
#include <string_view>
#include <variant>

namespace farside {

/// What was wrong with a call. Each shell maps these to its own standard's error classes.
enum class Fault : std::uint8_t {
  argument,
  assertion,
  attach,
  base,
  buffer,
  count,
  displacement,
  flavour,
  group,
  lock_type,
  no_memory,
  operation,
  range,
  rank,
  request,
  root,
  size,
  synchronisation,
  topology,
  truncation,
  type,
  other,
};

/// Thrown by the core and caught by the shells; it never crosses into the user's program.
class Error : public std::runtime_error {
 public:
  Error(Fault fault, const std::string& message) : std::runtime_error(message), fault_(fault) {}
  [[nodiscard]] Fault fault() const noexcept { return fault_; }

 private:
  Fault fault_;
};

/// A number or a text to be put into a message. Formatting stays out of line, and so out of the fast paths.
class Detail {
 public:
  using Value = std::variant<std::int64_t, std::uint64_t, const void*, std::string_view>;

  template <std::signed_integral T>
  Detail(T number) : value_(std::int64_t{number}) {}
  template <std::unsigned_integral T>
  Detail(T number) : value_(std::uint64_t{number}) {}
  Detail(const void* address) : value_(address) {}
  Detail(const char* text) : value_(std::string_view(text)) {}
  Detail(std::string_view text) : value_(text) {}
  Detail(const std::string& text) : value_(std::string_view(text)) {}

  [[nodiscard]] const Value& value() const { return value_; }

 private:
  Value value_;
};

/// Fills the `{}` fields of an fmt pattern.
std::string compose(std::string_view pattern, std::initializer_list<Detail> details);

/// Throws an Error.
template <class... Details>
[[noreturn, gnu::cold, gnu::noinline]] void fail(Fault fault, const char* pattern, Details... details) {
  throw Error(fault, compose(pattern, {Detail(details)...}));
}

/// Throws an Error that says what could not be done, and errno's reason.
[[noreturn]] void fail_with_errno(Fault fault, std::string_view what);

/// Prints one line, "farside: <message>", on standard error.
void tell_user(std::string_view message);

/// Ends this process, and through the launcher the job, for a fault that no caller can be told of.
[[noreturn]] void die(std::string_view message);

}  // namespace farside
