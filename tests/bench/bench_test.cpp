// The driver against scripted workers, and the workers' checks against faulty transfers.
#include <gtest/gtest.h>

#include "bench/session.hpp"
#include "bench/worker/transfers.hpp"
#include "report/tables.hpp"
#include "support/refusal.hpp"

namespace farside::bench {
namespace {

using test::refusal_of;
using Texts = std::vector<std::string>;

Place x86(const char* host, int core = 0, int cache = 0) {
  return {.host = host, .architecture = "x86_64", .core = core, .cache = cache};
}
Place arm(const char* host, const char* board = "") {
  return {.host = host, .architecture = "aarch64", .board = board};
}

Texts planned(const Survey& survey, const char* group) {
  Texts found;
  for (const auto& [part, placement] : survey.plan(select_groups({group}, {"allocate"}), {8})) {
    found.push_back(compose("{} to {}: {}", {part.origin, part.target, placement}));
  }
  return found;
}

TEST(Placement, OnePairStandsForEach) {
  const Survey survey{
      .places = {arm("dpu1"), x86("a"), x86("a"), x86("a", 1), x86("a", 8, 8), x86("b"), arm("dpu2"), arm("dpu2")}};
  EXPECT_EQ(planned(survey, "latency"),
            (Texts{"1 to 0: host to DPU", "0 to 6: DPU to DPU", "1 to 2: same core", "1 to 3: same cache",
                   "1 to 4: same host", "1 to 5: across hosts", "6 to 7: inside a DPU"}));
  EXPECT_EQ(planned(survey, "mixed-epoch"), Texts{"1 to 0: host to DPU"});
  EXPECT_EQ(planned(survey, "collective"), Texts{"0 to 0: 8 ranks on 4 hosts"});
}

TEST(Placement, AnArmServerIsNoDpu) {
  EXPECT_EQ((Survey{.places = {arm("a"), arm("b")}}.placement(0, 1)), "across hosts");
  EXPECT_EQ((Survey{.places = {arm("a"), arm("b", "BlueField-3 DPU")}}.placement(0, 1)), "host to DPU");
  EXPECT_EQ((Survey{.places = {x86("a"), x86("b")}, .named_dpus = {"b"}}.placement(0, 1)), "host to DPU");
}

TEST(Placement, UnboundRanksShareNoMoreThanAHost) {
  const Survey survey{.places = {x86("a", -1, -1), x86("a", -1, -1)}};
  EXPECT_EQ(survey.placement(0, 1), "same host");
  EXPECT_TRUE(planned(survey, "mixed-epoch").empty());
}

/// A worker with four cases in each part, "c0" to "c3". A fate, keyed "group" or "group number", is "wrong" or "crash".
struct ScriptedWorker {
  std::map<std::string, std::string> fates;
  int launches = 0;

  std::string operator()(const Texts& arguments, const Listener& listener) {
    const auto say = [&](const std::string& text) { listener("[0] " + (word::mark + text)); };
    ++launches;
    listener("------ a launcher's remark");
    for (const std::string& argument : arguments) {
      const Part part = Part::parse(argument);
      say("part");
      if (fates[part.group] == "crash") return "exit code 139";
      if (part.group == survey_group) {
        for (const char* text : {"library Some MPI 1.0", R"(rank "a b" "x86_64" "" "" "6" "0" 0 0)",
                                 R"(rank "a b" "x86_64" "" "" "6" "1" 1 0)", "trip 0 1 250"})
          say(text);
        break;
      }
      for (int number = 0; number < 4; ++number) {
        if (part.skipped.contains(number)) continue;
        say(compose("case {0} c{0} 0", {number}));
        const std::string& fate = fates[compose("{} {}", {part.group, number})];
        if (fate == "crash") return "exit code 139";
        say(fate == "wrong" ? fate : "samples 10 20 30");
      }
    }
    say("done");
    return "";
  }
};

report::Results run_twice(ScriptedWorker& bare, ScriptedWorker& ours) {
  return Session{.mpis = {{"some", {{Interface::mpi, std::ref(bare)}}, {{Interface::mpi, std::ref(ours)}}}},
                 .groups = select_groups({"setup", "pack", "mixed-epoch"}, {}),
                 .sizes = {8},
                 .named_dpus = {},
                 .runs = 2,
                 .show_progress = [](double share, const std::string&) { EXPECT_TRUE(share >= 0 && share <= 1); }}
      .run();
}

Texts column(const report::Results& results, std::size_t table, std::size_t index) {
  Texts cells;
  for (const Texts& line : table_lines(results, tables_of(results).at(table))) cells.push_back(line.at(index));
  return cells;
}

constexpr const char* fine = "20.0 ns ±38%";

TEST(Session, GoesOnAfterACrashAndDoesNotRepeatIt) {
  ScriptedWorker bare{{{"setup 1", "crash"}, {"pack 2", "wrong"}}};
  ScriptedWorker ours;
  const report::Results results = run_twice(bare, ours);
  EXPECT_EQ(column(results, 0, 1), (Texts{"some", fine, "failed", fine, fine}));
  EXPECT_EQ(column(results, 1, 1), (Texts{"some", fine, fine, "WRONG", fine}));
  EXPECT_EQ(column(results, 1, 3), (Texts{"speed-up", "1.00×", "1.00×", "-", "1.00×"}));
  EXPECT_EQ(bare.launches, 4);
  EXPECT_EQ(results.notes, (Texts{"some failed in setup, c1 (exit code 139: a launcher's remark).",
                                  "mixed-epoch did not run: it needs two ranks on one host and a third on another."}));
  EXPECT_EQ(results.matrix.at(1).label, "rank 1: a b, CPU 1");
  EXPECT_FALSE(farside_at_fault(results));
}

TEST(Session, GivesUpAPartThatCannotRunAndCountsItAsFailed) {
  ScriptedWorker bare;
  ScriptedWorker ours{{{"setup", "crash"}, {"pack 1", "crash"}, {"pack 2", "crash"}}};
  const report::Results results = run_twice(bare, ours);
  EXPECT_EQ(column(results, 0, 2), (Texts{"Farside/some", "failed", "failed", "failed", "failed"}));
  EXPECT_EQ(column(results, 1, 2), (Texts{"Farside/some", "20.0 ns ±25%", "failed", "failed", "failed"}));
  EXPECT_EQ(ours.launches, 3);
  EXPECT_TRUE(farside_at_fault(results));
}

TEST(Session, SaysWhyAnMpiDoesNotStart) {
  ScriptedWorker bare{{{survey_group, "crash"}}};
  EXPECT_EQ(refusal_of([&] { run_twice(bare, bare); }), "cannot run a job on some: exit code 139: a launcher's remark");
}

/// The memory of a rank that is alone, and its own target.
struct OwnRegion : Region<long> {
  std::vector<long> memory = std::vector<long>(first + 100);
  void visit(const std::function<void(long*)>& visitor) override { visitor(&memory[first]); }
};

TEST(Checks, SeeEveryKindOfFaultyTransfer) {
  std::string part = Part{"test"}.text();
  char* argument = part.data();
  const auto cases = [](Harness& harness) {
    OwnRegion region;
    long* remote = &region.memory[OwnRegion::first];
    const auto passes = [&](Effect effect, auto issue) {
      return transfer(harness, region, effect, {4, 2}, issue, [](int) {}).right;
    };
    const auto put = [=](int shift, int spared) {
      return [=](long* local, int words, std::int64_t at, int) {
        std::copy_n(local, words - spared, remote + at + shift);
      };
    };
    EXPECT_TRUE(passes(Effect::put, put(0, 0)));
    EXPECT_FALSE(passes(Effect::put, put(1, 0)));
    EXPECT_FALSE(passes(Effect::put, put(0, 1)));
    EXPECT_FALSE(passes(Effect::add, put(0, 0)));
    EXPECT_FALSE(passes(Effect::get, [](long*, int, std::int64_t, int) {}));
    EXPECT_TRUE(count_up(harness, region, [=](long, int) { return (*remote)++; }).right);
    EXPECT_FALSE(count_up(harness, region, [=](long, int) { return *remote; }).right);
    harness.run("faulty", 0, [] { return Result{{1}, false}; });
  };
  testing::internal::CaptureStdout();
  Harness::run_parts({0, 1, [] {}, [](double value) { return value; }}, {&argument, 1}, {{"test", cases}});
  EXPECT_GT(alarm(0), 0U);
  EXPECT_SAYS(testing::internal::GetCapturedStdout(), "case 0 faulty 0\n@farside-bench wrong");
}

}  // namespace
}  // namespace farside::bench
