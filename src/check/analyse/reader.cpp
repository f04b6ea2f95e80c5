#include "check/analyse/reader.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <thread>

#include "base/descriptor.hpp"
#include "check/trace.hpp"

namespace farside::check {
namespace {

/// Ranks take turns, so that none gets far ahead and keeps old accesses from being dropped.
constexpr int events_per_turn = 256;

/// One rank's events.
class Stream {
 public:
  Stream(const std::string& folder, int rank) : folder_(&folder), rank_(rank) {}

  /// The next event, if it has been written. Once the job has ended, the chunk that was still open counts too.
  std::optional<Record> peek(bool ended) {
    while (used_up()) {
      if (!load(true) && !(ended && load(false))) return std::nullopt;
    }
    if (at_ + stored_size(event()) > size_) fail(Fault::other, "the trace of rank {} is damaged", rank_);
    return Record{event(), {&chunk_[at_] + sizeof(model::Event), event().extra_bytes}};
  }

  void pop() {
    finished_ = finished_ || event().kind == model::Event::Kind::finish;
    at_ += stored_size(event());
  }

  /// If all else is read, takes what has been written to the open chunk so far.
  void look_into_open_chunk() {
    if (!used_up()) return;
    const Descriptor file(open(chunk_name(*folder_, rank_, number_, false).c_str(), O_RDONLY | O_CLOEXEC));
    Written written;
    if (!file.valid() || pread(file.number(), &written, sizeof written, room_for_events) != sizeof written) return;
    if (written.bytes <= taken_.bytes || written.bytes > room_for_events) return;
    Written seen = taken_;
    if (read_up_to(file, written.bytes)) seen.add({chunk_.data(), size_});
    if (seen == written) {
      taken_ = written;
    } else {
      size_ = 0;
    }
  }

  /// A rank either finalises or, however else it ends, leaves one chunk open.
  [[nodiscard]] bool reached_end() const { return finished_ || !sealed_; }

 private:
  [[nodiscard]] const model::Event& event() const { return *reinterpret_cast<const model::Event*>(&chunk_[at_]); }

  [[nodiscard]] bool used_up() const {
    return at_ + sizeof(model::Event) > size_ || event().kind == model::Event::Kind::end_of_chunk;
  }

  /// Reads the part of the present chunk that has not been taken.
  bool read_up_to(const Descriptor& file, std::size_t end) {
    at_ = 0;
    size_ = end - taken_.bytes;
    if (chunk_.size() < size_) chunk_.resize(size_);
    return pread(file.number(), chunk_.data(), size_, static_cast<off_t>(taken_.bytes)) == static_cast<ssize_t>(size_);
  }

  bool load(bool sealed) {
    const std::string name = chunk_name(*folder_, rank_, number_, sealed);
    const Descriptor file(open(name.c_str(), O_RDONLY | O_CLOEXEC));
    if (!file.valid() && errno == ENOENT) return false;
    const off_t length = lseek(file.number(), 0, SEEK_END);
    if (length < 0) fail_with_errno(Fault::other, "cannot read " + name);
    const auto end = static_cast<std::size_t>(length);
    if (end < taken_.bytes) fail(Fault::other, "the trace of rank {} is damaged", rank_);
    if (!read_up_to(file, end)) fail_with_errno(Fault::other, "cannot read " + name);
    unlink(name.c_str());
    taken_ = {};
    ++number_;
    sealed_ = sealed;
    return true;
  }

  const std::string* folder_;
  int rank_;
  std::int64_t number_ = 0;
  Written taken_;  ///< from chunk `number_`, while it was open
  bool sealed_ = true;
  bool finished_ = false;
  std::vector<std::byte> chunk_;
  std::size_t size_ = 0;
  std::size_t at_ = 0;
};

/// NFS remembers that a name was missing, for up to a minute, until it sees that the folder has changed. Opening the
/// folder makes it ask the server.
void refresh(const std::string& folder) {
  const Descriptor opened(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
}

bool take_turn(Replay& replay, Stream& stream, int rank, bool ended) {
  for (int done = 0; done < events_per_turn; ++done) {
    const auto record = stream.peek(ended);
    if (!record || !replay.apply(rank, *record)) return done > 0;
    stream.pop();
  }
  return true;
}

/// With all events written and none ready, lets one go ahead. A ticket can only be missing because its holder was
/// killed, which loses no ordering, so the lowest goes first. False if no event is left.
bool force_one(Analysis& analysis, std::vector<Stream>& streams) {
  int chosen = -1;
  std::uint64_t lowest = 0;
  for (int rank = 0; rank < analysis.ranks; ++rank) {
    const auto record = streams[rank].peek(true);
    if (!record || (chosen >= 0 && record->event.ticket - 1 >= lowest - 1)) continue;
    chosen = rank;
    lowest = record->event.ticket;
  }
  if (chosen < 0) return false;
  analysis.replay->apply(chosen, streams[chosen].peek(true).value(), true);
  streams[chosen].pop();
  analysis.unmatched += lowest == 0 ? 1 : 0;
  return true;
}

}  // namespace

Analysis follow_trace(const std::string& folder, const std::function<bool()>& job_is_running) {
  Analysis analysis;
  std::vector<Stream> streams{{folder, 0}};
  for (bool ended = false;;) {
    if (const auto first = analysis.replay ? std::nullopt : streams.front().peek(ended)) {
      analysis.ranks = static_cast<int>(first->event.value);
      analysis.replay = std::make_unique<Replay>(analysis.ranks);
      for (int rank = 1; rank < analysis.ranks; ++rank) streams.emplace_back(folder, rank);
    }
    bool progress = false;
    for (int rank = 0; rank < analysis.ranks; ++rank)
      progress |= take_turn(*analysis.replay, streams[rank], rank, ended);
    if (progress) continue;
    if (ended && !force_one(analysis, streams)) break;
    ended = ended || !job_is_running();
    if (!ended) std::this_thread::sleep_for(std::chrono::milliseconds(10));
    refresh(folder);
    for (Stream& stream : streams) stream.look_into_open_chunk();
  }
  analysis.whole = std::all_of(streams.begin(), streams.end(), std::mem_fn(&Stream::reached_end));
  return analysis;
}

}  // namespace farside::check
