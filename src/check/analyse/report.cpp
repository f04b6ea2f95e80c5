#include "check/analyse/report.hpp"

#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "check/analyse/explain.hpp"
#include "check/analyse/symbols.hpp"

namespace farside::check {
namespace {

using Json = nlohmann::ordered_json;

constexpr int json_version = 1;

std::string counted(std::int64_t count, const char* noun) {
  return compose("{} {}{}", {count, noun, count == 1 ? "" : "s"});
}

class Writer {
 public:
  std::vector<Finding> fold(const std::deque<Finding>& findings) {
    std::vector<Finding> folded;
    std::map<std::pair<std::string, std::string>, std::size_t> places;
    for (const Finding& finding : findings) {
      const auto key = [&](const Party& party) {
        return party.site == nullptr ? "" : name_of(party) + action_of(party) + symbols_.locate(*party.site).text();
      };
      const auto [place, fresh] =
          places.emplace(std::minmax<std::string>({key(finding.first), key(finding.second)}), folded.size());
      if (fresh) {
        folded.push_back(finding);
      } else {
        folded[place->second].count += finding.count;
      }
    }
    return folded;
  }

  void add(const Finding& finding) {
    const Explanation explanation = explain(finding);
    const bool race = finding.broken_rule.empty();
    Json entry{{"kind", explanation.kind}, {"count", finding.count}};
    text += compose("\nfarside check: {}", {race ? "race" : "broken epoch rule"});
    if (race && explanation.kind != "race") text += " (" + explanation.kind + ")";
    if (race) entry["memory"] = add_memory(finding);
    text += finding.count > 1 ? compose(", {} times\n", {finding.count}) : "\n";
    if (finding.window) {
      const SourceLine made = symbols_.locate(*finding.window->made_at);
      text += compose("  window made by {} at {}\n", {finding.window->made_at->call, made.text()});
      entry["memory"]["window"] = {{"number", finding.window->number}, {"call", finding.window->made_at->call}};
      entry["memory"]["window"].update(to_json(made));
    }
    const bool threads = finding.first.thread != 0 || finding.second.thread != 0;
    entry["accesses"].push_back(add_party(finding.first, race, threads));
    if (race) entry["accesses"].push_back(add_party(finding.second, race, threads));
    text += compose("  why: {}\n  fix: {}\n", {explanation.why, explanation.remedy});
    entry["why"] = explanation.why;
    entry["fix"] = explanation.remedy;
    entries.push_back(std::move(entry));
  }

  std::string text;
  Json entries = Json::array();

 private:
  static Json to_json(const SourceLine& place) {
    return {{"file", place.file}, {"line", place.line}, {"function", place.function}};
  }

  Json add_memory(const Finding& finding) {
    const model::Range bytes = finding.bytes;
    text += finding.window ? compose(" on bytes {} to {} of window {} on rank {}",
                                     {bytes.begin, bytes.end - 1, finding.window->number, finding.owner})
                           : compose(" on {} at {:#x} in the memory of rank {}",
                                     {counted(static_cast<std::int64_t>(bytes.end - bytes.begin), "byte"), bytes.begin,
                                      finding.owner});
    return {{"rank", finding.owner}, {"offset", bytes.begin}, {"size", bytes.end - bytes.begin}, {"window", nullptr}};
  }

  Json add_party(const Party& party, bool race, bool threads) {
    const SourceLine place = symbols_.locate(*party.site);
    text += compose("  rank {}{}: {}{} at {}\n",
                    {party.rank, threads ? compose(", thread {}", {party.thread}) : "", name_of(party),
                     race && !party.site->call.empty() ? " " + action_of(party) : "", place.text()});
    Json entry{{"rank", party.rank}, {"thread", party.thread}, {"call", name_of(party)}};
    if (race) entry["action"] = action_of(party);
    entry.update(to_json(place));
    return entry;
  }

  Symbols symbols_;
};

}  // namespace

Report make_report(const Analysis& analysis, int job_exit_code) {
  const Replay& replay = *analysis.replay;
  Writer writer;
  for (const Finding& finding : writer.fold(replay.findings())) writer.add(finding);

  const std::size_t count = writer.entries.size();
  const bool instrumented = replay.instrumented();
  std::string& text = writer.text;
  if (count > 0) text += '\n';
  if (!replay.finalised())
    text += "farside check: the job ended before every rank had finalised; it was checked that far\n";
  if (analysis.unmatched > 0) {
    text += compose("farside check: could not match {} with another rank's; findings may be false\n",
                    {counted(analysis.unmatched, "synchronising call")});
  }
  text += compose("farside check: {} in {} on {}{}\n",
                  {count == 0 ? "no findings" : counted(static_cast<std::int64_t>(count), "finding"),
                   counted(replay.calls(), "one-sided call"), counted(analysis.ranks, "rank"),
                   instrumented ? ", with loads and stores"
                                : "; loads and stores were not checked, which needs `farside cc --check`"});

  const Json document{{"version", json_version},
                      {"ranks", analysis.ranks},
                      {"exit_code", job_exit_code},
                      {"finalised", replay.finalised()},
                      {"one_sided_calls", replay.calls()},
                      {"loads_and_stores", instrumented},
                      {"unmatched_calls", analysis.unmatched},
                      {"findings", writer.entries}};
  return {count, text, document.dump(2, ' ', false, Json::error_handler_t::replace) + '\n'};
}

}  // namespace farside::check
