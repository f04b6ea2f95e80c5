#pragma once

#include "base/group.hpp"
#include "base/host.hpp"
#include "base/options.hpp"
#include "fabric/net/network.hpp"

namespace farside::fabric {

/// Collective over the host's world. Null for a job on one host, which loads no plug-in. Null on every rank, too, if
/// any can't open its transport; one of those then tells the user why.
std::unique_ptr<Network> wire_up(Host& host, const Placement& placement, const Options& options,
                                 const Receivers& receivers);

}  // namespace farside::fabric
