// Turns the shells' calls and the program's loads and stores into the events of this process's trace.
#include <algorithm>
#include <cstdlib>
#include <mutex>

#include "check/hook.hpp"
#include "check/record/threads.hpp"
#include "check/record/trace_writer.hpp"
#include "check/record/watch.hpp"
#include "check/trace.hpp"
#include "layout/transfer.hpp"

namespace farside::check {
namespace {

using layout::Element;
using model::Actor;
using model::Event;
using model::Range;
using Kind = Event::Kind;

/// With threads, any memory may yet become another thread's buffer. So much of it is recorded between two events.
constexpr std::size_t unwatched_runs_with_threads = 1024;
/// Atomics on more than this, or on several elements that are not integers, are taken for data and not for flags.
constexpr layout::Bytes largest_flags = 512;

constinit std::atomic<bool> instrumented{false};

std::uint64_t number(const void* address) { return reinterpret_cast<std::uintptr_t>(address); }

Range hull_of(std::uint64_t base, const layout::Array& array) { return {base + array.lowest(), base + array.end()}; }

model::Atomicity atomicity_of(Element element, std::uint8_t domain) {
  // A pair may have a gap inside, so its runs do not show where elements begin.
  const auto size = element >= Element::short_int ? 1 : layout::size_of(element);
  return {.type = static_cast<std::uint8_t>(static_cast<int>(element) + 1),
          .size = static_cast<std::uint8_t>(size),
          .domain = domain};
}

/// Whether another process may wait for what the transfer writes, or the caller for what it fetches.
bool touches_flags(const Transfer& transfer) {
  const layout::Bytes size = transfer.bytes.size();
  if (size == 0 || !transfer.bytes.dense()) return false;
  if (!transfer.atomic)
    return transfer.epoch == model::Epoch::openshmem && transfer.writes && !transfer.signal && size <= 8;
  return size == layout::size_of(*transfer.atomic) || (*transfer.atomic <= Element::int128 && size <= largest_flags);
}

Event event_at(Kind kind, const Location& location) {
  return {.kind = kind,
          .peer = location.rank,
          .object = location.window,
          .value = static_cast<std::uint64_t>(location.displacement)};
}

class ProcessRecorder final : public Recorder {
 public:
  bool enter(const char* name, const void* return_address) override {
    if (++depth > 1 || !recording.load(std::memory_order_relaxed)) return false;
    ThreadState& thread = this_thread();
    thread.call = name;
    thread.caller = number(return_address);
    return true;
  }

  void leave() override { --depth; }

  void start(int rank, int ranks, DrawTicket draw) override {
    const Nested nested;
    draw_ = draw;
    writer_.emplace(std::getenv(trace_variable), rank);
    writer_->write({.kind = Kind::begin,
                    .scope = instrumented ? 1U : 0U,
                    .value = static_cast<std::uint64_t>(ranks),
                    .thread = this_thread().number},
                   {});
    pthread_atfork(nullptr, nullptr, [] { recording = false; });
    recording = true;
  }

  void stop() override {
    const Nested nested;
    record_unsited({.kind = Kind::finish}, nullptr);
    const std::lock_guard lock(mutex_);
    recording = false;
    writer_.reset();
  }

  void record(const Event& event, std::span<const Range> ranges) override {
    // A finding may name the call that made a window; the other events need no site.
    const Turn turn(*this, event.kind == Kind::expose);
    watch_.follow(event, ranges.data());
    if (event.kind == Kind::close) pending_.erase(event.object);
    write(turn, event, ranges);
  }

  void record_in_turn(const Event& event, int counter) override {
    write_in_turn(Turn(*this, false), event, {}, counter);
  }

  void misuse(std::string_view rule) override { write(Turn(*this, true), {.kind = Kind::misuse}, rule); }

  void transfer(const Transfer& transfer) override {
    const Turn turn(*this, true);
    const bool flags = touches_flags(transfer);
    const Range bytes = hull_of(0, transfer.bytes);
    const model::Atomicity atomic =
        transfer.atomic ? atomicity_of(*transfer.atomic, transfer.domain) : model::Atomicity{};
    const bool one_flag = flags && transfer.writes && (!atomic || transfer.bytes.size() == atomic.size);
    const Range signal{0, sizeof(std::uint64_t)};
    if (one_flag) write(turn, event_at(Kind::announce, transfer.target), std::span(&bytes, 1));
    if (transfer.signal) write(turn, event_at(Kind::announce, *transfer.signal), std::span(&signal, 1));

    Event event = event_at(Kind::access, transfer.target);
    event.access = {Actor::target, transfer.writes, transfer.fetches, atomic};
    event.epoch = transfer.epoch;
    event.scope = transfer.scope;
    event.request = transfer.request;
    const int blocking = transfer.blocking ? Event::blocking : 0;
    event.flags = blocking | (one_flag || transfer.signal ? Event::flagged : 0);
    write_access(turn, event, 0, transfer.bytes);

    Event buffer = event;
    buffer.flags = Event::continues | blocking | (transfer.signal ? Event::flagged : 0);
    for (const layout::Source* part : {&transfer.sources[0], &transfer.sources[1], &transfer.result}) {
      if (part->array.item == nullptr || part->array.size() == 0) continue;
      buffer.access = {Actor::origin, part == &transfer.result};
      write_access(turn, buffer, number(part->base), part->array);
      if (!transfer.blocking && instrumented) watch_.add_buffer(hull_of(number(part->base), part->array));
    }

    if (transfer.signal) {
      event.object = transfer.signal->window;
      event.value = transfer.signal->displacement;
      event.access.atomic = atomicity_of(Element::uint64, transfer.domain);
      event.flags |= Event::continues;
      write_access(turn, event, 0, layout::byte_array(sizeof(std::uint64_t)));
    }
    if (transfer.signal || (flags && transfer.writes)) {
      event.kind = Kind::signal;
      event.flags = Event::continues;
      if (!event.access.atomic) event.access.atomic.size = static_cast<std::uint8_t>(transfer.bytes.size());
      write_in_turn(turn, event, std::span(transfer.signal ? &signal : &bytes, 1), event.peer);
    }
    if (flags && transfer.fetches && !transfer.blocking)
      fetches_.push_back({transfer.target, bytes, transfer.scope, transfer.request});
    auto [scope, first] = pending_.try_emplace(transfer.scope, Pending{transfer.target.rank});
    if (scope->second.peer != transfer.target.rank) scope->second.peer = model::every_peer;
    scope->second.local |= !transfer.blocking;
  }

  void complete(model::Sync sync, std::uint64_t scope, int peer) override {
    const bool by_request = sync == model::Sync::request;
    const bool remote = model::completes(sync, model::Stage::remote);
    // Programs flush far more often than they have anything to complete.
    if (!by_request && !threaded) {
      const std::lock_guard lock(mutex_);
      const auto found = pending_.find(scope);
      if (found == pending_.end() || (sync == model::Sync::flush_local && !found->second.local)) return;
    }
    const Turn turn(*this, false);
    if (model::completes(sync, model::Stage::local)) {
      std::erase_if(fetches_, [&](const Fetch& fetch) {
        if (by_request ? fetch.request != scope : fetch.scope != scope || (peer >= 0 && peer != fetch.flags.rank))
          return false;
        // A fence is recorded before its values have arrived, and orders all that they could.
        if (sync != model::Sync::fence) write_observation(turn, fetch.flags, fetch.bytes);
        return true;
      });
    }
    write(turn, {.kind = Kind::complete, .sync = sync, .peer = peer, .scope = scope, .request = scope});

    const auto found = by_request || sync == model::Sync::shmem_fence ? pending_.end() : pending_.find(scope);
    if (found == pending_.end() || (peer != model::every_peer && peer != found->second.peer)) return;
    found->second.local = false;
    if (remote) pending_.erase(found);
    const auto holds_buffers = [](const auto& entry) { return entry.second.local; };
    if (instrumented && std::none_of(pending_.begin(), pending_.end(), holds_buffers)) watch_.drop_buffers();
  }

  void observe(const Location& flags, std::uint64_t size) override {
    write_observation(Turn(*this, false), flags, {0, size});
  }

  void touch(const layout::Source& buffer, bool writes) override {
    if (buffer.array.size() == 0) return;
    if (const std::lock_guard lock(mutex_); !watch_.covers(hull_of(number(buffer.base), buffer.array))) return;
    write_access(Turn(*this, true), {.kind = Kind::access, .access = {.writes = writes}}, number(buffer.base),
                 buffer.array);
  }

  void record_unsited(const Event& event, const Range* range) {
    write(Turn(*this, false), event, std::span(range, range != nullptr ? 1 : 0));
  }

  void flush_loads_and_stores() { const Turn turn(*this, false); }

 private:
  /// What may still be incomplete in a window or context.
  struct Pending {
    int peer;
    bool local = false;
  };

  /// An atomic read of flags whose values have not arrived.
  struct Fetch {
    Location flags;
    Range bytes;
    std::uint64_t scope;
    std::uint64_t request;
  };

  /// A thread's turn at the trace. The loads and stores that it has made go in first.
  struct Turn {
    Turn(ProcessRecorder& recorder, bool needs_site) : thread(this_thread()) {
      ThreadState::KnownCode* code = nullptr;
      if (needs_site) {
        // Through a Fortran binding, the caller is further up the stack.
        if (author_of(thread.caller) != Author::user) thread.caller = find_users_frame();
        code = &thread.code_at(thread.caller);
      }
      lock = std::unique_lock(recorder.mutex_);
      if (!thread.log.empty()) recorder.write_loads_and_stores(*this);
      if (needs_site) site = recorder.site_of(*this, *code, thread.call);
    }

    ThreadState& thread;
    std::unique_lock<std::mutex> lock;
    std::uint32_t site = 0;
  };

  void write(const Turn& turn, Event event, std::span<const Range> ranges = {}) {
    write_bytes(turn, event, std::as_bytes(ranges));
  }
  void write(const Turn& turn, Event event, std::string_view text) {
    write_bytes(turn, event, std::as_bytes(std::span(text)));
  }

  void write_bytes(const Turn& turn, Event& event, std::span<const std::byte> extra) {
    event.thread = turn.thread.number;
    if (event.site == 0) event.site = turn.site;
    if (recording) writer_->write(event, extra);
  }

  /// The ticket is drawn within the turn, so that the trace's order never contradicts the tickets'.
  void write_in_turn(const Turn& turn, Event event, std::span<const Range> ranges, int counter) {
    event.counter = counter;
    event.ticket = draw_(counter) + 1;
    write(turn, event, ranges);
  }

  void write_observation(const Turn& turn, const Location& flags, Range bytes) {
    write_in_turn(turn, event_at(Kind::observe, flags), std::span(&bytes, 1), flags.rank);
  }

  void write_access(const Turn& turn, Event event, std::uint64_t base, const layout::Array& array) {
    for (layout::Bytes done = 0; done < array.size(); event.flags |= Event::continues) {
      blocks_.clear();
      while (done < array.size() && blocks_.size() + room_.size() <= max_blocks_per_event) {
        for (const layout::Run& run : layout::list_runs(array, done, array.size() - done, room_)) {
          const model::Blocks next{base + run.offset, static_cast<std::uint64_t>(run.length)};
          if (blocks_.empty() || !blocks_.back().absorb(next)) blocks_.push_back(next);
          done += run.length;
        }
      }
      write_bytes(turn, event, std::as_bytes(std::span(blocks_)));
    }
  }

  std::uint32_t site_of(const Turn& turn, ThreadState::KnownCode& code, const char* call) {
    std::uint32_t& site = code.sites[call];
    if (site == 0) {
      site = ++sites_;
      write(turn, {.kind = Kind::site, .value = code.address}, std::string(call) + '\0' + code.module);
    }
    return site;
  }

  void write_loads_and_stores(Turn& turn) {
    std::vector<Run>& runs = turn.thread.log.close();
    watch_.select(runs, threaded ? unwatched_runs_with_threads : 0);
    for (auto next = runs.begin(); next != runs.end();) {
      const Run first = *next;
      if (!turn.thread.code.contains(first.site)) {
        turn.lock.unlock();
        turn.thread.code_at(first.site);
        turn.lock.lock();
      }
      const auto alike = [&](const Run& run) { return run.site == first.site && run.touch == first.touch; };
      for (blocks_.clear(); next != runs.end() && alike(*next) && blocks_.size() < max_blocks_per_event; ++next) {
        blocks_.push_back(next->blocks);
      }
      Event event{.kind = Kind::access,
                  .access = {.writes = first.touch == Touch::store},
                  .flags = first.touch == Touch::volatile_load ? Event::polls : Event::Flag{},
                  .site = site_of(turn, turn.thread.code_at(first.site), "")};
      write_bytes(turn, event, std::as_bytes(std::span(blocks_)));
    }
    runs.clear();
  }

  std::mutex mutex_;  ///< guards the rest, once there are threads
  std::optional<TraceWriter> writer_;
  DrawTicket draw_ = nullptr;
  std::uint32_t sites_ = 0;
  Watch watch_;
  std::unordered_map<std::uint64_t, Pending> pending_;
  std::vector<Fetch> fetches_;
  std::array<layout::Run, 256> room_{};
  std::vector<model::Blocks> blocks_;
};

/// Never destroyed: the program may finalise in an exit handler.
ProcessRecorder& recorder() {
  static auto* const instance = new ProcessRecorder;
  return *instance;
}

/// Returns the thread's cursors, or null if its loads and stores are not being recorded.
template <class Add>
Cursor* log_access(Add add) {
  if (depth > 0 || !recording.load(std::memory_order_relaxed)) return nullptr;
  const Nested nested;
  RunLog& log = this_thread().log;
  if (log.full()) recorder().flush_loads_and_stores();
  add(log);
  return log.cursors();
}

constexpr Instruments instruments{[](std::uintptr_t address, std::size_t size, Touch touch, std::uintptr_t site) {
                                    return log_access([&](RunLog& log) { log.begin_run(address, size, touch, site); });
                                  },
                                  [](std::uintptr_t address, std::size_t size, Touch touch, std::uintptr_t site) {
                                    log_access([&](RunLog& log) { log.add({site, touch, {address, size}}); });
                                  },
                                  release, acquire};

}  // namespace

void record_for_thread(const Event& event, const Range* range) {
  if (recording) recorder().record_unsited(event, range);
}

FARSIDE_INTERPOSE Recorder* farside_check_recorder() {
  return std::getenv(trace_variable) != nullptr ? &recorder() : nullptr;
}

FARSIDE_INTERPOSE const Instruments* farside_check_instruments_1() {
  instrumented = true;
  return &instruments;
}

}  // namespace farside::check
