// What a network plug-in provides: frames to any rank, reliably but in any order, and perhaps RDMA. Nothing here is
// thread-safe, waits for a peer or throws.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace farside::fabric {

using ByteSpan = std::span<const std::byte>;

/// Memory of this process that others may reach by RDMA while this lives.
class Exposure {
 public:
  virtual ~Exposure() = default;
  [[nodiscard]] virtual ByteSpan key() const noexcept = 0;
};

/// Another rank's exposure. The caller keeps within its bounds. It must not outlive its endpoint.
class RemoteMemory {
 public:
  /// Called, perhaps at once, when the bytes have arrived.
  using Done = std::function<void()>;

  virtual ~RemoteMemory() = default;
  virtual void put(ByteSpan from, std::uint64_t address, Done done) noexcept = 0;
  virtual void get(std::span<std::byte> into, std::uint64_t address, Done done) noexcept = 0;
};

/// The way to one rank. It must not outlive its transport.
class Endpoint {
 public:
  virtual ~Endpoint() = default;

  /// Sends `head` and `body` as one frame. Both are free on return: what can't go at once is copied.
  virtual void send(ByteSpan head, ByteSpan body) noexcept = 0;
  /// The bytes of such copies that are still here.
  [[nodiscard]] virtual std::size_t queued() const noexcept = 0;

  /// Null if the key is of no use here.
  virtual std::unique_ptr<RemoteMemory> attach(ByteSpan key) noexcept = 0;
};

class Listener {
 public:
  virtual ~Listener() = default;
  /// Called only by poll(). It may connect and send. The frame may be misaligned, and dies on return.
  virtual void arrived(ByteSpan frame) noexcept = 0;
  /// The rank is dead, or can't be reached.
  virtual void lost(int rank, std::string_view why) noexcept = 0;
};

class Transport {
 public:
  virtual ~Transport() = default;

  /// What others need to connect. They may get it with padding behind.
  [[nodiscard]] virtual ByteSpan address() const noexcept = 0;
  [[nodiscard]] virtual std::size_t largest_frame() const noexcept = 0;

  /// Comes before any of the calls below.
  virtual void set_listener(Listener& listener) noexcept = 0;
  /// At most once for a rank. The address stays valid.
  virtual std::unique_ptr<Endpoint> connect(int rank, ByteSpan address) noexcept = 0;
  /// Whether anything happened.
  virtual bool poll() noexcept = 0;

  [[nodiscard]] virtual bool has_rdma() const noexcept = 0;
  /// Null if the memory can't be pinned.
  virtual std::unique_ptr<Exposure> expose(std::span<std::byte> memory) noexcept = 0;

  /// Becomes readable when, after arm(), there is something to poll for.
  [[nodiscard]] virtual int descriptor() const noexcept = 0;
  /// Follows a poll in which nothing happened. False if there is more to poll for first.
  virtual bool arm() noexcept = 0;
};

struct TransportSettings {
  /// The IP interfaces that lead to the job's other hosts, with commas between them.
  std::string interfaces;
  /// Unless this says otherwise, RDMA is used where a device really has it.
  std::optional<bool> rdma;
};

/// The one symbol that a plug-in exports. Null, with the reason in `trouble`, if it can't work here.
using OpenTransport = Transport*(const TransportSettings& settings, std::string& trouble) noexcept;
inline constexpr const char* open_transport_symbol = "farside_open_transport";

}  // namespace farside::fabric
