#include "bench/survey.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/join.hpp"

namespace farside::bench {
namespace {

std::string placement_of(const Place& a, const Place& b, int dpus) {
  if (dpus > 0 && a.host != b.host) return dpus == 1 ? "host to DPU" : "DPU to DPU";
  if (a.host != b.host) return "across hosts";
  if (dpus > 0) return "inside a DPU";
  if (a.core >= 0 && a.core == b.core) return "same core";
  return a.cache >= 0 && a.cache == b.cache ? "same cache" : "same host";
}

}  // namespace

bool Survey::on_dpu(int rank) const {
  const Place& place = places[rank];
  if (place.board.find("BlueField") != std::string::npos || std::ranges::count(named_dpus, place.host) > 0) return true;
  return place.architecture == "aarch64" && std::ranges::find(places, "x86_64", &Place::architecture) != places.end();
}

std::string Survey::placement(int a, int b) const {
  return placement_of(places[a], places[b], (on_dpu(a) ? 1 : 0) + (on_dpu(b) ? 1 : 0));
}

std::vector<PlacedPart> Survey::pairs() const {
  std::vector<int> dpus(places.size());
  for (int rank = 0; rank < ranks(); ++rank) dpus[rank] = on_dpu(rank) ? 1 : 0;
  std::vector<PlacedPart> found;
  for (int a = 0; a < ranks(); ++a) {
    for (int b = a + 1; b < ranks(); ++b) {
      const std::string name = placement_of(places[a], places[b], dpus[a] + dpus[b]);
      if (std::ranges::find(found, name, &PlacedPart::placement) != found.end()) continue;
      const bool swapped = dpus[a] > dpus[b];  // The host is the origin.
      found.push_back({{.group = {}, .origin = swapped ? b : a, .target = swapped ? a : b}, name});
    }
  }
  return found;
}

std::vector<PlacedPart> Survey::trio() const {
  std::map<std::string, int> first_on_host;
  for (int neighbour = 0; neighbour < ranks(); ++neighbour) {
    const std::string& host = places[neighbour].host;
    const int origin = first_on_host.try_emplace(host, neighbour).first->second;
    if (origin == neighbour) continue;
    for (int target = 0; target < ranks(); ++target) {
      if (places[target].host != host)
        return {{{.group = {}, .origin = origin, .target = target, .neighbour = neighbour}, placement(origin, target)}};
    }
    break;
  }
  return {};
}

std::vector<PlacedPart> Survey::ranks_for(Scope scope) const {
  if (scope == Scope::pair) return pairs();
  if (scope == Scope::trio) return trio();
  if (scope == Scope::alone) return {{}};
  std::set<std::string> hosts;
  for (const Place& place : places) hosts.insert(place.host);
  return {{{}, compose(hosts.size() == 1 ? "{} ranks" : "{} ranks on {} hosts", {ranks(), hosts.size()})}};
}

std::vector<PlacedPart> Survey::plan(const std::vector<Group>& groups, const std::vector<std::int64_t>& sizes) const {
  std::map<Scope, std::vector<PlacedPart>> by_scope;
  std::vector<PlacedPart> parts;
  for (const Group& group : groups) {
    if (!by_scope.contains(group.scope)) by_scope[group.scope] = ranks_for(group.scope);
    for (PlacedPart placed : by_scope[group.scope]) {
      placed.part.group = group.shown.name;
      placed.part.sizes = sizes;
      if (group.memories.empty()) parts.push_back(placed);
      for (const std::string& memory : group.memories) parts.emplace_back(placed).part.memory = memory;
    }
  }
  return parts;
}

void Survey::describe(report::Results& results) const {
  const std::vector<int> shown = matrix_ranks(ranks());
  std::set<std::string> hosts;
  for (const int a : shown) {
    const Place& place = places[a];
    if (hosts.insert(place.host).second) {
      const char* role = std::ranges::count(named_dpus, place.host) > 0 ? "named as a DPU" : on_dpu(a) ? "a DPU" : "";
      const std::string facts =
          join({place.processor, place.board, place.architecture, "Linux " + place.kernel, role}, ", ");
      results.details.emplace_back("host " + place.host, facts);
    }
    report::PlacedRank& row = results.matrix.emplace_back();
    row.label = compose("rank {}: {}, CPU {}", {a, place.host, place.cpus});
    for (const int b : shown) {
      row.links.push_back(a == b ? report::Link{} : report::Link{placement(a, b), round_trips.at(std::minmax(a, b))});
    }
  }
}

}  // namespace farside::bench
