#include "simulate/handlers.hpp"

#include <utility>

#include "layout/description.hpp"
#include "simulate/cursor.hpp"

namespace farside::simulate {
namespace {

using layout::Layout;
using layout::Run;
using Writes = std::vector<Run>;

/// No handler at all: the card writes the stream as it comes, from `start` on.
class Plain final : public Handler {
 public:
  explicit Plain(Bytes start) : start_(start) {}
  void handle(const Packet& packet, Writes& writes, Work&) override {
    writes.push_back({start_ + packet.offset, packet.size});
  }

 private:
  Bytes start_;
};

/// Stands for code written for this one layout, which has no interpreter to pay for. It divides once for each loop of
/// constant stride, and searches a table for the runs inside those loops.
class Specialised final : public Handler {
 public:
  Specialised(const Layout& layout, Bytes room) : nest_(nest_of(layout)) {
    constexpr Bytes entry = 2 * sizeof(Bytes);
    const Layout& item = nest_.item;
    preparation_.card_memory = entry * std::ssize(nest_.loops);
    Work on_host;
    for (Cursor cursor(item, 0, on_host); cursor.position() < item.size() && preparation_.card_memory <= room;) {
      offsets_.push_back(cursor.take(item.size(), on_host).offset);
      starts_.push_back(cursor.position());
      preparation_.card_memory += entry;
      ++preparation_.runs_walked;
    }
  }

  void handle(const Packet& packet, Writes& writes, Work& work) override {
    const bool table = offsets_.size() > 1;
    std::int64_t copy = packet.offset / nest_.item.size();
    Bytes at = packet.offset % nest_.item.size();
    std::int64_t run = table ? search(starts_, at, work) : 0;
    for (Bytes left = packet.size; left > 0; at = starts_[run]) {
      const Run write{origin_of(copy) + offsets_[run] + at - starts_[run], std::min(left, starts_[run + 1] - at)};
      left -= writes.emplace_back(write).length;
      run = (run + 1) % std::ssize(offsets_);
      if (run == 0) ++copy;
    }
    work.starts = 1;
    work.writes = std::ssize(writes);
    work.divisions = std::ssize(nest_.loops);
    if (table) work.reads += work.writes;
  }

 private:
  /// Real code would divide only for a packet's first run, and then count; so only that is charged.
  [[nodiscard]] Bytes origin_of(std::int64_t copy) const {
    Bytes origin = 0;
    for (const Nest::Loop& loop : nest_.loops)
      origin += std::exchange(copy, copy / loop.count) % loop.count * loop.stride;
    return origin;
  }

  Nest nest_;
  std::vector<Bytes> offsets_;
  std::vector<Bytes> starts_{0};
};

/// Interprets the layout's description. The general handlers differ only in how they come by a cursor.
class General : public Handler {
 public:
  void handle(const Packet& packet, Writes& writes, Work& work) final {
    Cursor& cursor = cursor_for(packet, work);
    cursor.catch_up(packet.offset, work);
    for (Bytes left = packet.size; left > 0;) left -= writes.emplace_back(cursor.take(left, work)).length;
    work.starts = 1;
    work.writes = std::ssize(writes);
  }

 protected:
  explicit General(const Layout& layout) : layout_(layout) {
    preparation_.card_memory = std::ssize(layout::describe(layout));
  }

  /// A cursor at the packet's offset, or before it.
  virtual Cursor& cursor_for(const Packet& packet, Work& work) = 0;

  const Layout& layout_;
};

/// Each core has a cursor of its own, and takes every so-manyth packet.
class HpuLocal final : public General {
 public:
  HpuLocal(const Layout& layout, std::int64_t cores) : General(layout) {
    Work on_host;
    cursors_.assign(cores, Cursor(layout, 0, on_host));
    preparation_.card_memory += cores * cursors_[0].footprint();
  }

  [[nodiscard]] std::optional<std::int64_t> lane(const Packet& packet) const override {
    return packet.number % std::ssize(cursors_);
  }

 private:
  Cursor& cursor_for(const Packet& packet, Work& work) override {
    Cursor& cursor = cursors_[packet.number % std::ssize(cursors_)];
    if (cursor.position() > packet.offset) cursor = Cursor(layout_, 0, work);
    return cursor;
  }

  std::vector<Cursor> cursors_;
};

/// The host walks the whole layout, and saves a cursor every `interval` packets.
class Checkpointed : public General {
 protected:
  Checkpointed(const Layout& layout, Bytes packet, std::int64_t interval, int copies)
      : General(layout), interval_(interval) {
    Work on_host;
    Cursor cursor(layout, 0, on_host);
    for (Bytes at = 0; at < layout.size(); at += interval * packet) {
      for (; cursor.position() < at; ++preparation_.runs_walked) cursor.take(at - cursor.position(), on_host);
      checkpoints_.push_back(cursor);
      preparation_.card_memory += copies * cursor.footprint();
    }
  }

  Cursor& restore(Cursor& cursor, const Packet& packet, Work& work) const {
    constexpr Bytes bytes_a_read = 16;
    cursor = checkpoints_[packet.number / interval_];
    work.reads += (cursor.footprint() + bytes_a_read - 1) / bytes_a_read;
    return cursor;
  }

  std::int64_t interval_;
  std::vector<Cursor> checkpoints_;
};

/// RO-CP: any core copies the checkpoint before its packet.
class ReadOnly final : public Checkpointed {
 public:
  ReadOnly(const Layout& layout, Bytes packet, std::int64_t interval)
      : Checkpointed(layout, packet, interval, 1), copy_(checkpoints_[0]) {}

 private:
  Cursor& cursor_for(const Packet& packet, Work& work) override { return restore(copy_, packet, work); }

  Cursor copy_;
};

/// RW-CP: the packets of an interval advance its checkpoint in place, and a late one restores the master copy.
class Progressing final : public Checkpointed {
 public:
  Progressing(const Layout& layout, Bytes packet, std::int64_t interval)
      : Checkpointed(layout, packet, interval, 2), working_(checkpoints_) {}

  [[nodiscard]] std::optional<std::int64_t> lane(const Packet& packet) const override {
    return packet.number / interval_;
  }

 private:
  Cursor& cursor_for(const Packet& packet, Work& work) override {
    Cursor& cursor = working_[packet.number / interval_];
    return cursor.position() > packet.offset ? restore(cursor, packet, work) : cursor;
  }

  std::vector<Cursor> working_;
};

/// Farside's: every packet seeks its place anew, and nothing is kept between packets.
class Stateless final : public General {
 public:
  explicit Stateless(const Layout& layout) : General(layout) {}

 private:
  Cursor& cursor_for(const Packet& packet, Work& work) override {
    return cursor_.emplace(layout_, packet.offset, work);
  }

  std::optional<Cursor> cursor_;
};

}  // namespace

const char* name_of(Strategy strategy) {
  constexpr std::array names{"host", "specialised", "HPU-local", "RO-CP", "RW-CP", "Farside"};
  return names.at(static_cast<std::size_t>(strategy));
}

std::unique_ptr<Handler> make_handler(Strategy strategy, const Layout& layout, const Parameters& parameters,
                                      std::int64_t interval) {
  switch (strategy) {
    case Strategy::host:
      return std::make_unique<Plain>(layout.dense() ? layout.lowest() : 0);
    case Strategy::specialised:
      return std::make_unique<Specialised>(layout, parameters.card_memory);
    case Strategy::hpu_local:
      return std::make_unique<HpuLocal>(layout, parameters.cores);
    case Strategy::read_only:
      return std::make_unique<ReadOnly>(layout, parameters.packet, interval);
    case Strategy::progressing:
      return std::make_unique<Progressing>(layout, parameters.packet, interval);
    case Strategy::stateless:
      break;
  }
  return std::make_unique<Stateless>(layout);
}

}  // namespace farside::simulate
