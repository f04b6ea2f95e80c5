// The replay of windows and accesses.
#include "check/analyse/replay.hpp"

namespace farside::check {

using model::Actor;
using model::Blocks;
using model::Event;
using model::Range;

namespace {

std::array<Blocks, 1> blocks_of(Range range) { return {{{range.begin, range.end - range.begin}}}; }

}  // namespace

void Replay::change_windows(const Step& step) {
  const Event& event = step.event;
  Process& process = step.process;
  if (event.kind == Event::Kind::expose) {
    process.windows[event.object] = {event.value, event.scope, {++process.windows_made, process.sites[event.site]}};
  } else if (event.kind == Event::Kind::attach || event.kind == Event::Kind::alias) {
    process.regions.push_back(
        {step.ranges.front(), event.object, event.kind == Event::Kind::alias ? event.peer : step.rank});
  } else {
    const bool closes = event.kind == Event::Kind::close;
    std::erase_if(process.regions, [&](const Region& region) {
      return region.window == event.object && (closes || region.range.begin == event.value);
    });
    if (!closes) return;
    process.windows.erase(event.object);
    process.scopes.erase(event.object);
    locks_.erase(event.object);
  }
}

Party Replay::party_of(const Step& step) {
  const Event& event = step.event;
  return {step.rank, event.thread, step.process.sites[event.site], event.access, event.epoch, event.has(Event::polls)};
}

std::optional<std::uint64_t> Replay::target_address(const Event& event) const {
  const auto& windows = processes_[event.peer].windows;
  const auto window = windows.find(event.object);
  if (window == windows.end()) return std::nullopt;
  return window->second.base + event.value * window->second.unit;
}

void Replay::access(const Step& step) {
  const Event& event = step.event;
  auto use = std::make_shared<Use>();
  use->party = party_of(step);
  use->issued = step.thread.now;
  ++serial_;
  if (event.access.actor == Actor::program) return access_own_memory(step, use);

  const model::Stage stage = model::stage_of(event.access);
  const bool follows_request = model::completes(model::Sync::request, stage);
  use->route = route_of(step.process, event.scope, event.peer);
  use->pending = !(event.has(Event::blocking) && follows_request);
  if (use->pending) use->route->timeline(stage).issue(use->issued);
  if (event.request != 0 && follows_request) {
    auto& [timeline, route] = step.process.requests[event.request];
    if (!timeline) timeline = std::make_shared<Timeline>();
    route = use->route;
    use->shortcut = timeline;
  } else if (event.has(Event::flagged)) {
    use->shortcut = step.thread.announced;
  }
  if (use->shortcut) use->shortcut->issue(use->issued);
  if (event.access.actor == Actor::origin) return access_own_memory(step, use);

  const auto base = target_address(event);
  if (!base) return;
  calls_ += event.has(Event::continues) ? 0 : 1;
  if (event.epoch == model::Epoch::openshmem && event.access.writes) use->route->fenced.issue(use->issued);
  use->route->grant.join(step.process.scopes[event.scope].grant);
  use->route->used_grant[static_cast<int>(stage)] = true;
  scratch_ = step.thread.clock;
  scratch_.join(use->route->grant);
  placed_.assign(step.blocks.begin(), step.blocks.end());
  for (Blocks& blocks : placed_) blocks.first += *base;

  const std::uint64_t element = std::max<std::uint64_t>(event.access.atomic.size, 1);
  const auto phase_of = [&](std::uint64_t address) { return static_cast<std::uint8_t>(address % element); };
  const std::uint8_t phase = use->party.access.atomic.phase = phase_of(placed_.front().first);
  const auto in_phase = [&](const Blocks& blocks) {
    return phase_of(blocks.first) == phase && phase_of(blocks.stride) == 0;
  };
  if (std::all_of(placed_.begin(), placed_.end(), in_phase)) return add_use(event.peer, placed_, use, scratch_);
  for (const Range& range : sorted_ranges(placed_)) {
    use = std::make_shared<Use>(*use);
    use->party.access.atomic.phase = phase_of(range.begin);
    ++serial_;
    add_use(event.peer, blocks_of(range), use, scratch_);
  }
}

void Replay::access_own_memory(const Step& step, const std::shared_ptr<Use>& use) {
  const auto& regions = step.process.regions;
  const auto is_anothers = [&](const Region& region) {
    const auto reaches = [&](const Blocks& blocks) { return blocks.hull().overlaps(region.range); };
    return region.owner != step.rank && std::any_of(step.blocks.begin(), step.blocks.end(), reaches);
  };
  if (std::none_of(regions.begin(), regions.end(), is_anothers))
    return add_use(step.rank, step.blocks, use, step.thread.clock);
  for (Range rest : sorted_ranges(step.blocks)) {
    // A range may run through the mapped parts of several other processes.
    while (rest.begin < rest.end) {
      Range part = rest;
      const Region* alias = nullptr;
      for (const Region& region : regions) {
        if (region.owner == step.rank || region.range.end <= part.begin) continue;
        if (region.range.begin <= part.begin) alias = &region;
        part.end = std::min(part.end, region.range.begin <= part.begin ? region.range.end : region.range.begin);
      }
      rest.begin = part.end;
      if (alias == nullptr) {
        add_use(step.rank, blocks_of(part), use, step.thread.clock);
      } else if (const auto base = target_address({.peer = alias->owner, .object = alias->window})) {
        const std::uint64_t shift = *base - alias->range.begin;
        add_use(alias->owner, blocks_of({part.begin + shift, part.end + shift}), use, step.thread.clock);
      }
    }
  }
}

void Replay::add_use(int owner, std::span<const Blocks> blocks, const std::shared_ptr<Use>& use, const Clock& now) {
  const auto on_race = [&](const Use& earlier, Range bytes, bool again) {
    note_race(earlier, *use, now, owner, bytes, again);
  };
  work_since_sweep_ += processes_[owner].shadow.add(blocks, {use, serial_, now}, std::cref(on_race));
}

void Replay::note_race(const Use& earlier, const Use& later, const Clock& now, int owner, Range bytes, bool again) {
  std::optional<WindowName> window;
  Process& process = processes_[owner];
  for (const Region& region : process.regions) {
    if (window || region.owner != owner || bytes.begin < region.range.begin || bytes.begin >= region.range.end)
      continue;
    const Window& found = process.windows[region.window];
    window = found.name;
    bytes = {bytes.begin - found.base, bytes.end - found.base};
  }

  const Party* one = &earlier.party;
  const Party* other = &later.party;
  if (std::less{}(other->site, one->site)) std::swap(one, other);
  Finding*& finding = folded_[{one->site, other->site, one->access.actor, other->access.actor}];
  if (finding == nullptr) {
    finding = &findings_.emplace_back(Finding{.first = earlier.party,
                                              .second = later.party,
                                              .issued_before = now.covers(earlier.issued),
                                              .completed = earlier.done(),
                                              .owner = owner,
                                              .window = window,
                                              .bytes = bytes});
    growing_ = {finding, serial_};
  } else if (!again) {
    ++finding->count;
  } else if (growing_ == std::pair(finding, serial_) && finding->bytes.end == bytes.begin) {
    finding->bytes.end = bytes.end;
  }
}

void Replay::misuse(const Step& step, std::string_view rule) {
  const Party party = party_of(step);
  Finding*& finding = folded_[{party.site, nullptr, Actor::program, Actor::program}];
  if (finding != nullptr) {
    ++finding->count;
  } else {
    finding = &findings_.emplace_back(Finding{.first = party, .broken_rule = std::string(rule)});
  }
}

}  // namespace farside::check
