#include <set>
#include <tuple>

#include "base/error.hpp"
#include "model/enumerate.hpp"

namespace farside::model {
namespace {

const char* style_of(Arrow::Kind kind) {
  switch (kind) {
    case Arrow::Kind::synchronisation:
      return "label=so, color=blue, fontcolor=blue";
    case Arrow::Kind::consistency:
      return "label=co, color=darkgreen, fontcolor=darkgreen, style=dashed";
    case Arrow::Kind::atomic_order:
      return "label=seen, color=darkorange, fontcolor=darkorange";
  }
  return "";
}

}  // namespace

std::string draw(const Program& program, const Verdict& verdict) {
  std::string dot = "digraph execution {\n  newrank=true;\n  node [shape=box, fontname=monospace];\n";
  const int steps = static_cast<int>(program.steps.size());
  for (int rank = 0; rank < program.ranks; ++rank) {
    dot += compose("  subgraph cluster_{0} {{\n    label=\"rank {0}\";\n", {rank});
    for (int i = 0; i < steps; ++i) {
      if (program.steps[i].rank != rank) continue;
      dot += compose("    s{} [label=\"{}\"];\n", {i, program.steps[i].text});
      if (i > 0 && program.steps[i - 1].rank == rank)
        dot += compose("    s{} -> s{} [label=po, weight=10];\n", {i - 1, i});
    }
    dot += "  }\n";
  }
  if (verdict.witness) {
    std::set<std::tuple<Arrow::Kind, int, int>> arrows;
    for (const Arrow& arrow : verdict.witness->arrows()) arrows.emplace(arrow.kind, arrow.from, arrow.to);
    for (const auto& [kind, from, to] : arrows) {
      const bool mutual = arrows.contains({kind, to, from});
      if (mutual && from > to) continue;
      dot +=
          compose("  s{} -> s{} [{}{}];\n", {from, to, style_of(kind), mutual ? ", dir=both, constraint=false" : ""});
    }
    const std::vector<Race> races = verdict.witness->races();
    for (const Race& race : races) {
      dot += compose("  s{} -> s{} [label=race, color=red, fontcolor=red, penwidth=2, dir=none, constraint=false];\n",
                     {race.first.step, race.second.step});
    }
    if (races.empty()) {
      const auto outcome = verdict.witness->outcome(std::vector<bool>(program.cells.size()));
      dot += compose("  label=\"{}\";\n", {program.describe(outcome.value())});
    }
  }
  return dot + "}\n";
}

}  // namespace farside::model
