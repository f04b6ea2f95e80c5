#pragma once

#include "simulate/handlers.hpp"
#include "simulate/memory.hpp"

namespace farside::simulate {

/// Plays the arrival of `stream` event by event, and writes its bytes where the handler says.
///
/// A packet takes a slot of the card's memory, crosses the link, waits for its lane and a core, and is handled. Its
/// writes then queue for the bus, and once they are through, the slot is free. The link pauses while no slot is.
///
/// Returns the nanoseconds from the first bit on the link to the last byte in `memory`; nothing if the handler's state
/// leaves no room for a packet.
std::optional<double> receive(const Parameters& parameters, Handler& handler, std::span<const std::byte> stream,
                              Memory& memory);

/// How long one write of `size` bytes occupies the bus.
double bus_nanoseconds(const Parameters& parameters, Bytes size);

}  // namespace farside::simulate
