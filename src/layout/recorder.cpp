#include "layout/recorder.hpp"

#include <cstring>
#include <map>
#include <nlohmann/json.hpp>

#include "layout/description.hpp"

namespace farside::layout {

using nlohmann::json;

void Recorder::record(const Array& array) {
  if (array.dense() || array.size() == 0) return;
  // Where a layout lies depends on the run, and only its shape is of use later.
  const Layout whole = Layout::repeated(array.item->shifted(-array.lowest()), array.count, array.stride);
  const std::lock_guard lock(mutex_);
  if (const auto known = uses_.find(whole); known != uses_.end()) {
    ++known->second;
  } else if (uses_.size() < most_layouts && bytes_ < most_bytes) {
    bytes_ += describe(whole).size();
    uses_.emplace(whole, 1);
  } else {
    ++uses_left_out_;
  }
}

std::string Recorder::exported() const {
  const std::lock_guard lock(mutex_);
  json layouts = json::array();
  for (const auto& [layout, uses] : uses_) {
    const std::vector<std::byte> description = describe(layout);
    std::vector<std::int64_t> words(description.size() / sizeof(std::int64_t));
    std::memcpy(words.data(), description.data(), description.size());
    layouts.push_back({{"bytes", layout.size()}, {"description", words}, {"uses", uses}});
  }
  return json{{"layouts", layouts}, {"uses_left_out", uses_left_out_}}.dump();
}

std::string Recorder::file_of(std::span<const std::string> exported) {
  std::map<json, std::int64_t> uses;
  std::int64_t uses_left_out = 0;
  for (const std::string& text : exported) {
    json records = json::parse(text);
    uses_left_out += records["uses_left_out"].get<std::int64_t>();
    for (json& layout : records["layouts"]) {
      const std::int64_t more = layout["uses"];
      layout.erase("uses");
      uses[layout] += more;
    }
  }
  json file{{"format", format}, {"version", version}, {"layouts", json::array()}, {"uses_left_out", uses_left_out}};
  for (const auto& [layout, count] : uses) file["layouts"].emplace_back(layout)["uses"] = count;
  return file.dump() + '\n';
}

}  // namespace farside::layout
