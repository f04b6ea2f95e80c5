#pragma once

#include <memory>
#include <vector>

#include "collective/plan.hpp"

namespace farside::collective {

/// The schedules of a team's recent collectives.
class ScheduleCache {
 public:
  /// Null if the call's schedule is not here.
  [[nodiscard]] const Schedule* find(const Call& call) noexcept {
    const Key key = key_of(call);
    for (Entry& entry : entries_) {
      if (entry.key == key && (is_regular(call.kind) || has_details(call, entry.details))) {
        entry.last_use = ++uses_;
        return entry.schedule.get();
      }
    }
    return nullptr;
  }

  /// Plans the call and keeps the result. Null if that would take the room of another schedule while `in_use`
  /// says that some may still be running.
  const Schedule* add(const Call& call, const Topology& topology, int rank, bool in_use);

 private:
  struct Key {
    Bytes input_size;
    Bytes output_size;
    int root;
    Kind kind;
    bool in_place;
    layout::Element element;

    friend bool operator==(const Key&, const Key&) = default;
  };
  struct Entry {
    Key key{};
    std::vector<Bytes> details;  ///< all else that an irregular schedule depends on
    std::uint64_t last_use = 0;
    std::unique_ptr<Schedule> schedule;
  };

  static Key key_of(const Call& call) noexcept {
    return {call.input_size(), call.output_size(), call.root, call.kind, call.in_place, call.element};
  }
  static bool has_details(const Call& call, const std::vector<Bytes>& details) noexcept;

  std::vector<Entry> entries_;
  std::uint64_t uses_ = 0;
};

}  // namespace farside::collective
