#include "fabric/net/interfaces.hpp"

#include <ifaddrs.h>
#include <net/if.h>
#include <netinet/in.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <set>

#include "base/descriptor.hpp"
#include "base/join.hpp"

namespace farside::fabric {
namespace {

constexpr std::array<std::uint8_t, 12> ipv4_prefix{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff};

bool is_ipv4(const IpAddress& address) { return std::equal(ipv4_prefix.begin(), ipv4_prefix.end(), address.begin()); }

std::optional<IpAddress> ip_address(const sockaddr* socket) {
  IpAddress address{};
  if (socket != nullptr && socket->sa_family == AF_INET) {
    auto* rest = std::copy(ipv4_prefix.begin(), ipv4_prefix.end(), address.data());
    std::memcpy(rest, &reinterpret_cast<const sockaddr_in*>(socket)->sin_addr, sizeof(in_addr));
    return address;
  }
  if (socket == nullptr || socket->sa_family != AF_INET6) return std::nullopt;
  const in6_addr& ipv6 = reinterpret_cast<const sockaddr_in6*>(socket)->sin6_addr;
  if (IN6_IS_ADDR_LINKLOCAL(&ipv6)) return std::nullopt;
  std::memcpy(address.data(), &ipv6, sizeof ipv6);
  return address;
}

bool in_subnet(const Interface& interface, const IpAddress& address) {
  for (std::size_t i = 0; i < address.size(); ++i) {
    if (((address[i] ^ interface.address[i]) & interface.mask[i]) != 0) return false;
  }
  return is_ipv4(address) == is_ipv4(interface.address);
}

const Interface* owner_of(std::span<const Interface> interfaces, const std::optional<IpAddress>& address) {
  const auto found = std::find_if(interfaces.begin(), interfaces.end(),
                                  [&](const Interface& interface) { return interface.address == address; });
  return found == interfaces.end() ? nullptr : &*found;
}

std::set<std::string> towards(const IpAddresses& machine, std::span<const Interface> interfaces, const Route& route) {
  std::vector<IpAddress> all;
  std::copy_if(machine.begin(), machine.end(), back_inserter(all), [](const auto& any) { return any != IpAddress{}; });
  // An address that both have is a bridge for containers. If all are such, the two share their network.
  std::vector<IpAddress> distinct = all;
  std::erase_if(distinct, [&](const IpAddress& address) { return owner_of(interfaces, address) != nullptr; });

  std::set<std::string> names;
  for (const IpAddress& address : distinct) {
    for (const Interface& interface : interfaces) {
      if (in_subnet(interface, address)) names.insert(interface.name);
    }
  }
  for (const IpAddress& address : distinct) {
    if (!names.empty()) break;
    if (const Interface* interface = owner_of(interfaces, route(address))) names.insert(interface->name);
  }
  return names;
}

}  // namespace

std::vector<Interface> local_interfaces() {
  ifaddrs* first = nullptr;
  if (getifaddrs(&first) != 0) return {};
  const std::unique_ptr<ifaddrs, decltype(&freeifaddrs)> owner(first, freeifaddrs);
  std::vector<Interface> interfaces;
  for (const ifaddrs* each = first; each != nullptr; each = each->ifa_next) {
    if ((each->ifa_flags & (IFF_UP | IFF_RUNNING | IFF_LOOPBACK)) != (IFF_UP | IFF_RUNNING)) continue;
    const std::optional<IpAddress> address = ip_address(each->ifa_addr);
    const std::optional<IpAddress> mask = ip_address(each->ifa_netmask);
    if (address && mask) interfaces.push_back({each->ifa_name, *address, *mask});
  }
  std::stable_partition(interfaces.begin(), interfaces.end(), [](const auto& each) { return is_ipv4(each.address); });
  return interfaces;
}

IpAddresses addresses_of(std::span<const Interface> interfaces) {
  IpAddresses addresses{};
  for (std::size_t i = 0; i < std::min(addresses.size(), interfaces.size()); ++i) addresses[i] = interfaces[i].address;
  return addresses;
}

std::optional<IpAddress> source_towards(const IpAddress& destination) {
  union {
    sockaddr any;
    sockaddr_in ipv4;
    sockaddr_in6 ipv6;
  } place{.ipv6 = {}};
  if (is_ipv4(destination)) {
    place.ipv4.sin_family = AF_INET;
    std::memcpy(&place.ipv4.sin_addr, &destination[ipv4_prefix.size()], sizeof(in_addr));
  } else {
    place.ipv6.sin6_family = AF_INET6;
    std::memcpy(&place.ipv6.sin6_addr, destination.data(), sizeof(in6_addr));
  }
  // Connecting a datagram socket only looks up the route.
  const Descriptor probe(socket(place.any.sa_family, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  socklen_t length = sizeof place;
  if (connect(probe.number(), &place.any, length) != 0 || getsockname(probe.number(), &place.any, &length) != 0) {
    return std::nullopt;
  }
  return ip_address(&place.any);
}

std::string interfaces_towards(std::span<const IpAddresses> machines, std::span<const Interface> interfaces,
                               const Route& route) {
  std::set<std::string> names;
  for (const IpAddresses& machine : machines) names.merge(towards(machine, interfaces, route));
  return names.empty() ? "lo" : join({names.begin(), names.end()}, ",");
}

}  // namespace farside::fabric
