// Unnamed files that hold shared memory. Both calls throw Fault::no_memory.
#pragma once

#include <cstdint>
#include <string>

#include "base/descriptor.hpp"

namespace farside::fabric {

Descriptor create_memory_file(const std::string& label);
/// `wanted`, the bytes that the program asked for, is for the message.
void grow_memory_file(const Descriptor& file, std::uint64_t length, std::size_t wanted);

}  // namespace farside::fabric
