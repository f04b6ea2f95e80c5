#include "collective/lane.hpp"

#include "collective/engine.hpp"

namespace farside::collective {
namespace {

/// Local work is cut into slices of this size, between which the sends go on.
constexpr Bytes slice = 64 << 10;
/// The same for a system call.
constexpr Bytes fetched_slice = 1 << 20;
/// What a piece takes from the budget beside its bytes.
constexpr Bytes effort_of_piece = 512;

/// A rank that only sends small messages runs ahead at the pace at which it wins the ring's lines back from their
/// reader's cache. So it asks early for those of a later message. A prefetch past the ring's end does no harm.
void claim_lines_after(const std::byte* message, std::size_t size) noexcept {
  constexpr std::size_t largest_helped = 4 * cache_line;
  constexpr std::size_t messages_ahead = 3;
  if (size > largest_helped) return;
  const std::size_t length = (size / cache_line + 1) * cache_line;
  for (std::size_t offset = 0; offset < length; offset += cache_line) {
    const std::byte* line = message + messages_ahead * length + offset;
#if defined(__x86_64__)
    asm volatile("prefetchw (%0)" : : "r"(line));  // The builtin would only read, short of -mprfchw.
#else
    __builtin_prefetch(line, 1);
#endif
  }
}

template <class T>
T read_as(std::span<const std::byte> bytes) noexcept {
  T value;
  std::memcpy(&value, bytes.data(), sizeof value);
  return value;
}

}  // namespace

Stream& Lane::stream_from(int rank, int world_rank) {
  if (rank >= std::ssize(streams_)) streams_.resize(static_cast<std::size_t>(rank) + 1);
  if (streams_[rank] == nullptr) streams_[rank] = std::make_unique<Stream>(engine_.fabric(), world_rank);
  return *streams_[rank];
}

Stream& Lane::open_stream(int rank) {
  Stream& opened = stream_from(rank, group_->world_rank(rank));
  opened.open(*group_);
  return opened;
}

void Lane::enqueue(Run& run) noexcept {
  run.next_ = nullptr;
  (idle() ? first_ : last_->next_) = &run;
  last_ = &run;
}

void Lane::begin(Run& run) {
  begun_ = true;
  if (run.schedule_->scratch_size > 0) {
    scratch_ = engine_.take_scratch(run.schedule_->scratch_size);
    run.whole_[scratch_buffer].assign(scratch_.data());
  }
}

void Lane::finish() {
  if (!scratch_.empty()) engine_.return_scratch(std::exchange(scratch_, {}));
  begun_ = false;
  next_send_ = next_step_ = 0;
  Run* const finished = std::exchange(first_, first_->next_);
  if (idle()) last_ = nullptr;
  finished->done_.store(true, std::memory_order_release);
}

Lane::Progress Lane::advance(Bytes budget) {
  bool moved = false;
  link_full_ = false;
  for (budget_ = budget; !idle(); moved = true) {
    if (!begun_) begin(*first_);
    const Schedule& schedule = *first_->schedule_;
    if (next_step_ == schedule.steps.size() && next_send_ == schedule.sends.size() && loans_ == 0) {
      finish();
      continue;
    }
    if (budget_ <= 0) return {moved, true};
    const bool sent = send_piece();
    if (!step_piece() && !sent) return {moved, link_full_};
  }
  return {moved, false};
}

bool Lane::send_piece() {
  const Schedule& schedule = *first_->schedule_;
  if (next_send_ == schedule.sends.size()) return false;
  const Send& send = schedule.sends[next_send_];
  const std::span targets(schedule.targets.data() + send.first_target, send.target_count);
  if (!piece_cut_) {
    if (!has_come(send.round)) return false;
    if (send.size >= least_lent && send_offset_ == 0 && lend(send, targets)) return true;
    if (!cut_piece(send, targets)) return false;
  }
  for (; next_target_ < targets.size(); ++next_target_) {
    if (!post_piece(send, stream(targets[next_target_]))) return false;
  }
  budget_ -= piece_size_ + effort_of_piece;
  piece_cut_ = false;
  next_target_ = 0;
  send_offset_ += piece_size_;
  if (send_offset_ == send.size) {
    send_offset_ = 0;
    ++next_send_;
  }
  return true;
}

bool Lane::lend(const Send& send, std::span<const int> targets) {
  const Cursor from = first_->cursor(send.from, 0);
  if (!from.dense() || !std::all_of(targets.begin(), targets.end(), [&](int rank) { return stream(rank).near(); })) {
    return false;
  }
  const std::span data(from.address(), static_cast<std::size_t>(send.size));
  const auto offset = engine_.fabric().heap().view().offset_of(data.data(), data.size());
  if (!offset && !is_worth_fetching(data, targets)) return false;
  const Reference reference{
      {group_->world_rank(group_->self()), offset.value_or(reinterpret_cast<std::uintptr_t>(data.data()))}, send.size};
  for (const int rank : targets) {
    post_notice(stream(rank), offset ? Content::lent : Content::fetched, &reference, sizeof reference);
  }
  loans_ += targets.size();
  first_lent_ = std::min(first_lent_, next_send_++);
  return true;
}

/// Settles the next piece, which must suit every target, and stages it for those that read it from a slot.
bool Lane::cut_piece(const Send& send, std::span<const int> targets) {
  const Bytes left = send.size - send_offset_;
  Bytes size = left;
  for (const int rank : targets) {
    size = stream(rank).room_for(size);
    if (size < 0) return false;
  }
  piece_size_ = size < left ? first_->operator_.round_down(size) : size;
  piece_cut_ = true;

  int readers = 0;
  for (const int rank : targets) readers += streams_[rank]->content_for(piece_size_) == Content::staged ? 1 : 0;
  if (readers > 0) {
    staged_ = &engine_.staging().take(readers);
    const Cursor from = first_->cursor(send.from, send_offset_);
    from.buffer->read(from.offset, staged_->data, piece_size_);
  }
  return true;
}

bool Lane::post_piece(const Send& send, Stream& to) {
  const Content content = to.content_for(piece_size_);
  const Header header = header_for(content, send.size - send_offset_ - piece_size_);
  const Cursor from = first_->cursor(send.from, send_offset_);
  const std::size_t payload_size = content == Content::staged ? sizeof(Reference) : piece_size_;
  const auto fill = [&](std::byte* room) {
    if (content == Content::staged) {
      const Reference reference{staged_->address, piece_size_};
      std::memcpy(room + sizeof header, &reference, sizeof reference);
    } else if (piece_size_ > 0) {
      from.buffer->read(from.offset, room + sizeof header, piece_size_);
    }
    std::memcpy(room, &header, sizeof header);
    if (to.near() && !first_->schedule_->takes_messages) claim_lines_after(room, sizeof header + payload_size);
  };
  // The network can send a large piece from where it lies.
  const bool sent = !to.near() && from.dense()
                        ? to.peer().try_send(fabric::Channel::collective, std::as_bytes(std::span(&header, 1)),
                                             {from.address(), payload_size})
                        : to.peer().try_send(fabric::Channel::collective, sizeof header + payload_size, fill);
  if (!sent) {
    link_full_ = true;
    to.peer().alert();
    return false;
  }
  to.note_sent(content, piece_size_);
  // A neighbour takes the piece of a blocking collective in that call, so there is no agent to wake, and no fence.
  if (!first_->blocking_ || !to.near()) engine_.push_later(to);
  return true;
}

void Lane::post_notice(Stream& to, Content content, const void* payload, std::size_t size) {
  const Header header = header_for(content, 0);
  to.peer().send(fabric::Channel::collective, sizeof header + size, [&](std::byte* room) {
    std::memcpy(room, &header, sizeof header);
    if (size > 0) std::memcpy(room + sizeof header, payload, size);
  });
  engine_.push_later(to);
}

Header Lane::header_for(Content content, Bytes following) const noexcept {
  const auto capped = static_cast<std::uint32_t>(std::min<Bytes>(following, Header::most_following));
  return {identity_, group_->self(), content, capped & Header::most_following};
}

bool Lane::receive(int world_rank, const Header& header, std::span<const std::byte> payload) {
  Stream& from = stream_from(header.source, world_rank);
  Piece piece{payload.data(), std::ssize(payload), header.following, header.content};
  switch (header.content) {
    case Content::credit:
      from.note_credit(read_as<Bytes>(payload));
      return !idle();
    case Content::returned:
      if (--loans_ == 0) first_lent_ = no_send;
      return loans_ == 0;
    case Content::staged:
    case Content::lent: {
      const auto reference = read_as<Reference>(payload);
      piece.data = locate(reference.address);
      piece.size = reference.size;
      break;
    }
    case Content::fetched: {
      const auto reference = read_as<Reference>(payload);
      piece.data = reinterpret_cast<const std::byte*>(reference.address.offset);
      piece.size = reference.size;
      break;
    }
    case Content::refused:
      serve(read_as<Reference>(payload), from);
      return true;
    case Content::served:
      served_ = reinterpret_cast<Slot*>(locate(read_as<Reference>(payload).address));
      return true;
    case Content::data:
      if (const Step* step = begun_ && from.inbox().empty() ? due_step() : nullptr;
          step != nullptr && step->source == header.source) {
        while (!use(*step, piece, stream(header.source))) {
        }
        return true;
      }
      break;
  }
  from.inbox().push(piece);
  return !idle();
}

std::byte* Lane::locate(HeapAddress address) const {
  return engine_.fabric().neighbour(address.owner)->heap().at(address.offset);
}

const Step* Lane::due_step() const noexcept {
  const std::vector<Step>& steps = first_->schedule_->steps;
  return next_step_ < steps.size() && has_come(steps[next_step_].round) ? &steps[next_step_] : nullptr;
}

bool Lane::step_piece() {
  const Step* step = due_step();
  if (step == nullptr) return false;
  if (!takes_message(step->action)) {
    work_locally(*step);
    return true;
  }
  Stream& from = stream(step->source);
  if (from.inbox().empty() || (refused_ && served_ == nullptr)) return false;
  const Piece piece = from.inbox().front();
  if (use(*step, piece, from)) from.inbox().pop(piece);
  return true;
}

void Lane::work_locally(const Step& step) {
  const Bytes left = step.size - step_offset_;
  const Bytes size = left <= slice ? left : first_->operator_.round_down(slice);
  const Cursor to = first_->cursor(step.to, next_repeat_ * step.to_stride + step_offset_);
  const Cursor from = first_->cursor(step.from, next_repeat_ * step.from_stride + step_offset_);
  if (step.action == Action::copy) {
    copy(to, from, size);
  } else {
    first_->operator_.accumulate(to, from, size);
  }
  budget_ -= size + effort_of_piece;
  step_offset_ += size;
  if (size < left) return;
  step_offset_ = 0;
  if (++next_repeat_ == step.repeats) finish_step();
}

/// Applies a slice of the piece. Whether that was the last of it.
bool Lane::use(const Step& step, const Piece& piece, Stream& from) {
  const Bytes left = piece.size - piece_offset_;
  const Bytes most = piece.content != Content::fetched ? slice : refused_ ? Slot::capacity : fetched_slice;
  const Bytes length = left <= most ? left : first_->operator_.round_down(most);
  const Bytes size = std::min(length, step.size - step_offset_);
  if (size < length) first_->truncated_ = true;
  if (size > 0 && piece.content != Content::fetched) {
    apply(step, piece.data + piece_offset_, size);
  } else if (size > 0 && !fetch(step, piece.data + piece_offset_, size, from)) {
    return false;
  }
  budget_ -= length + effort_of_piece;
  step_offset_ += size;
  piece_offset_ += length;
  if (length < left) return false;
  piece_offset_ = 0;
  acknowledge(piece, from);
  if (piece.following == 0) finish_step();
  return true;
}

void Lane::apply(const Step& step, const std::byte* data, Bytes size) {
  const Cursor to = first_->cursor(step.to, step_offset_);
  if (step.action == Action::receive) return to.buffer->write(to.offset, data, size);
  first_->operator_.fold(to, first_->cursor(step.from, step_offset_), data, size, step.action == Action::fold_before);
}

void Lane::acknowledge(const Piece& piece, Stream& from) {
  if (piece.content == Content::staged) {
    engine_.staging().release(*reinterpret_cast<Slot*>(const_cast<std::byte*>(piece.data)));
  }
  if (piece.content == Content::lent || piece.content == Content::fetched) {
    post_notice(from, Content::returned, nullptr, 0);
  }
  if (const Bytes credit = from.note_used(piece); credit > 0)
    post_notice(from, Content::credit, &credit, sizeof credit);
}

void Lane::finish_step() noexcept {
  step_offset_ = 0;
  next_repeat_ = 0;
  ++next_step_;
}

}  // namespace farside::collective
