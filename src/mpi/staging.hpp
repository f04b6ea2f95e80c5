// Room for the packed bytes of messages.
//
// Hosts fetch a large message from a neighbour with process_vm_readv, which costs three times a plain copy. So large
// buffers lie in an arena that the neighbours have mapped, and Farside answers that call itself when it reads from an
// arena. If it writes to a staging buffer too, the bytes are unpacked at once: two passes over the data in all, while
// the host still does the matching. A host that fetches in another way just finds ordinary memory.
#pragma once

#include <cstddef>
#include <utility>

#include "layout/layout.hpp"

namespace farside::mpi {

class StagingBuffer {
 public:
  /// Hosts send less than this through buffers of their own.
  static constexpr std::size_t smallest_fetched = 4000;

  StagingBuffer() = default;
  /// Stays empty if too much is staged already, or memory is short.
  explicit StagingBuffer(std::size_t size);
  /// Not between expect() and stop_expecting().
  StagingBuffer(StagingBuffer&& other) noexcept { *this = std::move(other); }
  StagingBuffer& operator=(StagingBuffer&& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    return *this;
  }
  ~StagingBuffer() {
    if (data_ != nullptr) release();
  }

  [[nodiscard]] std::byte* data() const noexcept { return data_; }

  /// Packs a message that fits.
  void fill(const layout::Source& from) const noexcept;

  /// From now on, the start of a message that is meant for this buffer may go straight to `to`.
  void expect(const layout::Destination& to);
  /// Returns how many bytes went that way.
  std::size_t stop_expecting() noexcept;

  /// Does the job of a copy from `from` to `place`, which may lie in an expecting buffer.
  static void deliver(std::span<const std::byte> from, std::byte* place);

 private:
  void release() noexcept;

  std::byte* data_ = nullptr;
  std::size_t size_ = 0;
  layout::Destination destination_{};
  std::size_t delivered_ = 0;
  bool expecting_ = false;
};

/// Collective over the world, once job() exists.
void open_staging();
/// False if a message is still staged, so that the job's memory must stay.
bool close_staging() noexcept;

}  // namespace farside::mpi
