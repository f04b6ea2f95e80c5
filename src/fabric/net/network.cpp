#include "fabric/net/network.hpp"

#include <utility>

#include "base/error.hpp"

namespace farside::fabric {

Network::Network(std::unique_ptr<Transport> transport, Directory directory, const Receivers& receivers)
    : directory_(std::move(directory)),
      receivers_(receivers),
      transport_(std::move(transport)),
      watch_(transport_->descriptor()),
      connections_(directory_.host_names.size()) {
  transport_->set_listener(*this);
  if (transport_->has_rdma()) rdma_.emplace(*this, *transport_);
}

// Closing an endpoint polls the transport, which may still call back.
Network::~Network() { closing_ = true; }

const std::shared_ptr<Connection>& Network::connection(int rank) {
  std::shared_ptr<Connection>& connection = connections_[rank];
  if (connection == nullptr) [[unlikely]] {
    connection = std::make_shared<Connection>(*this, rank, transport_->connect(rank, directory_.address(rank)));
  }
  return connection;
}

void Network::arrived(ByteSpan bytes) noexcept {
  if (closing_) return;
  const std::optional<Frame> frame = parse_frame(bytes, key(), directory_.ranks());
  Connection* from = frame && frame->header.from != self() ? connection(frame->header.from).get() : nullptr;
  if (from != nullptr && from->take(*frame, receivers_)) {
    // A poll's first frame is usually its only one, and its sender is waiting. Later ones share their answers.
    if (!std::exchange(has_answered_, true)) from->answer();
  } else if (!std::exchange(has_refused_, true)) {
    tell_user(compose("rank {} refused a frame from the network that is damaged or lacks this job's key", {self()}));
  }
}

void Network::lost(int rank, std::string_view why) noexcept {
  if (closing_) return;
  if (finishing_) {
    if (connections_[rank] != nullptr) connections_[rank]->write_off();
    return;
  }
  die(compose("rank {} ends: rank {} on {} is dead or out of reach ({})",
              {self(), rank, directory_.host_names[rank].data(), why}));
}

void Network::add_due(Connection& connection) {
  due_.push_back(&connection);
  if (!in_poll_) watch_.set_alarm();
}

void Network::send_due() {
  in_poll_ = false;
  has_answered_ = false;
  for (Connection* connection : due_) connection->send_due();
  due_.clear();
}

bool Network::listen() {
  if (!quiet_ || !transport_->arm()) return false;
  watch_.listen();
  return true;
}

std::byte* Network::lend_large_buffer(Connection& borrower) {
  if (borrower_ != nullptr) borrower_->push();
  borrower_ = &borrower;
  large_buffer_.resize(largest_frame());
  return large_buffer_.data();
}

bool Network::drain() {
  bool drained = true;
  for (const std::shared_ptr<Connection>& connection : connections_) {
    if (connection == nullptr) continue;
    connection->confirm();
    drained &= connection->delivered(connection->sent());
  }
  return drained;
}

}  // namespace farside::fabric
