#include "base/counters.hpp"

#include <map>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/options.hpp"

namespace farside {
namespace {

constinit std::atomic<CallCounter*> counters{nullptr};

using Calls = std::map<std::string, std::uint64_t>;

struct Totals {
  Calls handled;
  Calls forwarded;
  std::map<std::string, Calls> reasons;  ///< by function, then by reason
};

/// Each export is a list of [function, reason, calls]. Calls that were handled have no reason.
Totals add_up(std::span<const std::string> exported) {
  Totals totals;
  for (const std::string& process : exported) {
    for (const auto& row : nlohmann::json::parse(process)) {
      const auto function = row.at(0).get<std::string>();
      const auto reason = row.at(1).get<std::string>();
      const auto calls = row.at(2).get<std::uint64_t>();
      (reason.empty() ? totals.handled : totals.forwarded)[function] += calls;
      if (!reason.empty()) totals.reasons[function][reason] += calls;
    }
  }
  return totals;
}

}  // namespace

void CallCounter::enlist() noexcept {
  if (enlisted_.load(std::memory_order_relaxed) || enlisted_.exchange(true)) return;
  next_ = counters;
  while (!counters.compare_exchange_weak(next_, this)) {
  }
}

void CallCounter::count_handled() noexcept {
  enlist();
  handled_.fetch_add(1, std::memory_order_relaxed);
}

void CallCounter::count_forwarded(const char* reason) noexcept {
  enlist();
  for (Forwarded& slot : forwarded_) {
    const char* owner = slot.reason.load(std::memory_order_relaxed);
    if (owner == nullptr && slot.reason.compare_exchange_strong(owner, reason)) owner = reason;
    if (owner == reason || &slot == &forwarded_.back()) {
      slot.calls.fetch_add(1, std::memory_order_relaxed);
      return;
    }
  }
}

const char* report_path() noexcept { return find_setting("FARSIDE_REPORT"); }

std::string export_counts() {
  auto rows = nlohmann::json::array();
  for (const CallCounter* counter = counters; counter != nullptr; counter = counter->next_) {
    const auto add = [&](const char* reason, std::uint64_t calls) {
      if (calls != 0) rows.push_back({counter->function_, reason, calls});
    };
    add("", counter->handled_);
    for (const auto& slot : counter->forwarded_) add(slot.reason, slot.calls);
  }
  return rows.dump();
}

std::string report_as_json(std::span<const std::string> exported) {
  const Totals totals = add_up(exported);
  const nlohmann::json report{{"ranks", exported.size()},
                              {"handled", totals.handled},
                              {"forwarded", totals.forwarded},
                              {"reasons", totals.reasons}};
  return report.dump(2) + '\n';
}

std::string report_as_table(std::span<const std::string> exported) {
  Totals totals = add_up(exported);
  for (const auto& forwarded : totals.forwarded) totals.handled.try_emplace(forwarded.first, 0);
  constexpr const char* row = "{:<34}{:>12}{:>12}{}\n";
  std::string table = compose(row, {"function", "handled", "forwarded", "  reason"});
  for (const auto& [function, handled] : totals.handled) {
    std::string reasons;
    for (const auto& reason : totals.reasons[function]) reasons += (reasons.empty() ? "  " : "; ") + reason.first;
    table += compose(row, {function, handled, totals.forwarded[function], reasons});
  }
  return table;
}

}  // namespace farside
