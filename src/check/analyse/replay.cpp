#include "check/analyse/replay.hpp"

#include <utility>

namespace farside::check {
namespace {

using Kind = model::Event::Kind;

/// A sweep walks all that is remembered, so it waits for at least as much new work.
constexpr std::size_t least_work_between_sweeps = 1 << 15;

}  // namespace

bool Replay::ready(int rank, const Record& record) const {
  const model::Event& event = record.event;
  if (event.ticket > turns_[event.counter]) return false;
  if (event.kind == Kind::receive) {
    const auto queue = messages_.find({event.object, event.peer, rank, event.value});
    return queue != messages_.end() && queue->second.size() > event.scope;
  }
  if (event.kind != Kind::leave) return true;
  const auto meeting = meetings_.find({event.object, event.value});
  if (meeting == meetings_.end()) return false;
  const auto& arrivals = meeting->second.arrivals;
  if (!event.has(model::Event::listed)) return std::ssize(arrivals) == meeting->second.members;
  const auto sources = record.as<model::Range>();
  return std::all_of(sources.begin(), sources.end(), [&](const model::Range& ranks) {
    const auto present = std::distance(arrivals.lower_bound(static_cast<int>(ranks.begin)),
                                       arrivals.lower_bound(static_cast<int>(ranks.end)));
    return static_cast<std::uint64_t>(present) == ranks.end - ranks.begin;
  });
}

bool Replay::apply(int rank, const Record& record, bool force) {
  if (!force && !ready(rank, record)) return false;
  const model::Event& event = record.event;
  Process& process = processes_[rank];
  Thread& thread = thread_of(process, event.thread);
  if (event.ticket != 0) turns_[event.counter] = std::max(turns_[event.counter], event.ticket + 1);
  if (!event.has(model::Event::continues) && event.kind != Kind::site) {
    ++thread.now.tick;
    thread.clock.raise(thread.now);
  }
  // It may be about to acquire an object that a sweep has dropped.
  if (!std::exchange(thread.alive, true)) thread.clock.join(process.floor);

  const Step step{rank, process, thread, event, record.as<model::Range>(), record.as<model::Blocks>()};
  switch (event.kind) {
    case Kind::end_of_chunk:
      break;
    case Kind::begin:
      instrumented_ |= event.scope != 0;
      break;
    case Kind::finish:
      process.finalised = true;
      break;
    case Kind::thread_end:
      thread.alive = false;
      break;
    case Kind::site: {
      const std::size_t cut = record.text().find('\0');
      Site site{std::string(record.text().substr(0, cut)), std::string(record.text().substr(cut + 1)), event.value};
      process.sites.push_back(&*sites_.insert(std::move(site)).first);
      break;
    }
    case Kind::misuse:
      misuse(step, record.text());
      break;
    case Kind::expose:
    case Kind::attach:
    case Kind::detach:
    case Kind::alias:
    case Kind::close:
      change_windows(step);
      break;
    case Kind::forget:
      process.shadow.forget(step.ranges.front());
      break;
    case Kind::access:
      access(step);
      break;
    case Kind::complete:
      complete(step);
      break;
    case Kind::announce:
    case Kind::signal:
    case Kind::observe:
      pass_flags(step);
      break;
    case Kind::lock:
      lock(step);
      break;
    case Kind::unlock:
      unlock(step);
      break;
    case Kind::send:
      messages_[{event.object, rank, event.peer, event.value}].push_back(thread.clock);
      break;
    case Kind::receive:
      receive(step);
      break;
    case Kind::arrive:
      arrive(step);
      break;
    case Kind::leave:
      leave(step);
      break;
    case Kind::release:
      (event.has(model::Event::forks) ? process.unborn : process.objects)[event.object].join(thread.clock);
      break;
    case Kind::acquire:
      if (const auto inherited = process.unborn.extract(event.object)) {
        thread.clock.join(inherited.mapped());
      } else if (const auto found = process.objects.find(event.object); found != process.objects.end()) {
        thread.clock.join(found->second);
      }
      break;
  }
  work_since_sweep_ += 1 + step.ranges.size();
  if (work_since_sweep_ > least_work_between_sweeps + 4 * footprint_after_sweep_) sweep();
  return true;
}

Replay::Thread& Replay::thread_of(Process& process, std::uint32_t number) {
  while (process.threads.size() <= number) process.threads.emplace_back().now.thread = thread_count_++;
  return process.threads[number];
}

const std::shared_ptr<Route>& Replay::route_of(Process& process, std::uint64_t scope, int target) {
  auto& route = process.scopes[scope].routes[target];
  if (!route) route = std::make_shared<Route>();
  return route;
}

bool Replay::finalised() const {
  return std::all_of(processes_.begin(), processes_.end(), [](const Process& process) { return process.finalised; });
}

std::size_t Replay::footprint() const {
  std::size_t total = locks_.size();
  for (const Process& process : processes_)
    total += process.shadow.size() + process.flags.size() + process.objects.size();
  return total;
}

void Replay::sweep() {
  // What every thread of a process, and of the job, has left behind can race with nothing to come.
  std::optional<Clock> job_floor;
  const auto lower = [](std::optional<Clock>& floor, const Clock& clock) {
    if (!floor) floor = clock;
    floor->meet(clock);
  };
  for (Process& process : processes_) {
    std::optional<Clock> floor;
    for (const Thread& thread : process.threads) {
      if (thread.alive) lower(floor, thread.clock);
    }
    for (const auto& [object, inherited] : process.unborn) lower(floor, inherited);
    if (floor) process.floor.join(*floor);
    lower(job_floor, process.floor);
  }

  for (Process& process : processes_) {
    process.shadow.sweep([&](model::Range bytes) -> const Clock& {
      const bool exposed = std::any_of(process.regions.begin(), process.regions.end(),
                                       [&](const Region& region) { return region.range.overlaps(bytes); });
      return exposed ? *job_floor : process.floor;
    });
    std::erase_if(process.objects, [&](const auto& object) { return process.floor.covers(object.second); });
  }
  for (Process& process : processes_) {
    std::erase_if(process.flags, [&](const auto& flag) {
      return flag.second.riders.use_count() == 1 && flag.second.fenced.empty() && job_floor->covers(flag.second.clock);
    });
    for (auto& [address, flag] : process.flags) flag.riders->prune();
    for (auto& [name, scope] : process.scopes) {
      for (auto& [target, route] : scope.routes) {
        for (Timeline& timeline : route->stages) timeline.prune();
        route->fenced.prune();
      }
    }
  }
  work_since_sweep_ = 0;
  footprint_after_sweep_ = footprint();
}

}  // namespace farside::check
