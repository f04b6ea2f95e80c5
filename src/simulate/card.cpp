#include "simulate/card.hpp"

#include <deque>
#include <list>
#include <queue>
#include <random>

namespace farside::simulate {
namespace {

constexpr double bits_a_byte = 8;

std::vector<Packet> packets_in_order_of_arrival(const Parameters& parameters, Bytes size) {
  std::vector<Packet> packets;
  std::mt19937 dice;  // Unseeded, so that every run and every strategy sees the same order.
  for (std::int64_t number = 0; number * parameters.packet < size; ++number) {
    const Bytes offset = number * parameters.packet;
    packets.push_back({number, offset, std::min(parameters.packet, size - offset)});
    const auto back = static_cast<std::int64_t>(dice() % (number % parameters.reorder + 1));
    std::swap(packets[number], packets[number - back]);
  }
  return packets;
}

class Card {
 public:
  Card(const Parameters& parameters, Handler& handler, std::span<const std::byte> stream, Memory& memory,
       std::int64_t slots)
      : parameters_(parameters),
        handler_(handler),
        stream_(stream),
        memory_(memory),
        packets_(packets_in_order_of_arrival(parameters, std::ssize(stream))),
        free_slots_(slots),
        free_cores_(parameters.cores) {}

  double run() {
    feed_link();
    while (!events_.empty()) {
      const Event event = events_.top();
      events_.pop();
      now_ = event.time;
      switch (event.kind) {
        case Kind::arrived:
          on_arrived(*event.packet);
          break;
        case Kind::handled:
          on_handled(event);
          break;
        case Kind::written:
          ++free_slots_;
          break;
      }
      feed_link();
      feed_cores();
    }
    return now_ + parameters_.pcie_latency;
  }

 private:
  enum class Kind : std::uint8_t { arrived, handled, written };

  struct Event {
    double time;
    Kind kind;
    const Packet* packet;
    double bus_time = 0;

    bool operator>(const Event& other) const { return std::tie(time, packet) > std::tie(other.time, other.packet); }
  };

  void feed_link() {
    if (link_busy_ || free_slots_ == 0 || sent_ == packets_.size()) return;
    link_busy_ = true;
    --free_slots_;
    const Packet& packet = packets_[sent_++];
    events_.push(
        {now_ + static_cast<double>(packet.size) * bits_a_byte / parameters_.line_rate, Kind::arrived, &packet});
  }

  void on_arrived(const Packet& packet) {
    link_busy_ = false;
    if (const auto lane = handler_.lane(packet)) {
      std::list<const Packet*>& queue = lanes_[*lane];
      queue.push_back(&packet);
      if (queue.size() > 1) return;
    }
    ready_.push_back(&packet);
  }

  void feed_cores() {
    for (; free_cores_ > 0 && !ready_.empty(); --free_cores_, ready_.pop_front()) {
      const Packet& packet = *ready_.front();
      Work work;
      writes_.clear();
      handler_.handle(packet, writes_, work);
      double bus_time = 0;
      Bytes from = packet.offset;
      for (const layout::Run& write : writes_) {
        memory_.write(write.offset, stream_.subspan(from, write.length));
        from += write.length;
        bus_time += bus_nanoseconds(parameters_, write.length);
      }
      events_.push({now_ + work.nanoseconds(parameters_), Kind::handled, &packet, bus_time});
    }
  }

  void on_handled(const Event& event) {
    ++free_cores_;
    bus_free_at_ = std::max(bus_free_at_, now_) + event.bus_time;
    events_.push({bus_free_at_, Kind::written, event.packet});
    if (const auto lane = handler_.lane(*event.packet)) {
      std::list<const Packet*>& queue = lanes_[*lane];
      queue.pop_front();
      if (!queue.empty()) ready_.push_back(queue.front());
    }
  }

  const Parameters& parameters_;
  Handler& handler_;
  std::span<const std::byte> stream_;
  Memory& memory_;

  std::vector<Packet> packets_;
  std::priority_queue<Event, std::vector<Event>, std::greater<>> events_;
  std::deque<const Packet*> ready_;
  /// The first packet of a lane is ready or being handled, and the others wait for it.
  std::unordered_map<std::int64_t, std::list<const Packet*>> lanes_;
  std::vector<layout::Run> writes_;
  std::size_t sent_ = 0;
  std::int64_t free_slots_;
  std::int64_t free_cores_;
  bool link_busy_ = false;
  double bus_free_at_ = 0;
  double now_ = 0;
};

}  // namespace

double bus_nanoseconds(const Parameters& parameters, Bytes size) {
  const std::int64_t pieces = (size + parameters.pcie_payload - 1) / parameters.pcie_payload;
  return static_cast<double>(size + pieces * parameters.pcie_overhead) * bits_a_byte / parameters.pcie_rate;
}

std::optional<double> receive(const Parameters& parameters, Handler& handler, std::span<const std::byte> stream,
                              Memory& memory) {
  const std::int64_t slots = (parameters.card_memory - handler.preparation().card_memory) / parameters.packet;
  if (slots < 1) return std::nullopt;
  return Card(parameters, handler, stream, memory, slots).run();
}

}  // namespace farside::simulate
