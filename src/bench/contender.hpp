// One library being measured. MPIs crash and hang in some of these cases, so its worker is started again after the
// case that it died in.
#pragma once

#include <functional>

#include "bench/survey.hpp"

namespace farside::bench {

/// Takes a line of output, and returns whether it showed that the job is getting on.
using Listener = std::function<bool(const std::string&)>;

/// Runs a worker with the arguments until it ends or falls silent. Returns what went wrong, such as "exit code 139",
/// or an empty text.
using Launch = std::function<std::string(const std::vector<std::string>& arguments, const Listener&)>;

/// Asks a worker for the places of its ranks. Throws an Error, with the job's output, if it does not answer.
Survey take_survey(const std::string& name, const Launch& launch);

class Contender {
 public:
  Contender(std::string name, Launch launch, const std::vector<PlacedPart>& parts);

  /// Runs every case once more, except those that failed before. `on_part` hears of each part as it begins.
  void run(const std::function<void(const Part&)>& on_part);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] std::size_t parts() const { return tasks_.size(); }

  /// Adds a figure for each case, from the samples of all runs, and a note for each failure.
  void report_to(report::Results& results) const;
  /// Adds a failure for each case that others have and this one never reached.
  void report_missed_to(report::Results& results) const;

 private:
  struct Record {
    std::string name;
    std::int64_t bytes = 0;
    report::Status status = report::Status::right;
    std::vector<double> samples{};
  };

  struct Task {
    PlacedPart placed;
    std::map<int, Record> records{};
    bool abandoned = false;

    [[nodiscard]] report::Case case_of(const std::string& name, std::int64_t bytes) const;
  };

  class Reader;

  void launch_pending(std::vector<Task*>& pending, const std::function<void(const Part&)>& on_part);

  std::string name_;
  Launch launch_;
  std::vector<Task> tasks_;
  std::vector<std::string> notes_;
};

}  // namespace farside::bench
