#include "fabric/net/shuffle.hpp"

#include <map>
#include <random>
#include <vector>

namespace farside::fabric {
namespace {

class Shuffle final : public Transport, private Listener {
 public:
  Shuffle(std::unique_ptr<Transport> inner, std::uint32_t seed) : dice_(seed), inner_(std::move(inner)) {}

  [[nodiscard]] ByteSpan address() const noexcept override { return inner_->address(); }
  [[nodiscard]] std::size_t largest_frame() const noexcept override { return inner_->largest_frame(); }
  [[nodiscard]] int descriptor() const noexcept override { return inner_->descriptor(); }
  [[nodiscard]] bool has_rdma() const noexcept override { return inner_->has_rdma(); }
  std::unique_ptr<Exposure> expose(std::span<std::byte> memory) noexcept override { return inner_->expose(memory); }
  bool arm() noexcept override { return held_.empty() && inner_->arm(); }

  void set_listener(Listener& listener) noexcept override {
    listener_ = &listener;
    inner_->set_listener(*this);
  }
  std::unique_ptr<Endpoint> connect(int rank, ByteSpan address) noexcept override {
    return inner_->connect(rank, address);
  }

  bool poll() noexcept override {
    const bool moved = inner_->poll() || !held_.empty();
    for (++polls_; !held_.empty() && held_.begin()->first <= polls_;) {
      listener_->arrived(held_.extract(held_.begin()).mapped());
    }
    return moved;
  }

 private:
  void arrived(ByteSpan frame) noexcept override {
    // Most delays are short, which keeps tests quick; some outlast many later frames.
    constexpr unsigned scales = 9;
    const std::uint64_t longest = std::uint64_t{1} << (dice_() % scales);
    held_.emplace(polls_ + dice_() % longest, std::vector(frame.begin(), frame.end()));
  }
  void lost(int rank, std::string_view why) noexcept override { listener_->lost(rank, why); }

  std::minstd_rand dice_;
  Listener* listener_ = nullptr;
  std::uint64_t polls_ = 0;
  std::multimap<std::uint64_t, std::vector<std::byte>> held_;
  std::unique_ptr<Transport> inner_;
};

}  // namespace

std::unique_ptr<Transport> shuffled(std::unique_ptr<Transport> transport, std::uint32_t seed) {
  return std::make_unique<Shuffle>(std::move(transport), seed);
}

}  // namespace farside::fabric
