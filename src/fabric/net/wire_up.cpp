#include "fabric/net/wire_up.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/random.hpp"
#include "fabric/net/interfaces.hpp"
#include "fabric/net/shuffle.hpp"

namespace farside::fabric {
namespace {

/// What each rank says once it has tried to open its transport.
struct Card {
  std::uint64_t random;
  std::uint32_t address_length;
  std::uint32_t largest_frame;  ///< zero if it failed
  Directory::HostName host_name;
};

std::string choose_interfaces(Host& host, const Placement& placement) {
  const std::vector<Interface> interfaces = local_interfaces();
  const std::vector<IpAddresses> by_rank = host.gather_from(host.size(), addresses_of(interfaces));
  std::vector<IpAddresses> other_machines;
  for (int rank = 0; rank < host.size(); ++rank) {
    if (placement.machine[rank] == rank && rank != placement.machine[placement.self]) {
      other_machines.push_back(by_rank[rank]);
    }
  }
  return interfaces_towards(other_machines, interfaces);
}

/// A plug-in that is not named by a path lies beside this library.
std::string plug_in_path(const std::string& name) {
  if (name.find('/') != std::string::npos) return name;
  Dl_info here{};
  dladdr(reinterpret_cast<void*>(&plug_in_path), &here);
  const std::string_view library = here.dli_fname == nullptr ? "" : here.dli_fname;
  return compose("{}libfarside-{}.so", {library.substr(0, library.rfind('/') + 1), name});
}

std::unique_ptr<Transport> open_transport(const Options& options, const TransportSettings& settings,
                                          std::string& trouble) {
  void* plug_in = dlopen(plug_in_path(options.network).c_str(), RTLD_NOW | RTLD_NODELETE);
  auto* open = plug_in == nullptr ? nullptr : reinterpret_cast<OpenTransport*>(dlsym(plug_in, open_transport_symbol));
  if (open == nullptr) {
    trouble = dlerror();
    return nullptr;
  }
  return std::unique_ptr<Transport>(open(settings, trouble));
}

Card card_for(const Transport* transport) {
  Card card{};
  if (transport == nullptr) return card;
  card.random = random_word();  // cannot fail on one rank alone: each has drawn one for its heap
  card.address_length = static_cast<std::uint32_t>(transport->address().size());
  card.largest_frame = static_cast<std::uint32_t>(transport->largest_frame());
  gethostname(card.host_name.data(), card.host_name.size() - 1);
  return card;
}

Directory agree_on_directory(Host& host, std::span<const Card> cards, ByteSpan own_address) {
  Directory directory;
  directory.self = host.rank();
  directory.key = cards.front().random;
  directory.largest_frame = cards.front().largest_frame;
  directory.host_names.reserve(cards.size());
  std::size_t address_length = 0;
  for (const Card& card : cards) {
    directory.largest_frame = std::min<std::size_t>(directory.largest_frame, card.largest_frame) / 8 * 8;
    directory.host_names.push_back(card.host_name);
    address_length = std::max<std::size_t>(address_length, card.address_length);
  }
  std::vector<std::byte> address(own_address.begin(), own_address.end());
  address.resize(address_length);
  directory.addresses.resize(address_length * cards.size());
  host.allgather(address, directory.addresses);
  return directory;
}

/// Whether every rank succeeded. The first that did not says why.
bool all_succeeded(Host& host, bool succeeded, const std::string& trouble) {
  const std::vector<char> failed = host.gather_from(host.size(), static_cast<char>(succeeded ? 0 : 1));
  const auto first = std::find(failed.begin(), failed.end(), 1);
  if (first - failed.begin() == host.rank()) {
    tell_user(
        compose("no network on rank {}, so what spans hosts is left to the host MPI: {}", {host.rank(), trouble}));
  }
  return first == failed.end();
}

}  // namespace

std::unique_ptr<Network> wire_up(Host& host, const Placement& placement, const Options& options,
                                 const Receivers& receivers) {
  if (std::all_of(placement.host.begin(), placement.host.end(), [](int first) { return first == 0; })) return nullptr;

  std::string trouble;
  const TransportSettings settings{.interfaces = choose_interfaces(host, placement), .rdma = options.rdma};
  std::unique_ptr<Transport> transport = open_transport(options, settings, trouble);
  const Card card = card_for(transport.get());
  if (!all_succeeded(host, card.largest_frame > 0, trouble)) return nullptr;

  Directory directory = agree_on_directory(host, host.gather_from(host.size(), card), transport->address());
  if (options.shuffle_seed > 0)
    transport = shuffled(std::move(transport), std::uint32_t(options.shuffle_seed) + host.rank());
  std::unique_ptr<Network> network;
  try {
    network = std::make_unique<Network>(std::move(transport), std::move(directory), receivers);
  } catch (const Error& error) {
    trouble = error.what();
  }
  return all_succeeded(host, network != nullptr, trouble) ? std::move(network) : nullptr;
}

}  // namespace farside::fabric
