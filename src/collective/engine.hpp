#pragma once

#include <array>
#include <memory>
#include <unordered_map>
#include <vector>

#include "collective/run.hpp"
#include "collective/staging.hpp"
#include "fabric/fabric.hpp"
#include "fabric/streak.hpp"

namespace farside::collective {

class Lane;
class Stream;

/// Runs this process's collectives, on whichever thread polls the fabric. It must outlive its teams, and
/// the fabric must be stopped before it goes.
class Engine final : fabric::Receiver, fabric::Task {
 public:
  explicit Engine(fabric::Fabric& fabric);
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  ~Engine() override;

  [[nodiscard]] fabric::Fabric& fabric() noexcept { return fabric_; }

  /// Whether a collective is under way. It needs no lock, and may be a little out of date.
  [[nodiscard]] bool busy() const noexcept { return is_task_.load(std::memory_order_relaxed); }

  // For teams. These two take the fabric's lock. A closed lane finishes what it has begun.
  Lane& open_lane(std::uint64_t identity, std::shared_ptr<const Group> group);
  void close_lane(Lane& lane) noexcept;

  enum class Caller : std::uint8_t { waits, may_leave };
  /// Starts a run that has its schedule, and gives the fabric's lock up.
  void start(Lane& lane, Run& run, Caller caller, std::unique_lock<SpinLock> lock) noexcept;

  // For lanes, under the lock.
  [[nodiscard]] Staging& staging() noexcept { return staging_; }
  void push_later(Stream& stream);
  std::vector<std::byte> take_scratch(Bytes size);
  void return_scratch(std::vector<std::byte> scratch);

 private:
  void receive(int from, std::span<const std::byte> message) noexcept override;
  State advance() noexcept override;

  Lane* find_lane(std::uint64_t identity, bool make);
  bool advance_lane(Lane& lane);
  void begin_between_hosts(Lane& lane);
  void list(Lane& lane);
  void erase_if_finished(Lane& lane) noexcept;
  void push(bool may_hold = false);
  void choose_who_copies(const Lane& lane, Run& run, std::unique_lock<SpinLock> lock) noexcept;

  fabric::Fabric& fabric_;
  Staging staging_;
  std::unordered_map<std::uint64_t, std::unique_ptr<Lane>> lanes_;
  Lane* recent_lane_ = nullptr;
  std::size_t busy_lanes_ = 0;
  std::atomic<bool> is_task_{false};
  bool backlogged_ = false;
  std::vector<Lane*> listed_;
  std::vector<Lane*> advancing_;
  std::vector<Stream*> unpushed_;
  std::vector<std::vector<std::byte>> spare_scratch_;
  /// Of nonblocking collectives between hosts that follow each other faster than frames could.
  fabric::Streak burst_{std::chrono::microseconds(2)};
  /// By a hash of a collective's lane, kind and rough size.
  std::array<Habit, 256> habits_;
};

}  // namespace farside::collective
