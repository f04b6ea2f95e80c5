#pragma once

#include <memory>
#include <vector>

#include "base/group.hpp"
#include "base/host.hpp"
#include "base/options.hpp"
#include "fabric/neighbour.hpp"

namespace farside::fabric {

/// This process's shared memory, and the neighbours that it has attached.
class Machine {
 public:
  /// Collective over the host's world. An Error is thrown on every rank or on none.
  Machine(Host& host, const Options& options);

  [[nodiscard]] const Placement& placement() const noexcept { return placement_; }
  [[nodiscard]] bool crowded() const noexcept { return crowded_; }
  /// The number of ranks on this host.
  [[nodiscard]] int host_size() const noexcept { return host_size_; }

  Heap& heap() noexcept { return *heap_; }
  Neighbour* neighbour(int rank) noexcept { return neighbours_[rank].get(); }
  Neighbour& self() noexcept { return *self_; }
  /// Readable when somebody has alerted this process.
  [[nodiscard]] int bell() const noexcept { return bell_.number(); }

 private:
  Address open_mailbox(int machine, int slots);
  bool attach(std::span<const Address> addresses);
  void place(Host& host, std::span<const Address> addresses, bool attached, const Options& options);

  Placement placement_;
  bool crowded_ = false;
  int host_size_ = 0;
  Heap* heap_ = nullptr;
  Block mailbox_;
  Descriptor bell_;
  Descriptor bell_pull_;
  std::vector<std::unique_ptr<Neighbour>> neighbours_;
  Neighbour* self_ = nullptr;
};

}  // namespace farside::fabric
