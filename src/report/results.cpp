#include "report/results.hpp"

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "report/document.hpp"
#include "report/quantity.hpp"

namespace farside::report {
namespace {

constexpr std::string_view format_name = "farside-results";
constexpr int format_version = 1;

template <class Enum, std::size_t Count>
Enum named(const std::array<std::string_view, Count>& names, const Json& object, const char* key) {
  const std::string name = text_at(object, key);
  const auto found = std::find(names.begin(), names.end(), name);
  if (found == names.end()) fail(Fault::argument, R"(unknown {} "{}")", key, name);
  return static_cast<Enum>(found - names.begin());
}

Json saved(const Measurement& measurement) {
  const auto& [what, contender, figure] = measurement;
  Json json{{"group", what.group}, {"case", what.name}};
  if (what.bytes != 0) json["bytes"] = what.bytes;
  if (!what.memory.empty()) json["memory"] = what.memory;
  if (!what.placement.empty()) json["placement"] = what.placement;
  json["contender"] = contender;
  json["status"] = status_names.at(static_cast<std::size_t>(figure.status));
  if (figure.status == Status::right)
    json.update({{"median", figure.median}, {"low", figure.low}, {"high", figure.high}});
  return json;
}

Figure loaded_figure(const Json& json) {
  const auto status = named<Status>(status_names, json, "status");
  if (status != Status::right) return {status};
  const Figure figure{status, number_at(json, "median"), number_at(json, "low"), number_at(json, "high")};
  if (figure.low < 0 || figure.low > figure.median || figure.median > figure.high) {
    fail(Fault::argument, "0, low, median and high are not in ascending order");
  }
  return figure;
}

std::string known_contender(const Results& results, const std::string& name) {
  if (std::count(results.contenders.begin(), results.contenders.end(), name) != 1) {
    fail(Fault::argument, R"("{}" must be in "contenders" once)", name);
  }
  return name;
}

Measurement loaded_measurement(const Results& results, const Json& json) {
  const Case what{text_at(json, "group"), text_at(json, "case"), whole_number(json.value("bytes", Json(0))),
                  json.value("memory", ""), json.value("placement", "")};
  if (what.bytes < 0) fail(Fault::argument, R"("bytes" is negative)");
  if (std::count_if(results.groups.begin(), results.groups.end(),
                    [&](const Group& group) { return group.name == what.group; }) != 1) {
    fail(Fault::argument, R"("{}" must be in "groups" once)", what.group);
  }
  return {what, known_contender(results, text_at(json, "contender")), loaded_figure(json)};
}

void load_matrix(const Json& document, Results& results) {
  read_list(document, "matrix", [&](const Json& json) {
    PlacedRank& rank = results.matrix.emplace_back(PlacedRank{text_at(json, "rank"), {}});
    read_list(json, "links", [&](const Json& link) {
      rank.links.push_back({text_at(link, "placement"), number_at(link, "round_trip_ns")});
    });
    if (rank.links.size() != document["matrix"].size()) fail(Fault::argument, "the matrix is not square");
  });
}

}  // namespace

Figure Figure::of(std::vector<double> samples) {
  std::sort(samples.begin(), samples.end());
  const auto quantile = [&](double share) {
    const double place = share * static_cast<double>(samples.size() - 1);
    const auto below = static_cast<std::size_t>(place);
    return std::lerp(samples[below], samples[std::min(below + 1, samples.size() - 1)], place - std::floor(place));
  };
  return {Status::right, quantile(0.5), quantile(0.25), quantile(0.75)};
}

std::string to_json_text(const Results& results) {
  Json json{
      {"format", format_name}, {"version", format_version}, {"title", results.title}, {"simulated", results.simulated}};
  json["notes"] = results.notes;
  json["contenders"] = results.contenders;
  for (const char* list : {"details", "matrix", "comparisons", "groups", "measurements"}) json[list] = Json::array();
  for (const auto& [name, value] : results.details) json["details"].push_back({{"name", name}, {"value", value}});
  for (const PlacedRank& rank : results.matrix) {
    Json links = Json::array();
    for (const Link& link : rank.links)
      links.push_back({{"placement", link.placement}, {"round_trip_ns", link.round_trip_ns}});
    json["matrix"].push_back({{"rank", rank.label}, {"links", links}});
  }
  for (const auto& [title, subject, rivals] : results.comparisons) {
    json["comparisons"].push_back({{"title", title}, {"subject", subject}, {"rivals", rivals}});
  }
  for (const auto& [name, title, unit, rated, axis] : results.groups) {
    json["groups"].push_back(
        {{"name", name}, {"title", title}, {"unit", name_of(unit)}, {"rated", rated}, {"axis", axis}});
  }
  for (const Measurement& measurement : results.measurements) json["measurements"].push_back(saved(measurement));
  return dump(json, 1) + '\n';
}

Results load_results(const std::string& path) {
  Results results;
  read_document(path, format_name, format_version, [&](const Json& document) {
    results.title = text_at(document, "title");
    results.simulated = flag_at(document, "simulated");
    read_list(document, "details",
              [&](const Json& json) { results.details.emplace_back(text_at(json, "name"), text_at(json, "value")); });
    read_list(document, "notes", [&](const Json& json) { results.notes.push_back(json); });
    read_list(document, "contenders", [&](const Json& json) { results.contenders.push_back(json); });
    load_matrix(document, results);
    read_list(document, "comparisons", [&](const Json& json) {
      Comparison comparison{text_at(json, "title"), known_contender(results, text_at(json, "subject")), {}};
      read_list(json, "rivals",
                [&](const Json& rival) { comparison.rivals.push_back(known_contender(results, rival)); });
      results.comparisons.push_back(comparison);
    });
    read_list(document, "groups", [&](const Json& json) {
      results.groups.push_back({text_at(json, "name"), text_at(json, "title"), named<Unit>(unit_names, json, "unit"),
                                flag_at(json, "rated"), text_at(json, "axis")});
    });
    read_list(document, "measurements",
              [&](const Json& json) { results.measurements.push_back(loaded_measurement(results, json)); });
  });
  return results;
}

}  // namespace farside::report
