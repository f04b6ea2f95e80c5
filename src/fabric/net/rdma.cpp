#include "fabric/net/rdma.hpp"

#include "fabric/net/network.hpp"

namespace farside::fabric {

ByteSpan Rdma::expose(std::uint64_t number, std::span<std::byte> memory) {
  const auto [place, is_new] = exposed_.try_emplace(number);
  if (is_new && !memory.empty()) place->second = transport_.expose(memory);
  return place->second == nullptr ? ByteSpan() : place->second->key();
}

RemoteMemory* Rdma::attach(std::uint64_t number, int rank, ByteSpan key) {
  if (key.empty()) return nullptr;
  return attached_.emplace(number, network_.connection(rank)->endpoint().attach(key))->second.get();
}

void Rdma::forget(std::uint64_t number) {
  exposed_.erase(number);
  attached_.erase(number);
}

}  // namespace farside::fabric
