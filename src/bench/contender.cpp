#include "bench/contender.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "report/tables.hpp"

namespace farside::bench {
namespace {

using report::Status;

/// Launches a worker, and passes on the word and the values of each of its lines. Returns what went wrong, with the
/// start of whatever else the job printed.
std::string converse(const Launch& launch, const std::vector<std::string>& arguments,
                     const std::function<void(const std::string&, std::istream&)>& hear) {
  constexpr std::size_t most_quoted = 200;
  std::string remarks;
  const std::string trouble = launch(arguments, [&](const std::string& line) {
    const std::size_t mark = line.find(word::mark);
    std::istringstream values(mark == std::string::npos ? line
                                                        : line.substr(mark + std::string_view(word::mark).size()));
    std::string first;
    if (mark != std::string::npos && values >> first) {
      hear(first, values);
      return true;
    }
    // Launchers frame their messages in rules of these characters.
    while (remarks.size() < most_quoted && values >> first) {
      if (first.find_first_not_of("-=*") != std::string::npos) remarks += ' ' + first;
    }
    return false;
  });
  return trouble.empty() || remarks.empty() ? trouble
                                            : trouble + ':' + remarks + (remarks.size() < most_quoted ? "" : " ...");
}

}  // namespace

Survey take_survey(const std::string& name, const Launch& launch) {
  Survey survey;
  bool done = false;
  const std::string trouble =
      converse(launch, {Part{survey_group}.text()}, [&](const std::string& word, std::istream& values) {
        int a = 0;
        int b = 0;
        if (word == word::library) std::getline(values >> std::ws, survey.library);
        if (word == word::rank) values >> survey.places.emplace_back();
        if (word == word::trip && values >> a >> b) values >> survey.round_trips[{a, b}];
        done |= word == word::done;
      });
  if (!done) fail(Fault::other, "cannot run a job on {}: {}", name, trouble.empty() ? "it printed nothing" : trouble);
  if (survey.places.size() < 2)
    fail(Fault::other, "the ranks of {} are each alone: its mpiexec and its library do not belong together", name);
  return survey;
}

/// Follows one launch, and knows how far it has come.
class Contender::Reader {
 public:
  Reader(const std::vector<Task*>& tasks, const std::function<void(const Part&)>& on_part)
      : tasks_(tasks), on_part_(on_part) {}

  void hear(const std::string& word, std::istream& values) {
    if (word == word::part && begun < tasks_.size()) {
      on_part_(tasks_[begun++]->placed.part);
    } else if (word == word::begin && begun > 0) {
      Task& task = *tasks_[begun - 1];
      values >> number;
      open = &task.records[number];
      values >> open->name >> open->bytes;
      task.placed.part.skipped.insert(number);
    } else if (open != nullptr) {
      if (word == word::wrong) open->status = Status::wrong;
      for (double sample = 0; values >> sample;) open->samples.push_back(sample);
      open = nullptr;
    }
    done |= word == word::done;
  }

  std::size_t begun = 0;   ///< parts
  Record* open = nullptr;  ///< the case that has begun and has no result yet
  int number = 0;          ///< its number
  bool done = false;

 private:
  const std::vector<Task*>& tasks_;
  const std::function<void(const Part&)>& on_part_;
};

Contender::Contender(std::string name, Launch launch, const std::vector<PlacedPart>& parts)
    : name_(std::move(name)), launch_(std::move(launch)) {
  for (const PlacedPart& placed : parts) tasks_.push_back({placed});
}

void Contender::run(const std::function<void(const Part&)>& on_part) {
  std::vector<Task*> pending;
  for (Task& task : tasks_) {
    std::erase_if(task.placed.part.skipped,
                  [&](int number) { return task.records.at(number).status != Status::failed; });
    if (!task.abandoned) pending.push_back(&task);
  }
  while (!pending.empty()) launch_pending(pending, on_part);
}

void Contender::launch_pending(std::vector<Task*>& pending, const std::function<void(const Part&)>& on_part) {
  std::vector<std::string> arguments;
  for (const Task* task : pending) arguments.push_back(task->placed.part.text());
  Reader reader(pending, on_part);
  std::string trouble =
      converse(launch_, arguments, [&](const std::string& word, std::istream& values) { reader.hear(word, values); });

  if (reader.done) {
    // Its remarks hold process numbers, and would differ from run to run.
    if (!trouble.empty())
      report::index_in(
          notes_, compose("{} ended badly after its last case ({}).", {name_, trouble.substr(0, trouble.find(':'))}));
    return pending.clear();
  }
  if (trouble.empty()) trouble = "it ended early";
  if (reader.begun == 0) {
    notes_.push_back(compose("{} did not start ({}).", {name_, trouble}));
    for (Task* task : pending) task->abandoned = true;
    return pending.clear();
  }

  Task& task = *pending[reader.begun - 1];
  const Part& part = task.placed.part;
  std::string where = part.memory == "-" ? part.group : part.group + " on " + part.memory;
  if (reader.open != nullptr) {
    reader.open->status = Status::failed;
    where += ", " + report::Row{reader.open->name, reader.open->bytes, {}}.label();
  }
  // After two failures in a row the rest would most likely fail too, at the price of a launch each.
  const auto before = task.records.find(reader.number - 1);
  task.abandoned = reader.open == nullptr || (before != task.records.end() && before->second.status == Status::failed);
  notes_.push_back(compose("{} failed in {} ({}).", {name_, where, trouble}));
  pending.erase(pending.begin(),
                pending.begin() + static_cast<std::ptrdiff_t>(reader.begun) - (task.abandoned ? 0 : 1));
}

report::Case Contender::Task::case_of(const std::string& name, std::int64_t bytes) const {
  return {placed.part.group, name, bytes, placed.part.memory == "-" ? "" : placed.part.memory, placed.placement};
}

void Contender::report_to(report::Results& results) const {
  report::index_in(results.contenders, name_);
  results.notes.insert(results.notes.end(), notes_.begin(), notes_.end());
  for (const Task& task : tasks_) {
    for (const auto& [number, record] : task.records) {
      const bool right = record.status == Status::right && !record.samples.empty();
      const Status fault = record.status == Status::wrong ? Status::wrong : Status::failed;
      results.measurements.push_back({task.case_of(record.name, record.bytes), name_,
                                      right ? report::Figure::of(record.samples) : report::Figure{fault}});
    }
  }
}

void Contender::report_missed_to(report::Results& results) const {
  for (const Task& task : tasks_) {
    if (!task.abandoned) continue;
    std::vector<report::Case> cases;
    for (const auto& [number, record] : task.records) cases.push_back(task.case_of(record.name, record.bytes));
    const std::size_t reached = cases.size();
    for (const report::Measurement& other : results.measurements) {
      if (other.what == task.case_of(other.what.name, other.what.bytes)) report::index_in(cases, other.what);
    }
    if (cases.empty()) cases.push_back(task.case_of("all", 0));
    for (std::size_t i = reached; i < cases.size(); ++i)
      results.measurements.push_back({cases[i], name_, {Status::failed}});
  }
}

}  // namespace farside::bench
