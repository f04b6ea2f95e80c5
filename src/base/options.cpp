#include "base/options.hpp"

#include <charconv>
#include <cstdlib>
#include <string_view>

#include "base/error.hpp"

namespace farside {
namespace {

int count_from(const char* variable, int otherwise = 0) {
  const char* value = std::getenv(variable);
  const std::string_view text = value == nullptr ? "" : value;
  if (text.empty()) return otherwise;
  int count = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), count);
  if (error != std::errc() || end != text.end() || count < 0) {
    fail(Fault::argument, "{} must be a whole number from 0 up, not '{}'", variable, text);
  }
  return count;
}

}  // namespace

const char* find_setting(const char* name) noexcept {
  const char* value = std::getenv(name);
  return value != nullptr && *value != '\0' ? value : nullptr;
}

Options Options::from_environment() {
  Options options;
  options.ranks_per_host = count_from("FARSIDE_SPLIT_HOSTS");
  options.start_timeout_seconds = count_from("FARSIDE_START_TIMEOUT", options.start_timeout_seconds);
  options.shuffle_seed = count_from("FARSIDE_SHUFFLE");
  if (const char* name = find_setting("FARSIDE_NETWORK")) options.network = name;
  if (const int rdma = count_from("FARSIDE_RDMA", -1); rdma >= 0) options.rdma = rdma > 0;
  return options;
}

}  // namespace farside
