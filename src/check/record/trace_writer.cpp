#include "check/record/trace_writer.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include <atomic>
#include <cstdio>
#include <cstring>
#include <ctime>
#include <system_error>

namespace farside::check {
namespace {

/// On a network file system, sealing is what sends a chunk's pages off promptly.
constexpr std::int64_t longest_open_ms = 200;
/// A rank that is this many chunks ahead of the analyser pauses. It never stops: the analyser may be waiting for it.
constexpr std::int64_t chunks_ahead = 64;
constexpr useconds_t pause_us = 50'000;

std::int64_t now_ms() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
  return time.tv_sec * 1000 + time.tv_nsec / 1'000'000;
}

}  // namespace

TraceWriter::TraceWriter(std::string folder, int rank) : folder_(std::move(folder)), rank_(rank) {
  const std::string claim = compose("{}/{}", {folder_, rank});
  const Descriptor file(open(claim.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!file.valid() && errno == EEXIST)
    die("`farside check` follows one MPI program at a time, and this is the second");
  if (!file.valid()) give_up(errno);
  open_chunk();
}

void TraceWriter::give_up(int error) const {
  die(compose("rank {} cannot write its trace in {}: {}; name a folder that every host shares with --trace-in",
              {rank_, folder_, std::generic_category().message(error)}));
}

void TraceWriter::open_chunk() {
  if (number_ >= chunks_ahead && access(chunk_name(folder_, rank_, number_ - chunks_ahead, true).c_str(), F_OK) == 0) {
    usleep(pause_us);
  }
  file_ = Descriptor(open(chunk_name(folder_, rank_, number_, false).c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  if (!file_.valid()) give_up(errno);
  // Reserved now, since a full disk would later be a bus error.
  if (const int error = posix_fallocate(file_.number(), 0, chunk_bytes); error != 0) give_up(error);
  void* mapping = mmap(nullptr, chunk_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file_.number(), 0);
  if (mapping == MAP_FAILED) give_up(errno);
  chunk_ = static_cast<std::byte*>(mapping);
  written_ = {};
  opened_at_ms_ = now_ms();
}

void TraceWriter::seal() {
  munmap(chunk_, chunk_bytes);
  if (ftruncate(file_.number(), static_cast<off_t>(written_.bytes)) != 0) give_up(errno);
  file_ = {};
  if (std::rename(chunk_name(folder_, rank_, number_, false).c_str(),
                  chunk_name(folder_, rank_, number_, true).c_str()) != 0) {
    give_up(errno);
  }
  ++number_;
}

void TraceWriter::write(model::Event event, std::span<const std::byte> extra) {
  event.extra_bytes = static_cast<std::uint32_t>(extra.size());
  if (written_.bytes + stored_size(event) > room_for_events || now_ms() - opened_at_ms_ > longest_open_ms) {
    seal();
    open_chunk();
  }
  // The kind goes in last, so that a process killed here leaves no half event.
  const auto kind = std::exchange(event.kind, model::Event::Kind::end_of_chunk);
  std::byte* place = chunk_ + written_.bytes;
  auto* stored = new (place) model::Event(event);
  if (!extra.empty()) std::memcpy(place + sizeof event, extra.data(), extra.size());
  std::atomic_signal_fence(std::memory_order_seq_cst);
  stored->kind = kind;
  written_.add({place, stored_size(event)});
  std::memcpy(chunk_ + room_for_events, &written_, sizeof written_);
}

}  // namespace farside::check
