// Which of this machine's IP interfaces lead to the job's other machines. A transport listens on no others.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace farside::fabric {

/// An IPv4 address is mapped into IPv6. All zeros is none.
using IpAddress = std::array<std::uint8_t, 16>;

struct Interface {
  std::string name;
  IpAddress address;
  IpAddress mask;
};

/// What a machine tells the others: its first few addresses.
using IpAddresses = std::array<IpAddress, 16>;

/// The addresses of the interfaces that are up, IPv4 first, without loopback and link-local ones.
std::vector<Interface> local_interfaces();
IpAddresses addresses_of(std::span<const Interface> interfaces);

/// The local address from which the kernel would send to that one. Nothing is sent.
std::optional<IpAddress> source_towards(const IpAddress& destination);
using Route = std::function<std::optional<IpAddress>(const IpAddress&)>;

/// Names, with commas between them. For each machine: the interfaces that share a subnet with it, or else the one
/// that the kernel routes through. Loopback if that gives none.
std::string interfaces_towards(std::span<const IpAddresses> machines, std::span<const Interface> interfaces,
                               const Route& route = source_towards);

}  // namespace farside::fabric
