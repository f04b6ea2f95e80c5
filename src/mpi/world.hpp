// The host MPI as the core sees it.
#pragma once

#include <string>
#include <vector>

#include "base/host.hpp"
#include "base/spin_lock.hpp"
#include "mpi/groups.hpp"
#include "mpi/host_requests.hpp"

namespace farside::mpi {

/// An exchange over one of the host's communicators. While it waits it polls the job's fabric, or else yields.
class CommExchange final : public Exchange {
 public:
  explicit CommExchange(MPI_Comm comm) : comm_(comm) {}
  void allgather(std::span<const std::byte> mine, std::span<std::byte> all) override;

 private:
  MPI_Comm comm_;
};

/// Private duplicates of MPI_COMM_WORLD and MPI_COMM_SELF. Making and destroying it are collective.
class World final : public Host {
 public:
  World();
  World(const World&) = delete;
  World& operator=(const World&) = delete;
  ~World() override;

  void allgather(std::span<const std::byte> mine, std::span<std::byte> all) override;
  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int size() const override { return size_; }
  [[nodiscard]] int first_rank_on_machine() const override { return first_rank_on_machine_; }
  [[nodiscard]] bool threaded() const override { return threaded_; }
  void drive() override;

  /// Collective. Rank 0 gets every rank's text, and the others nothing.
  std::vector<std::string> gather_texts(const std::string& mine);

  /// Holds only this process. Its errors are returned.
  [[nodiscard]] MPI_Comm self() const noexcept { return self_; }
  [[nodiscard]] MPI_Group group() const noexcept { return group_.handle(); }

 private:
  void find_machine();

  MPI_Comm comm_{};
  MPI_Comm self_{};
  HostGroup group_;
  EndlessRequest never_done_;  ///< testing it makes every host advance all of its messages, which a probe does not
  SpinLock driving_;
  int rank_ = 0;
  int size_ = 0;
  int first_rank_on_machine_ = 0;
  bool threaded_ = false;
};

/// Exists while job() does.
World& world() noexcept;

}  // namespace farside::mpi
