// Packets and layouts mean the same on every architecture. tests/samples holds recordings that were made on x86-64
// and on aarch64, and each build applies all of them. After a change to the wire format, make them anew by running
// this test on each, with RECORD_PACKETS naming the file.
#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>

#include "packet/handlers.hpp"
#include "packet/layout_cache.hpp"
#include "support.hpp"

namespace farside::layout::test {
namespace {

using Message = std::vector<std::byte>;
/// The window's first contents; each packet, followed by its reply; and the window's last contents.
using Recording = std::vector<Message>;

constexpr Bytes window_size = 1500;

/// The receiving side.
class Target {
 public:
  explicit Target(Message window) : window_(std::move(window)) {}

  Message handle(const Message& message) {
    const packet::Packet packet = packet::parse(message).value();
    if (!packet::is_access(packet.header.kind)) {
      EXPECT_TRUE(layouts_.update(packet));
      return {};
    }
    const Array array = packet::array_of(packet, layouts_.find(packet.header.shape)).value();
    const packet::Reach reach = packet::reach_of(array, packet.header.argument).value();
    if (reach.first < 0 || reach.end > std::ssize(window_)) throw std::out_of_range("the packet misses the window");
    Message reply(packet::is_fetch(packet.header.kind) ? packet.header.size : 0);
    packet::apply(packet, {window_.data() + packet.header.argument, array}, reply.data());
    return reply;
  }

  [[nodiscard]] const Message& window() const { return window_; }

 private:
  Message window_;
  packet::ReceivedLayouts layouts_;
};

/// The format of `long double` is the machine's own.
bool is_portable(Element element) {
  return element != Element::long_double && element != Element::complex_long_double &&
         element != Element::long_double_int;
}

class Recorder {
 public:
  explicit Recorder(std::uint64_t seed) : dice_(seed), recording_{dice_.noise(window_size)}, target_(recording_[0]) {}

  Recording record() {
    for (int element = 0; element < element_kinds; ++element) {
      for (int op = 0; op < op_kinds; ++op) {
        const packet::Header header{.op = static_cast<Op>(op), .element = static_cast<Element>(element)};
        if (is_portable(header.element) && combiner(header.op, header.element) != nullptr && dice_.one_in(4))
          access(header);
      }
    }
    recording_.push_back(target_.window());
    return recording_;
  }

 private:
  /// Stores numbers, combines others into them, and fetches the result.
  void access(packet::Header header) {
    const Bytes element = size_of(header.element);
    const SampleArray sample(dice_, {.size = 200, .element = element});
    const Array array = sample.array();
    if (array.end() - array.lowest() > window_size) return access(header);
    header.shape = sent_.shape_for(sample.item);
    sent_.send_due(
        200, [&](const packet::Header& due, std::span<const std::byte> part) { return send(due, {}, part), true; });
    header.argument = dice_.between(0, window_size - (array.end() - array.lowest())) - array.lowest();
    const Cut cut(dice_, array.size() - element, element);
    header.size = cut.size + element;
    for (const packet::Kind kind : {packet::Kind::put, packet::Kind::accumulate, packet::Kind::get}) {
      header.kind = kind;
      // Machines differ in the NaN that they make, so every number stays finite.
      Message payload = dice_.noise(kind == packet::Kind::get ? 0 : header.size);
      for (std::byte& byte : payload) byte &= std::byte{0xbf};
      send(header, {array.count, array.stride, cut.offset}, payload);
    }
  }

  void send(const packet::Header& header, const packet::Stream& stream, std::span<const std::byte> payload) {
    Message message(packet::prefix_size(header) + payload.size());
    std::copy(payload.begin(), payload.end(), packet::write_prefix(message.data(), header, stream));
    recording_.insert(recording_.end(), {message, target_.handle(message)});
  }

  Dice dice_;
  Recording recording_;
  Target target_;
  packet::SentLayouts sent_;
};

/// In a file, each message follows its length in two bytes.
void save(const Recording& recording, const char* path) {
  std::ofstream file(path, std::ios::binary);
  for (const Message& message : recording) {
    file.put(static_cast<char>(message.size())).put(static_cast<char>(message.size() >> 8U));
    file.write(reinterpret_cast<const char*>(message.data()), std::ssize(message));
  }
}

Recording load(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  Recording recording;
  for (int low = file.get(); low != EOF; low = file.get()) {
    Message& message = recording.emplace_back(low + 256 * file.get());
    file.read(reinterpret_cast<char*>(message.data()), std::ssize(message));
  }
  return recording;
}

void replay(const Recording& recording) {
  ASSERT_GT(recording.size(), 200U);
  on_every_target(1, [&](Dice& /*dice*/) {
    Target target(recording.front());
    for (std::size_t i = 1; i + 2 < recording.size(); i += 2)
      ASSERT_EQ(target.handle(recording[i]), recording[i + 1]) << i;
    ASSERT_EQ(target.window(), recording.back());
  });
}

TEST(Wire, AppliesPacketsThatWereMadeHere) {
  const Recording recording = Recorder(std::is_signed_v<char> ? 1 : 2).record();  // One seed for each architecture.
  if (const char* path = std::getenv("RECORD_PACKETS")) save(recording, path);
  replay(recording);
}

TEST(Wire, AppliesPacketsThatWereMadeOnX86) { replay(load(SAMPLES "/packets-x86-64.bin")); }
TEST(Wire, AppliesPacketsThatWereMadeOnArm) { replay(load(SAMPLES "/packets-aarch64.bin")); }

}  // namespace
}  // namespace farside::layout::test
