#pragma once

#include <memory>
#include <vector>

#include "collective/run.hpp"
#include "collective/schedule_cache.hpp"
#include "collective/stream.hpp"

namespace farside::collective {

/// From here on, saving a copy is worth waiting for the readers.
inline constexpr Bytes least_lent = 8 << 10;

/// A sequence of collectives that all members start in the same order, and the executor of their schedules. Each
/// runs when the one before it is done, so messages need no tags. Used under the fabric's lock.
class Lane {
 public:
  /// A lane is made by its first message if that comes before this rank opens it.
  Lane(Engine& engine, std::uint64_t identity) : engine_(engine), identity_(identity) {}

  [[nodiscard]] std::uint64_t identity() const noexcept { return identity_; }
  void open(std::shared_ptr<const Group> group) noexcept { group_ = std::move(group); }
  [[nodiscard]] bool spans_hosts() const noexcept { return group_->spans_hosts(); }
  [[nodiscard]] ScheduleCache& schedules() noexcept { return schedules_; }

  [[nodiscard]] bool idle() const noexcept { return first_ == nullptr; }
  /// Whether another rank may be held up until this one does something.
  [[nodiscard]] bool owes_sends() const noexcept {
    return first_ != last_ || next_send_ < first_->schedule_->sends.size();
  }
  void enqueue(Run& run) noexcept;

  /// Takes a message in. Whether advance() may now get further.
  bool receive(int world_rank, const Header& header, std::span<const std::byte> payload);

  struct Progress {
    bool moved = false;
    bool unfinished = false;  ///< it can get further without a message
  };
  /// Moves about `budget` bytes at most, or fetches one slice.
  Progress advance(Bytes budget);

  /// The engine's marks: it is on the list of those to advance; it is to go once it is idle.
  bool listed = false;
  bool closed = false;

 private:
  static constexpr std::uint32_t no_send = UINT32_MAX;

  Stream& stream(int rank) {
    if (rank < std::ssize(streams_) && streams_[rank] != nullptr && streams_[rank]->is_open()) [[likely]] {
      return *streams_[rank];
    }
    return open_stream(rank);
  }
  Stream& open_stream(int rank);
  Stream& stream_from(int rank, int world_rank);

  void begin(Run& run);
  void finish();
  [[nodiscard]] bool has_come(const Round& round) const noexcept {
    return std::min(next_send_, first_lent_) >= round.sends_before && next_step_ >= round.steps_before;
  }
  [[nodiscard]] const Step* due_step() const noexcept;

  // Sending
  bool send_piece();
  bool lend(const Send& send, std::span<const int> targets);
  bool cut_piece(const Send& send, std::span<const int> targets);
  bool post_piece(const Send& send, Stream& to);
  void post_notice(Stream& to, Content content, const void* payload, std::size_t size);
  [[nodiscard]] Header header_for(Content content, Bytes following) const noexcept;

  // Steps
  bool step_piece();
  void work_locally(const Step& step);
  bool use(const Step& step, const Piece& piece, Stream& from);
  void apply(const Step& step, const std::byte* data, Bytes size);
  [[nodiscard]] std::byte* locate(HeapAddress address) const;
  void acknowledge(const Piece& piece, Stream& from);
  void finish_step() noexcept;

  // Fetching
  bool is_worth_fetching(std::span<const std::byte> data, std::span<const int> targets);
  bool fetch(const Step& step, const std::byte* there, Bytes size, Stream& from);
  void serve(const Reference& part, Stream& to);

  Engine& engine_;
  std::uint64_t identity_;
  std::shared_ptr<const Group> group_;
  std::vector<std::unique_ptr<Stream>> streams_;
  Run* first_ = nullptr;
  Run* last_ = nullptr;

  // Where the first run has got to
  bool begun_ = false;
  bool link_full_ = false;
  Bytes budget_ = 0;
  std::uint32_t next_send_ = 0;
  Bytes send_offset_ = 0;
  Bytes piece_size_ = 0;
  std::size_t next_target_ = 0;
  bool piece_cut_ = false;
  Slot* staged_ = nullptr;
  std::uint32_t first_lent_ = no_send;
  std::size_t loans_ = 0;
  std::uint32_t next_step_ = 0;
  std::uint32_t next_repeat_ = 0;
  Bytes step_offset_ = 0;
  Bytes piece_offset_ = 0;
  bool refused_ = false;
  Slot* served_ = nullptr;
  std::vector<std::byte> scratch_;

  ScheduleCache schedules_;
};

}  // namespace farside::collective
