// Feeds frames to a network, whose receiver parses their messages as packets and applies those that lie within a
// small window. The window and each reply are allocations of their exact size, so AddressSanitizer sees a stray byte.
#include <fuzzer/FuzzedDataProvider.h>

#include "packet/handlers.hpp"
#include "packet/layout_cache.hpp"
#include "support/wire.hpp"

namespace farside {
namespace {

class SmallWindow final : public fabric::Receiver {
 public:
  void receive(int /*from*/, fabric::ByteSpan message) noexcept override {
    const std::vector<std::byte> exact(message.begin(), message.end());
    const std::optional<packet::Packet> packet = packet::parse(exact);
    if (!packet) return;
    const packet::Header& header = packet->header;
    if (header.kind == packet::Kind::define || header.kind == packet::Kind::forget) layouts_.update(*packet);
    if (!is_access(header.kind)) return;

    const std::optional<layout::Array> array = array_of(*packet, layouts_.find(header.shape));
    const std::optional<packet::Reach> reach = array ? packet::reach_of(*array, header.argument) : std::nullopt;
    if (!array || !reach || reach->first < 0 || reach->end > std::ssize(memory_)) return;
    std::vector<std::byte> reply(is_fetch(header.kind) ? header.size : 0);
    const auto start = reinterpret_cast<std::uintptr_t>(memory_.data()) + static_cast<std::uintptr_t>(header.argument);
    packet::apply(*packet, {reinterpret_cast<std::byte*>(start), *array}, reply.data());
  }

 private:
  packet::ReceivedLayouts layouts_;
  std::vector<std::byte> memory_ = std::vector<std::byte>(1000);
};

}  // namespace
}  // namespace farside

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace farside;
  using testing::Wire;
  SmallWindow window;
  fabric::Receivers receivers;
  receivers.fill(&window);
  Wire wire;
  fabric::Network network(wire.plug(1), Wire::directory(1), receivers);

  for (FuzzedDataProvider input(data, size); input.remaining_bytes() > 0;) {
    const bool is_frame = input.ConsumeBool();
    const std::string piece = input.ConsumeRandomLengthString();
    const fabric::ByteSpan bytes = std::as_bytes(std::span(piece));
    if (is_frame) {
      wire.inject(1, std::as_bytes(std::span(&Wire::key, 1)), bytes);
      network.take_in();
      network.send_due();
    } else {
      window.receive(0, bytes);  // spares the fuzzer a sound frame around each packet
    }
  }
  return 0;
}
