// A network of two ranks inside one thread, whose frames a test can count and forge.
#pragma once

#include <sys/eventfd.h>

#include <array>
#include <utility>
#include <vector>

#include "fabric/net/network.hpp"

namespace farside::testing {

class Wire {
 public:
  static constexpr std::uint64_t key = 0x0123456789abcdef;

  static fabric::Directory directory(int rank) {
    return {.self = rank, .key = key, .largest_frame = 128 << 10, .host_names = {{}, {}}, .addresses = {}};
  }
  std::unique_ptr<fabric::Transport> plug(int rank) { return std::make_unique<Plug>(*this, rank); }

  void inject(int rank, fabric::ByteSpan head, fabric::ByteSpan body = {}) {
    std::vector<std::byte>& frame = waiting_.at(rank).emplace_back(head.begin(), head.end());
    frame.insert(frame.end(), body.begin(), body.end());
    ++frames_sent;
  }

  int frames_sent = 0;

 private:
  struct Way final : fabric::Endpoint {
    Way(Wire& wire, int rank) : wire(wire), rank(rank) {}
    void send(fabric::ByteSpan head, fabric::ByteSpan body) noexcept override { wire.inject(rank, head, body); }
    [[nodiscard]] std::size_t queued() const noexcept override { return 0; }
    std::unique_ptr<fabric::RemoteMemory> attach(fabric::ByteSpan /*key*/) noexcept override { return nullptr; }

    Wire& wire;
    int rank;
  };

  struct Plug final : fabric::Transport {
    Plug(Wire& wire, int rank) : wire(wire), rank(rank) {}
    [[nodiscard]] fabric::ByteSpan address() const noexcept override { return {}; }
    [[nodiscard]] std::size_t largest_frame() const noexcept override { return directory(rank).largest_frame; }
    void set_listener(fabric::Listener& given) noexcept override { listener = &given; }
    std::unique_ptr<fabric::Endpoint> connect(int to, fabric::ByteSpan /*address*/) noexcept override {
      return std::make_unique<Way>(wire, to);
    }
    bool poll() noexcept override {
      const auto frames = std::exchange(wire.waiting_.at(rank), {});
      for (const auto& frame : frames) listener->arrived(frame);
      return !frames.empty();
    }
    [[nodiscard]] bool has_rdma() const noexcept override { return false; }
    std::unique_ptr<fabric::Exposure> expose(std::span<std::byte> /*memory*/) noexcept override { return nullptr; }
    [[nodiscard]] int descriptor() const noexcept override { return silent.number(); }
    bool arm() noexcept override { return true; }

    Wire& wire;
    int rank;
    fabric::Listener* listener = nullptr;
    Descriptor silent{eventfd(0, EFD_CLOEXEC)};
  };

  std::array<std::vector<std::vector<std::byte>>, 2> waiting_;
};

}  // namespace farside::testing
