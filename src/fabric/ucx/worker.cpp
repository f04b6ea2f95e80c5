#include "fabric/ucx/worker.hpp"

#include <glob.h>

#include <cstdio>
#include <cstdlib>
#include <string>

#include "base/error.hpp"

namespace farside::fabric::ucx {
namespace {

/// With UCX's own 8 KiB, TCP reaches a quarter of its speed. This just fits two of the kernel's largest packets on
/// Ethernet. Longer bursts outrun TCP's pacing, whose timers then halve the speed of an exchange.
constexpr const char* tcp_segment = "130300";

/// The ports of the RDMA cards, as UCX names them, each after a comma. Nobody can connect to those uninvited.
std::string rdma_ports() {
  constexpr std::string_view folder = "/sys/class/infiniband/";
  glob_t found{};
  glob((std::string(folder) + "*/ports/*").c_str(), 0, nullptr, &found);
  std::string ports;
  for (const std::string_view path : std::span(found.gl_pathv, found.gl_pathc)) {
    const std::string_view rest = path.substr(folder.size());
    ports.append(",").append(rest.substr(0, rest.find('/'))).append(":").append(rest.substr(rest.rfind('/') + 1));
  }
  globfree(&found);
  return ports;
}

}  // namespace

Worker::Worker(const TransportSettings& settings)
    : context_(nullptr, ucx_.ucp_cleanup), worker_(nullptr, ucx_.ucp_worker_destroy) {
  const std::string ports = rdma_ports();
  const bool may_have_rdma = settings.rdma.value_or(!ports.empty());
  // UCX warns on standard output of a setting for a transport that it has not found, so a wrong guess starts over.
  const Transports guess{.tcp = true, .rdma = !ports.empty()};
  const Transports found = start(settings.interfaces + ports, may_have_rdma, guess);
  if (found != guess) start(settings.interfaces + ports, may_have_rdma, found);
  has_rdma_ = settings.rdma.value_or(found.rdma);

  ucp_worker_params_t threading{};
  threading.field_mask = UCP_WORKER_PARAM_FIELD_THREAD_MODE;
  threading.thread_mode = UCS_THREAD_MODE_SERIALIZED;
  ucp_worker_h worker = nullptr;
  ucx_.require(ucx_.ucp_worker_create(context(), &threading, &worker), "make a worker");
  worker_.reset(worker);

  ucp_worker_attr_t facts{};
  facts.field_mask = UCP_WORKER_ATTR_FIELD_ADDRESS | UCP_WORKER_ATTR_FIELD_MAX_AM_HEADER;
  ucx_.require(ucx_.ucp_worker_query(worker, &facts), "describe its worker");
  const auto* address = reinterpret_cast<const std::byte*>(facts.address);
  address_.assign(address, address + facts.address_length);
  ucx_.ucp_worker_release_address(worker, facts.address);
  largest_piece_ = facts.max_am_header;
  ucx_.require(ucx_.ucp_worker_get_efd(worker, &descriptor_), "wake a sleeping thread");
}

Worker::Transports Worker::start(const std::string& devices, bool with_rdma, Transports expected) {
  ucp_params_t wishes{};
  wishes.field_mask = UCP_PARAM_FIELD_FEATURES;
  wishes.features = UCP_FEATURE_AM | UCP_FEATURE_WAKEUP | (with_rdma ? UCP_FEATURE_RMA : 0);
  const Owned<ucp_config_t> config = configure(devices, expected);
  ucp_context_h fresh = nullptr;
  ucx_.require(ucx_.ucp_init_version(1, Library::oldest_minor_version, &wishes, config.get(), &fresh), "start");
  context_.reset(fresh);

  // UCX offers put and get everywhere. Only its description of a context says which transports it has found.
  std::string description(std::size_t{64} << 10, '\0');
  FILE* stream = fmemopen(description.data(), description.size(), "w");
  if (stream == nullptr) fail_with_errno(Fault::no_memory, "cannot read UCX's description of itself");
  ucx_.ucp_context_print_info(fresh, stream);
  std::fclose(stream);
  const auto mentions = [&](const char* name) { return description.find(name) != std::string::npos; };
  return {.tcp = mentions(" tcp/"), .rdma = mentions(" rc_") || mentions(" dc_")};
}

Worker::Owned<ucp_config_t> Worker::configure(const std::string& devices, Transports expected) const {
  ucp_config_t* config = nullptr;
  ucx_.require(ucx_.ucp_config_read(nullptr, nullptr, &config), "read its settings");
  Owned<ucp_config_t> owner(config, ucx_.ucp_config_release);
  const auto set = [&](const std::string& name, const std::string& value) {
    ucx_.require(ucx_.ucp_config_modify(config, name.c_str(), value.c_str()), "set " + name);
  };
  const auto set_unless_user_has = [&](const std::string& name, const std::string& value) {
    if (std::getenv(("UCX_" + name).c_str()) == nullptr) set(name, value);
  };

  set_unless_user_has("NET_DEVICES", devices);
  set_unless_user_has("TLS", "^sm,self");  // neither reports a dead peer
  set("WARN_INVALID_CONFIG", "n");         // a port may be down, and UCX warns on standard output
  // A cache of pinned pages would outlive those that the shared heap returns to the kernel: UCX has no hook for that.
  set("RCACHE_ENABLE", "n");
  if (expected.rdma && ucx_.minor_version < 16) set("REG_METHODS", "direct");
  if (!expected.tcp) return owner;
  // Not left to the user: a receiver whose segments are smaller than the sender's crashes.
  const std::string tcp = ucx_.minor_version >= 17 ? "TCP_" : "";
  set(tcp + "TX_SEG_SIZE", tcp_segment);
  set(tcp + "RX_SEG_SIZE", tcp_segment);
  return owner;
}

}  // namespace farside::fabric::ucx
