#include "report/quantity.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>

namespace farside::report {
namespace {

constexpr std::array<std::string_view, 4> byte_names{"B", "KiB", "MiB", "GiB"};

std::string three_digits(double value) {
  const int decimals = value > 0 ? 2 - static_cast<int>(std::floor(std::log10(value * 1.0005))) : 0;
  return fmt::format("{:.{}f}", value, std::clamp(decimals, 0, 6));
}

/// Divides `value` by `step` until it is small, and returns the name of the unit that this leaves.
std::string_view scale(double& value, double step, const std::array<std::string_view, 4>& names) {
  std::size_t index = 0;
  for (; value >= step - 0.5 && index + 1 < names.size(); ++index) value /= step;
  return names.at(index);
}

}  // namespace

std::string quantity_text(double value, Unit unit) {
  std::string_view name = name_of(unit);
  if (unit == Unit::nanoseconds) name = scale(value, 1000, {"ns", "µs", "ms", "s"});
  if (unit == Unit::bytes) name = scale(value, 1024, byte_names);
  if (unit == Unit::bytes && value == std::floor(value)) return fmt::format("{} {}", value, name);
  return fmt::format("{} {}", three_digits(value), name);
}

std::string figure_text(const Figure& figure, Unit unit) {
  if (figure.status == Status::wrong) return "WRONG";
  if (figure.status != Status::right) return std::string(status_names.at(static_cast<std::size_t>(figure.status)));
  std::string text = quantity_text(figure.median, unit);
  if (figure.high > figure.low && figure.median > 0)
    text += fmt::format(" ±{:.0f}%", 50 * (figure.high - figure.low) / figure.median);
  return text;
}

std::string ratio_text(double ratio) {
  return (ratio < 10 && ratio >= 0.1 ? fmt::format("{:.2f}", ratio) : three_digits(ratio)) + "×";
}

std::optional<double> parse_number(std::string_view text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc() && end == text.end() && std::isfinite(value) ? std::optional(value) : std::nullopt;
}

std::optional<double> parse_bytes(std::string_view text) {
  const std::size_t digits = text.find_last_of("0123456789") + 1;
  const std::optional<double> number = parse_number(text.substr(0, digits));
  const std::string_view suffix = text.substr(digits);
  for (std::size_t power = 0; number && power < byte_names.size(); ++power) {
    const std::string_view name = byte_names.at(power);
    if (suffix.empty() || suffix == name || suffix == name.substr(0, 1)) return *number * std::pow(1024, power);
  }
  return std::nullopt;
}

}  // namespace farside::report
