#include <algorithm>

#include "base/error.hpp"
#include "layout/description.hpp"
#include "layout/recorder.hpp"
#include "report/document.hpp"
#include "report/quantity.hpp"
#include "simulate/workloads.hpp"

namespace farside::simulate {

std::vector<Workload> saved_workloads(const std::string& path) {
  std::vector<std::pair<double, Workload>> by_traffic;
  report::read_document(path, layout::Recorder::format, layout::Recorder::version, [&](const report::Json& document) {
    report::read_list(document, "layouts", [&](const report::Json& json) {
      std::vector<std::int64_t> words;
      report::read_list(json, "description",
                        [&](const report::Json& word) { words.push_back(report::whole_number(word)); });
      const std::optional<layout::Layout> layout = layout::parse_description(std::as_bytes(std::span(words)));
      if (!layout || layout->size() != report::whole_number(json.at("bytes"))) {
        fail(Fault::argument, R"("description" is not that of a layout of {} bytes)", json["bytes"].dump());
      }
      const std::int64_t uses = report::whole_number(json.at("uses"));
      const auto size = static_cast<double>(layout->size());
      const std::string name =
          compose("#{}: {}, {} use{}",
                  {by_traffic.size(), report::quantity_text(size, report::Unit::bytes), uses, uses == 1 ? "" : "s"});
      by_traffic.emplace_back(static_cast<double>(uses) * size, Workload{name, 0, *layout});
    });
  });
  if (by_traffic.empty()) fail(Fault::argument, "{} holds no layout: that run moved only contiguous data", path);
  std::stable_sort(by_traffic.begin(), by_traffic.end(),
                   [](const auto& a, const auto& b) { return a.first > b.first; });
  std::vector<Workload> workloads;
  for (auto& entry : by_traffic) workloads.push_back(std::move(entry.second));
  return workloads;
}

}  // namespace farside::simulate
