#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

#include "base/group.hpp"

namespace farside::collective {
class Engine;
class Team;
}  // namespace farside::collective

namespace farside::runtime {

/// A group with an identity: the same number on every member, and one that no other communicator of theirs has.
class Communicator {
 public:
  Communicator(std::shared_ptr<const Group> group, std::uint64_t identity);
  ~Communicator();

  [[nodiscard]] const std::shared_ptr<const Group>& group() const noexcept { return group_; }
  [[nodiscard]] std::uint64_t identity() const noexcept { return identity_; }

  /// Made on first use, by the one thread that may be in a collective call on this communicator.
  collective::Team& team(collective::Engine& engine) {
    if (team_ == nullptr) [[unlikely]] {
      make_team(engine);
    }
    return *team_;
  }

  /// The identity of the next window or duplicate that the members make together. It takes no message.
  std::uint64_t next_identity() noexcept { return derive_identity(identity_, ++offspring_); }

  /// Mixes two numbers so well that two results are equal only by a chance of 2^-64.
  static std::uint64_t derive_identity(std::uint64_t parent, std::uint64_t distinction) noexcept {
    return scramble(scramble(parent) + distinction);
  }

 private:
  void make_team(collective::Engine& engine);
  static std::uint64_t scramble(std::uint64_t bits) noexcept {  // SplitMix64
    bits += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  }

  std::shared_ptr<const Group> group_;
  std::uint64_t identity_;
  std::atomic<std::uint64_t> offspring_{0};
  std::unique_ptr<collective::Team> team_;
};

}  // namespace farside::runtime
