// RDMA through UCX.
#pragma once

#include "fabric/ucx/worker.hpp"

namespace farside::fabric::ucx {

/// Null if the memory can't be pinned.
std::unique_ptr<Exposure> expose_memory(const Worker& worker, std::span<std::byte> memory);

/// Null if the key is of no use here. A transfer that fails is reported, and never done.
std::unique_ptr<RemoteMemory> attach_memory(const Library& ucx, ucp_ep_h owner, ByteSpan key,
                                            std::function<void(ucs_status_t)> report);

}  // namespace farside::fabric::ucx
