// Unnamed files that hold shared memory, and how a neighbour gets at them.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>

#include "base/descriptor.hpp"

namespace farside::fabric {

/// Throws Fault::no_memory.
Descriptor create_memory_file(const std::string& label);
/// Throws Fault::no_memory. `wanted`, the bytes that the program asked for, is for the message.
void grow_memory_file(const Descriptor& file, std::uint64_t length, std::size_t wanted);

/// Whether another process's descriptor is a file that was made with this label.
bool is_memory_file_of(pid_t process, int number, const std::string& label);
/// Opens another process's descriptor anew; the result is invalid where the kernel refuses.
Descriptor open_descriptor_of(pid_t process, int number, int flags);

}  // namespace farside::fabric
