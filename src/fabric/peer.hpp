#pragma once

#include <list>
#include <memory>
#include <vector>

#include "fabric/link.hpp"
#include "fabric/neighbour.hpp"

namespace farside::fabric {

/// Another process of the job, and the way to send to it. Used under the fabric's lock.
/// `fill` is a callable that writes the message to the std::byte* that it is given.
class Peer {
 public:
  Peer(int rank, std::shared_ptr<Link> link, Neighbour* neighbour, std::vector<Peer*>& backlogged)
      : rank_(rank), link_(std::move(link)), neighbour_(neighbour), backlogged_(backlogged) {}

  [[nodiscard]] int rank() const noexcept { return rank_; }
  [[nodiscard]] Link& link() noexcept { return *link_; }
  /// Null for a process on another host.
  [[nodiscard]] Neighbour* neighbour() const noexcept { return neighbour_; }

  /// False, and nothing sent, while the link is full. For bulk: the caller keeps its data and tries again.
  template <class Fill>
  bool try_send(Channel channel, std::size_t size, Fill&& fill) {
    if (!backlog_.empty()) return false;
    std::byte* room = link_->reserve(channel, size);
    if (room == nullptr) return false;
    fill(room);
    link_->commit();
    return true;
  }

  /// The same, for a message that already lies in memory, in two parts.
  bool try_send(Channel channel, std::span<const std::byte> head, std::span<const std::byte> body) {
    return backlog_.empty() && link_->send(channel, head, body);
  }

  /// Never fails: what does not fit waits in a backlog. For replies and notices, whose number the protocol bounds.
  template <class Fill>
  void send(Channel channel, std::size_t size, Fill&& fill) {
    if (!try_send(channel, size, fill)) fill(add_to_backlog(channel, size));
  }

  void send(Channel channel, std::span<const std::byte> head, std::span<const std::byte> body) {
    if (try_send(channel, head, body)) return;
    std::copy(body.begin(), body.end(),
              std::copy(head.begin(), head.end(), add_to_backlog(channel, head.size() + body.size())));
  }

  /// Follows a burst of sends. They are taken in when the peer next polls, or at once if its agent is listening
  /// or it is on another host.
  void push() {
    link_->push();
    if (neighbour_ == nullptr) return;
    full_fence();
    if (neighbour_->mailbox().listening.load(std::memory_order_relaxed)) neighbour_->alert();
  }

  /// As push(), but they are taken in even while the peer computes. It may cost a system call.
  void alert() {
    link_->push();
    if (neighbour_ != nullptr) neighbour_->alert();
  }

  [[nodiscard]] bool backlogged() const noexcept { return !backlog_.empty(); }
  /// Whether anything left the backlog.
  bool send_backlog();

 private:
  struct Waiting {
    Channel channel;
    std::vector<std::byte> message;
  };
  std::byte* add_to_backlog(Channel channel, std::size_t size);

  int rank_;
  std::shared_ptr<Link> link_;
  Neighbour* neighbour_;
  std::vector<Peer*>& backlogged_;
  std::list<Waiting> backlog_;
};

}  // namespace farside::fabric
