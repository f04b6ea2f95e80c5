#include "simulate/parameters.hpp"

#include <charconv>
#include <cmath>

#include "base/error.hpp"
#include "report/quantity.hpp"

namespace farside::simulate {
namespace {

using P = Parameters;
constexpr std::string_view in_bytes = "bytes";

const Parameter parameters[] = {
    {"--message", &P::message, "bytes", smallest_message, largest_message, "About how large the built-in layouts are"},
    {"--line-rate", &P::line_rate, "Gbit/s", 0.1, 1e5, "The rate at which payload arrives"},
    {"--packet", &P::packet, "bytes", 64, 1 << 20, "The payload of a packet"},
    {"--reorder", &P::reorder, "packets", 1, 1 << 20, "Packets arrive shuffled in groups of this many"},
    {"--cores", &P::cores, "cores", 1, 256, "Handler cores (HPUs)"},
    {"--clock", &P::clock, "GHz", 0.01, 100, "Their clock"},
    {"--card-memory", &P::card_memory, "bytes", 1024, 0x1p36, "Holds the handlers' state and the waiting packets"},
    {"--checkpoint-interval", &P::checkpoint_interval, "packets", 0, 1 << 20,
     "Between checkpoints; 0 searches for the best"},
    {"--start-cycles", &P::start_cycles, "cycles", 0, 1e6, "To start a handler"},
    {"--write-cycles", &P::write_cycles, "cycles", 0, 1e6, "To issue one write to the host"},
    {"--step-cycles", &P::step_cycles, "cycles", 0, 1e6, "For one move of a cursor through a datatype"},
    {"--read-cycles", &P::read_cycles, "cycles", 0, 1e6, "To read a table entry, or copy 16 bytes of a checkpoint"},
    {"--divide-cycles", &P::divide_cycles, "cycles", 0, 1e6, "For a division"},
    {"--pcie-rate", &P::pcie_rate, "Gbit/s", 0.1, 1e5, "The rate of the bus to the host"},
    {"--pcie-payload", &P::pcie_payload, "bytes", 16, 4096, "The most that one PCIe write carries"},
    {"--pcie-overhead", &P::pcie_overhead, "bytes", 0, 1024, "What each PCIe write adds to that"},
    {"--pcie-latency", &P::pcie_latency, "ns", 0, 1e6, "Until a write is in the host's memory"},
    {"--host-run-time", &P::host_run_time, "ns", 0, 1e6, "What the host's CPU needs for each contiguous run"},
    {"--host-bandwidth", &P::host_bandwidth, "GB/s", 0.01, 1e5, "The memory bandwidth of one host core"},
};

std::string shortest(double number) {
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.begin(), digits.end(), number, std::chars_format::general, 12).ptr};
}

}  // namespace

void Parameter::set(Parameters& parameters, const std::string& text) const {
  const std::optional<double> value = unit == in_bytes ? report::parse_bytes(text) : report::parse_number(text);
  const auto* whole = std::get_if<std::int64_t P::*>(&member);
  if (!value || *value < least || *value > most || (whole != nullptr && *value != std::floor(*value))) {
    fail(Fault::argument, "{} must be a {}number from {} to {} {}, not '{}'", option, whole != nullptr ? "whole " : "",
         shortest(least), shortest(most), unit, text);
  }
  if (whole != nullptr) {
    parameters.** whole = static_cast<std::int64_t>(*value);
  } else {
    parameters.*std::get<double P::*>(member) = *value;
  }
}

std::string Parameter::text(const Parameters& parameters) const {
  return shortest(std::visit([&](auto pointer) { return static_cast<double>(parameters.*pointer); }, member));
}

std::span<const Parameter> all_parameters() { return parameters; }

}  // namespace farside::simulate
