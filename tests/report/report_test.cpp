#include <gtest/gtest.h>

#include "report/page.hpp"
#include "report/quantity.hpp"
#include "report/tables.hpp"
#include "report/terminal.hpp"
#include "support/refusal.hpp"
#include "support/scratch_file.hpp"

namespace farside::report {
namespace {

using test::refusal_of;
using test::ScratchFile;

Figure exactly(double value) { return Figure::of({value}); }

/// "new" wins one case by 4, loses one by 2, and gets one wrong; "b" fails where it would have been the best.
Results example() {
  Results results;
  results.title = "Example";
  results.details = {{"host", "node-1"}};
  results.matrix = {{"rank 0", {{}, {"same host", 200}}}, {"rank 1", {{"same host", 200}, {}}}};
  results.contenders = {"a", "b", "new"};
  results.comparisons = {{"new against the rest", "new", {"a", "b"}}};
  results.groups = {{"latency", "Time"}, {"bandwidth", "Rate", Unit::gigabytes_per_second}};
  const auto add = [&](const Case& what, const std::array<Figure, 3>& figures) {
    for (std::size_t i = 0; i < figures.size(); ++i)
      results.measurements.push_back({what, results.contenders[i], figures[i]});
  };
  add({"latency", "put", 4096, "heap", "same host"}, {exactly(100), {Status::failed, 1, 1, 1}, exactly(200)});
  add({"latency", "put", 8, "heap", "same host"}, {exactly(80), exactly(40), Figure::of({9, 10, 11})});
  add({"latency", "get", 8, "heap", "same host"}, {exactly(80), exactly(40), {Status::wrong}});
  add({"bandwidth", "put"}, {exactly(2), exactly(5), exactly(15)});
  return results;
}

std::string refusal_after(const std::string& from, const std::string& to) {
  std::string text = to_json_text(example());
  const ScratchFile file(text.replace(text.find(from), from.size(), to));
  return refusal_of([&] { load_results(file.path()); });
}

TEST(Figures, AreAMedianBetweenQuartiles) {
  const Figure figure = Figure::of({1000, 10, 30, 20, 40});
  EXPECT_EQ((std::array{figure.low, figure.median, figure.high}), (std::array<double, 3>{20, 30, 40}));
  EXPECT_EQ(Figure::of({1, 2}).median, 1.5);
  EXPECT_EQ(figure_text(figure, Unit::nanoseconds), "30.0 ns ±33%");
  EXPECT_EQ(quantity_text(999.7, Unit::nanoseconds), "1.00 µs");
  EXPECT_EQ(quantity_text(1 << 20, Unit::bytes), "1 MiB");
}

TEST(Tables, SetTheSubjectAgainstTheBestRivalThatIsRight) {
  const std::vector<Table> tables = tables_of(example());
  const std::vector<std::vector<std::string>> expected{
      {"group", "cases", "slower", "mean", "worst", "best"},
      {"latency (heap, same host)", "2 and 1 FAILED", "1", "1.41×", "put 4 KiB: 0.50×", "put 8 B: 4.00×"},
      {"bandwidth", "1", "0", "3.00×", "put: 3.00×", "put: 3.00×"}};
  EXPECT_EQ(summary_lines(tables, 0), expected);
  EXPECT_EQ(table_lines(example(), tables[0])[2],
            (std::vector<std::string>{"put 4 KiB", "100 ns", "failed", "200 ns", "0.50×"}));
}

TEST(Labels, StayText) {
  Results results = example();
  results.details = {{"</script><img src=x>", "\033[2J \xff"}};
  EXPECT_EQ(to_page(results).find("<img"), std::string::npos);
  EXPECT_EQ(to_terminal_text(results).find('\033'), std::string::npos);
  const ScratchFile file(to_json_text(results));
  EXPECT_EQ(load_results(file.path()).details[0].first, "</script><img src=x>");
}

TEST(SavedResults, ComeBackTheSame) {
  const ScratchFile file(to_json_text(example()));
  EXPECT_EQ(to_json_text(load_results(file.path())), to_json_text(example()));
  EXPECT_EQ(to_page(load_results(file.path())), to_page(example()));
}

TEST(SavedResults, VersionOneStaysReadable) {
  const Results results = load_results(SAMPLES "/results-v1.json");
  EXPECT_EQ(results.contenders, (std::vector<std::string>{"openmpi", "Farside/openmpi"}));
  EXPECT_EQ(results.matrix.size(), 2U);
  const std::vector<Table> tables = tables_of(results);
  ASSERT_EQ(tables.size(), 2U);
  EXPECT_EQ(tables[0].rows.at(1).label(), "put 4 KiB");
  EXPECT_EQ(table_lines(results, tables[1]).at(2).at(1), "failed");
}

TEST(SavedResults, WhatIsWrongWithOneIsNamed) {
  EXPECT_SAYS(refusal_of([] { load_results("/no/such.json"); }), "cannot read /no/such.json");
  EXPECT_SAYS(refusal_of([] { load_results(SAMPLES); }), "directory");
  EXPECT_SAYS(refusal_of([] { load_results(SAMPLES "/layouts-v1.json"); }), "wrong kind of file");
  EXPECT_SAYS(refusal_after(R"("version": 1)", R"("version": 2)"), "has version 2");
  EXPECT_SAYS(refusal_after(R"("version": 1)", R"("version": "x")"), R"("version")");
  EXPECT_SAYS(refusal_after(R"("title")", "title"), "line 4");
  EXPECT_SAYS(refusal_after(R"("notes": [])", R"("notes": )" + std::string(100000, '[')), "nested");
  EXPECT_SAYS(refusal_after(R"("median": 100.0)", R"("median": -1)"), "measurements[0]");
  EXPECT_SAYS(refusal_after(R"("median": 100.0,)", ""), "'median' not found");
  EXPECT_SAYS(refusal_after(R"("contender": "a")", R"("contender": "z")"), R"("z" must be in "contenders")");
  EXPECT_SAYS(refusal_after(R"("GB/s")", R"("MB/s")"), R"(unknown unit "MB/s")");
  EXPECT_SAYS(refusal_after(R"("links": [)", R"("links": [], "old": [)"), "not square");
}

TEST(SideBySide, SetsEachContenderAgainstItself) {
  Results later = example();
  for (Measurement& measurement : later.measurements) {
    measurement.figure.median *= 2;
    measurement.what.placement = "across hosts";
  }
  const Results both = side_by_side(example(), later);
  const std::vector<Table> tables = tables_of(both);
  ASSERT_EQ(tables.size(), 2U);
  EXPECT_EQ(tables[0].setting, "heap, A same host, B across hosts");
  EXPECT_EQ(both.comparisons.at(0).title, "a, B against A");
  EXPECT_DOUBLE_EQ(tables[0].speedups.at(0).mean, 0.5);
  EXPECT_DOUBLE_EQ(tables[1].speedups.at(0).mean, 2);
}

TEST(SideBySide, RefusesRunsThatCannotBeCompared) {
  Results other = example();
  other.measurements.clear();
  EXPECT_SAYS(refusal_of([&] { side_by_side(example(), other); }), "in common");
  other.simulated = true;
  EXPECT_SAYS(refusal_of([&] { side_by_side(example(), other); }), "simulated");
}

}  // namespace
}  // namespace farside::report
