#pragma once

#include <array>
#include <memory>
#include <vector>

#include "fabric/net/connection.hpp"
#include "fabric/net/rdma.hpp"
#include "fabric/net/transport.hpp"
#include "fabric/net/watch.hpp"

namespace farside::fabric {

/// What the job's ranks have agreed on, and where they are.
struct Directory {
  using HostName = std::array<char, 64>;

  int self = 0;
  std::uint64_t key = 0;
  std::size_t largest_frame = 0;
  std::vector<HostName> host_names;  ///< by rank
  std::vector<std::byte> addresses;  ///< by rank, all of one length

  [[nodiscard]] int ranks() const noexcept { return static_cast<int>(host_names.size()); }
  [[nodiscard]] ByteSpan address(int rank) const noexcept {
    const std::size_t length = addresses.size() / host_names.size();
    return ByteSpan(addresses).subspan(static_cast<std::size_t>(rank) * length, length);
  }
};

/// The way to the ranks on other hosts. Used under the fabric's lock. It ends the process when a rank is lost.
class Network final : private Listener {
 public:
  Network(std::unique_ptr<Transport> transport, Directory directory, const Receivers& receivers);
  Network(const Network&) = delete;
  Network& operator=(const Network&) = delete;
  ~Network() override;

  /// Connects on first use.
  const std::shared_ptr<Connection>& connection(int rank);

  /// Hands what has arrived to the receivers. Whether anything happened. send_due() must follow.
  bool take_in() {
    if (!due_.empty()) send_due();  // The caller may be waiting for their answers, and looking is a system call.
    in_poll_ = true;
    quiet_ = !transport_->poll();
    watch_.note_look(!quiet_);
    return !quiet_;
  }
  /// Sends open frames and owed acknowledgements. It ends a poll, so that they leave together with the replies.
  void send_due();
  /// After a poll: lets arrivals wake the agent. False if there is more to poll for first.
  bool listen();
  Watch& watch() noexcept { return watch_; }
  /// Null without RDMA.
  Rdma* rdma() noexcept { return rdma_ ? &*rdma_ : nullptr; }

  /// Asks for every message to be acknowledged. Whether they all are.
  bool drain();
  /// From here on, a rank that goes away has simply finished, and has taken all that it needed.
  void expect_departures() noexcept { finishing_ = true; }

 private:
  friend class Connection;

  void arrived(ByteSpan bytes) noexcept override;
  void lost(int rank, std::string_view why) noexcept override;

  [[nodiscard]] int self() const noexcept { return directory_.self; }
  [[nodiscard]] std::uint64_t key() const noexcept { return directory_.key; }
  [[nodiscard]] std::size_t largest_frame() const noexcept { return directory_.largest_frame; }
  void add_due(Connection& connection);
  /// Whoever has it must first send the frame that is in it.
  std::byte* lend_large_buffer(Connection& borrower);
  void return_large_buffer() noexcept { borrower_ = nullptr; }

  Directory directory_;
  const Receivers& receivers_;
  bool finishing_ = false;
  bool closing_ = false;
  bool has_refused_ = false;
  bool in_poll_ = false;
  bool has_answered_ = false;
  bool quiet_ = false;
  std::unique_ptr<Transport> transport_;
  Watch watch_;
  std::vector<std::shared_ptr<Connection>> connections_;
  std::optional<Rdma> rdma_;
  std::vector<Connection*> due_;
  std::vector<std::byte> large_buffer_;
  Connection* borrower_ = nullptr;
};

}  // namespace farside::fabric
