// Numbers with their units, as people read them.
#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "report/results.hpp"

namespace farside::report {

/// In the order of their enumerations, and as saved files spell them.
inline constexpr std::array<std::string_view, 5> unit_names{"ns", "GB/s", "Gbit/s", "Mop/s", "bytes"};
inline constexpr std::array<std::string_view, 4> status_names{"right", "wrong", "failed", "no room"};

inline std::string_view name_of(Unit unit) { return unit_names.at(static_cast<std::size_t>(unit)); }
inline bool more_is_better(Unit unit) { return unit != Unit::nanoseconds && unit != Unit::bytes; }

/// Three significant digits: "12.3 µs", "4 KiB".
std::string quantity_text(double value, Unit unit);

/// "12.3 µs ±2%", where the spread is half the distance between the quartiles; or what went wrong.
std::string figure_text(const Figure& figure, Unit unit);

/// Whether a speed-up shows as less than 1.00×.
inline bool is_loss(double ratio) { return ratio < 0.995; }

/// "2.31×"
std::string ratio_text(double ratio);

/// Nothing unless all of the text is one finite number.
std::optional<double> parse_number(std::string_view text);

/// The same, with K, M or G, or KiB, MiB or GiB, for powers of 1,024.
std::optional<double> parse_bytes(std::string_view text);

}  // namespace farside::report
