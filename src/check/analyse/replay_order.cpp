// The replay of the events that complete accesses or order threads.
#include "check/analyse/replay.hpp"

namespace farside::check {

using model::Event;
using model::Stage;

void Replay::complete(const Step& step) {
  const Event& event = step.event;
  Thread& thread = step.thread;
  // An access to the target can only have completed after its epoch was granted.
  const auto learn_of_grant = [&](const Route& route, Stage stage) {
    if (route.used_grant[static_cast<int>(stage)]) thread.clock.join(route.grant);
  };

  if (event.sync == model::Sync::request) {
    if (const auto request = step.process.requests.extract(event.request)) {
      request.mapped().first->complete(thread.clock, thread.now);
      learn_of_grant(*request.mapped().second, Stage::local);
    }
    return;
  }
  auto& routes = step.process.scopes[event.scope].routes;
  const auto [first, last] =
      event.peer == model::every_peer ? std::pair(routes.begin(), routes.end()) : routes.equal_range(event.peer);
  for (auto entry = first; entry != last; ++entry) {
    Route& route = *entry->second;
    if (event.sync == model::Sync::shmem_fence) route.fenced.complete(thread.clock, thread.now);
    for (const Stage stage : {Stage::local, Stage::remote}) {
      if (!model::completes(event.sync, stage)) continue;
      route.timeline(stage).complete(thread.clock, thread.now);
      learn_of_grant(route, stage);
    }
  }
}

void Replay::pass_flags(const Step& step) {
  const Event& event = step.event;
  Thread& thread = step.thread;
  const auto base = target_address(event);
  if (!base) return;
  const model::Range bytes{*base + step.ranges.front().begin, *base + step.ranges.front().end};
  auto& flags = processes_[event.peer].flags;

  if (event.kind == Event::Kind::announce) {
    thread.announced = flags[bytes.begin].riders;
  } else if (event.kind == Event::Kind::signal) {
    const auto& route = route_of(step.process, event.scope, event.peer);
    const Clock fenced = route->fenced.frontier(thread.clock);
    for (std::uint64_t at = bytes.begin; at < bytes.end; at += event.access.atomic.size) {
      Flag& flag = flags[at];
      flag.clock.join(thread.clock);
      flag.clock.join(route->grant);
      if (!fenced.empty()) flag.fenced[route].join(fenced);
    }
  } else {
    for (auto entry = flags.lower_bound(bytes.begin); entry != flags.end() && entry->first < bytes.end; ++entry) {
      const Flag& flag = entry->second;
      thread.clock.join(flag.clock);
      flag.riders->complete(flag.clock, thread.now);
      for (const auto& [route, fenced] : flag.fenced) route->timeline(Stage::remote).complete(fenced, thread.now);
    }
  }
}

void Replay::grant(const Step& step, int target, const Clock& clock, bool deferred) {
  if (!deferred) step.thread.clock.join(clock);
  // Other threads of the process may use the epoch too.
  Route& route = *route_of(step.process, step.event.object, target);
  route.grant.join(clock);
  route.used_grant = {};
}

void Replay::lock(const Step& step) {
  const Event& event = step.event;
  const bool exclusive = event.has(Event::exclusive);
  const auto take = [&](int target, const Lock& lock) {
    const bool deferred = !model::granted_on_return(target == step.rank, !event.has(Event::deferred));
    grant(step, target, model::locks_exclude(exclusive, false) ? lock.released : lock.released_exclusively, deferred);
  };
  auto& locks = locks_[event.object];
  if (event.peer != model::every_peer) {
    take(event.peer, locks[event.peer]);
    take(event.peer, locks[model::every_peer]);
    return;
  }
  for (const auto& [target, lock] : locks) {
    if (target != model::every_peer) take(target, lock);
  }
}

void Replay::unlock(const Step& step) {
  Lock& lock = locks_[step.event.object][step.event.peer];
  lock.released.join(step.thread.clock);
  if (step.event.has(Event::exclusive)) lock.released_exclusively.join(step.thread.clock);
}

void Replay::receive(const Step& step) {
  const Event& event = step.event;
  const auto channel = messages_.find({event.object, event.peer, step.rank, event.value});
  if (channel == messages_.end()) return;
  auto& queue = channel->second;
  const auto message =
      queue.begin() + static_cast<std::ptrdiff_t>(std::min<std::size_t>(event.scope, queue.size() - 1));
  if (event.has(Event::deferred)) {
    grant(step, event.peer, *message, true);
  } else {
    step.thread.clock.join(*message);
  }
  if (model::completes(event.sync, Stage::remote)) {
    route_of(processes_[event.peer], event.object, step.rank)
        ->timeline(Stage::remote)
        .complete(*message, step.thread.now);
  }
  if (!event.has(Event::peeks)) queue.erase(message);
  if (queue.empty()) messages_.erase(channel);
}

void Replay::arrive(const Step& step) {
  Meeting& meeting = meetings_[{step.event.object, step.event.value}];
  meeting.members = step.event.peer;
  meeting.arrivals[step.rank] = step.thread.clock;
  meeting.all.join(step.thread.clock);
}

void Replay::leave(const Step& step) {
  const Event& event = step.event;
  const auto found = meetings_.find({event.object, event.value});
  if (found == meetings_.end()) return;
  Meeting& meeting = found->second;
  if (event.has(Event::deferred)) {
    step.process.scopes[event.object].grant.join(meeting.all);
  } else if (!event.has(Event::listed)) {
    step.thread.clock.join(meeting.all);
  }
  for (const model::Range& ranks : step.ranges) {
    const auto end = meeting.arrivals.lower_bound(static_cast<int>(ranks.end));
    for (auto arrival = meeting.arrivals.lower_bound(static_cast<int>(ranks.begin)); arrival != end; ++arrival) {
      step.thread.clock.join(arrival->second);
    }
  }
  if (++meeting.left >= meeting.members) meetings_.erase(found);
}

}  // namespace farside::check
