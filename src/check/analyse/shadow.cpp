#include "check/analyse/shadow.hpp"

#include <utility>

namespace farside::check {
namespace {

using model::Actor;

bool ordered(const Use& earlier, const Use& later, const Clock& now) {
  if (earlier.issued == later.issued || earlier.done(now)) return true;
  return earlier.route && earlier.route == later.route &&
         model::fence_orders(earlier.party.access, later.party.access) &&
         earlier.route->fenced.done(earlier.issued, now);
}

/// Whether whatever conflicts with `earlier` also conflicts with `later`.
bool conflicts_as_widely(const Party& earlier, const Party& later) {
  const model::Access& before = earlier.access;
  const model::Access& after = later.access;
  if (after.actor == Actor::program && (before.actor != Actor::program || earlier.rank != later.rank)) return false;
  return (after.writes || !before.writes) && (!after.atomic || after.atomic == before.atomic);
}

/// Whether `later` cannot be complete before `earlier` is.
bool completes_no_sooner(const Use& earlier, const Use& later) {
  return later.pending && earlier.route == later.route && earlier.issued.thread == later.issued.thread &&
         model::stage_of(earlier.party.access) == model::stage_of(later.party.access) &&
         (!later.shortcut || later.shortcut == earlier.shortcut);
}

}  // namespace

bool Use::done(const Clock& now) const {
  if (!pending) return now.covers(issued);
  return route->timeline(model::stage_of(party.access)).done(issued, now) || (shortcut && shortcut->done(issued, now));
}

bool Use::done() const {
  return !pending || route->timeline(model::stage_of(party.access)).done(issued) ||
         (shortcut && shortcut->done(issued));
}

Shadow::Pieces::iterator Shadow::split_at(std::uint64_t address) {
  const auto next = pieces_.lower_bound(address);
  if (next == pieces_.begin() || (next != pieces_.end() && next->first == address)) return next;
  Piece& before = std::prev(next)->second;
  if (before.end <= address) return next;
  return pieces_.emplace_hint(next, address, Piece{std::exchange(before.end, address), before.uses});
}

Shadow::Pieces::iterator Shadow::coalesce(Pieces::iterator piece) {
  if (piece == pieces_.begin()) return std::next(piece);
  Piece& before = std::prev(piece)->second;
  if (before.end != piece->first || before.uses != piece->second.uses) return std::next(piece);
  before.end = piece->second.end;
  return pieces_.erase(piece);
}

void Shadow::add(model::Range range, const std::shared_ptr<Use>& use, std::uint64_t serial, const Clock& now,
                 const OnRace& on_race) {
  auto piece = split_at(range.begin);
  for (std::uint64_t at = range.begin; at < range.end; piece = coalesce(piece)) {
    if (piece == pieces_.end() || piece->first > at) {
      const std::uint64_t end = piece == pieces_.end() ? range.end : std::min(range.end, piece->first);
      piece = pieces_.emplace_hint(piece, at, Piece{end, {}});
    } else if (piece->second.end > range.end) {
      pieces_.emplace_hint(std::next(piece), range.end, piece->second);
      piece->second.end = range.end;
    }
    at = piece->second.end;
    auto& uses = piece->second.uses;
    for (const auto& earlier : uses) {
      const bool again = std::exchange(earlier->judged_for_, serial) == serial;
      if (!again) {
        const Party& party = earlier->party;
        const bool in_order = ordered(*earlier, *use, now);
        earlier->races_ = !in_order && model::conflict(party.access, use->party.access, party.rank == use->party.rank);
        earlier->obsolete_ =
            conflicts_as_widely(party, use->party) && (in_order || completes_no_sooner(*earlier, *use));
      }
      if (earlier->races_) on_race(*earlier, {piece->first, at}, again);
    }
    std::erase_if(uses, [](const auto& earlier) { return earlier->obsolete_; });
    uses.push_back(use);
  }
}

void Shadow::forget(model::Range range) {
  split_at(range.end);
  const auto first = split_at(range.begin);
  pieces_.erase(first, pieces_.lower_bound(range.end));
}

void Shadow::sweep(const std::function<const Clock&(model::Range)>& floor) {
  for (auto piece = pieces_.begin(); piece != pieces_.end();) {
    auto& uses = piece->second.uses;
    const Clock& past = floor({piece->first, piece->second.end});
    std::erase_if(uses, [&](const auto& use) { return use->done(past); });
    for (const auto& use : uses) {
      if (!use->pending) continue;
      use->route->timeline(model::stage_of(use->party.access)).keep(use->issued);
      use->route->fenced.keep(use->issued);
      if (use->shortcut) use->shortcut->keep(use->issued);
    }
    piece = uses.empty() ? pieces_.erase(piece) : coalesce(piece);
  }
}

}  // namespace farside::check
