// The MPI cases. Each function runs one group of the catalogue.
#pragma once

#include <mpi.h>

#include <future>
#include <thread>

#include "bench/worker/transfers.hpp"

namespace farside::bench::mpi {

/// A window on all ranks, of the flavour "allocate", "create" or "dynamic"; or "threaded", which is "create"
/// beside a sleeping thread, so that it is never promoted.
class Window final : public Region<double> {
 public:
  /// MPICH 4.0 puts data in the wrong place in an allocated window of an odd number of words.
  Window(const Harness& harness, const std::string& flavour, std::int64_t words);
  explicit Window(const Harness& harness) : Window(harness, harness.part.memory, words_for(harness.part)) {}
  Window(const Window&) = delete;
  Window& operator=(const Window&) = delete;
  ~Window() override;

  void visit(const std::function<void(double*)>& visitor) override;
  void open() override { MPI_Win_lock_all(0, handle); }
  void close() override { MPI_Win_unlock_all(handle); }

  /// The displacement of a word, counted from `first`.
  [[nodiscard]] MPI_Aint at(int rank, std::int64_t word = 0) const { return starts_[rank] + word * 8; }

  MPI_Win handle{};

 private:
  int rank_;
  bool dynamic_;
  std::vector<double> own_;
  double* words_ = nullptr;
  std::vector<MPI_Aint> starts_;
  std::promise<void> end_of_window_;
  std::thread second_thread_;
};

/// A barrier in which a rank may nap between polls, and so leave its core to one that still works.
void wait_for_all(bool napping);

void latency(Harness& harness);
void bandwidth(Harness& harness);
void rate(Harness& harness);
void atomics(Harness& harness);
void synchronisation(Harness& harness);
void setup(Harness& harness);
void busy_target(Harness& harness);
void mixed_epoch(Harness& harness);

void pack(Harness& harness);
void typed_put(Harness& harness);
void typed_send(Harness& harness);

void collective(Harness& harness);
void blocking(Harness& harness);
void overlap(Harness& harness);

}  // namespace farside::bench::mpi
