#pragma once

#include <cstdint>
#include <unordered_map>

#include "fabric/net/transport.hpp"

namespace farside::fabric {

class Network;

/// Memory that is open to RDMA, here and on other hosts, under numbers that the ranks agree on. Used under the
/// fabric's lock.
class Rdma {
 public:
  Rdma(Network& network, Transport& transport) : network_(network), transport_(transport) {}

  /// The key to the memory, which the first call pins. Empty if it can't be pinned.
  ByteSpan expose(std::uint64_t number, std::span<std::byte> memory);
  /// What a rank on another host has exposed; null if the key is of no use here.
  RemoteMemory* attach(std::uint64_t number, int rank, ByteSpan key);
  /// Ends both. No transfer may be under way.
  void forget(std::uint64_t number);

 private:
  Network& network_;
  Transport& transport_;
  std::unordered_map<std::uint64_t, std::unique_ptr<Exposure>> exposed_;
  std::unordered_multimap<std::uint64_t, std::unique_ptr<RemoteMemory>> attached_;
};

}  // namespace farside::fabric
