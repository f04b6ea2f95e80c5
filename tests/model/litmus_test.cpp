#include <gtest/gtest.h>

#include <filesystem>
#include <random>

#include "base/error.hpp"
#include "model/enumerate.hpp"
#include "support/refusal.hpp"

namespace farside::model {
namespace {

std::vector<std::string> outcomes_of(const std::string& text) {
  const Program program = parse_program(text, "t");
  std::vector<std::string> outcomes;
  for (const Outcome& outcome : enumerate(program).outcomes) outcomes.push_back(program.describe(outcome));
  return outcomes;
}

std::string refusal_of(const std::string& text) {
  return test::refusal_of([&] { outcomes_of(text); });
}

const std::string head = "litmus 1\nvar x on 0\n";

TEST(Litmus, EveryShippedFileUpholdsItsClaims) {
  int files = 0;
  for (const auto& entry : std::filesystem::directory_iterator(LITMUS_FOLDER)) {
    const Program program = read_program(entry.path());
    const Verdict verdict = enumerate(program);
    EXPECT_FALSE(program.claims.empty()) << program.file;
    for (const Claim& claim : program.claims) EXPECT_TRUE(verdict.upholds(claim)) << program.file << ": " << claim.text;
    ++files;
  }
  EXPECT_GE(files, 25);
}

TEST(Litmus, FalseClaimsFail) {
  const Program program =
      parse_program(head + "rank 0: store x 1\nexpect race\nallow x=0\nforbid x=1\nalways x=2", "t");
  for (const Claim& claim : program.claims) EXPECT_FALSE(enumerate(program).upholds(claim)) << claim.text;
}

TEST(Litmus, ListsExactlyTheAllowedOutcomes) {
  EXPECT_EQ(
      outcomes_of(head + "rank 0: lock_all; a = cas x 0 1; unlock_all\nrank 1: lock_all; b = swap x -2; unlock_all"),
      (std::vector<std::string>{"a=-2 b=0 x=-2", "a=0 b=1 x=-2"}));
}

TEST(Litmus, EachTargetGrantsAStartForItself) {
  // Rank 2's post orders its store before no access to rank 1.
  const Program program = parse_program(
      "litmus 1\nvar x on 1\nrank 0: start 1 2; a = get x; complete\n"
      "rank 1: post 0; store x 1; send 2; wait\nrank 2: recv 1; post 0; wait",
      "t");
  EXPECT_FALSE(enumerate(program).races.empty());
}

TEST(Litmus, JudgesTheProgramWithTheMostGrants) {
  std::string text = head;
  for (int rank = 0; rank < max_ranks; ++rank) {
    text += compose("rank {}:\n", {rank});
    for (int step = 0; step < max_steps / max_ranks; step += 2) text += "lock_all; unlock_all\n";
  }
  EXPECT_EQ(outcomes_of(text), std::vector<std::string>{"x=0"});
}

TEST(Litmus, ReadsFilesAsEditorsSaveThem) {
  const std::vector<std::string> expected{"a=5 x=4"};
  for (const char* text :
       {"\xEF\xBB\xBFlitmus 1\r\nvar x on 0 = +5\r\n\r\nrank 0:\r\n\ta = load x\r\n\tstore x a-1",
        "# caf\xE9\rlitmus 1\rvar x on 0=5\rrank 0 :\ra=load x;\rstore\xC2\xA0x, a - 1 # one less\r"}) {
    EXPECT_EQ(outcomes_of(text), expected);
  }
}

TEST(Litmus, ABadFileGetsLineColumnAndCause) {
  const std::pair<std::string, const char*> cases[] = {
      {"", "t:1:1: the file is empty"},
      {"var x on 0", "t:1:1: expected 'litmus 1'"},
      {"litmus 2", "t:1:8: this is version 2"},
      {"\xFF\xFEl", "t:1:1: unexpected byte 0xff"},
      {head, "t:2:10: the program has no ranks"},
      {head + "rank 1:", "t:3:6: expected rank 0"},
      {head + "var y on 3\nrank 0:", "t:3:10: the program has no rank 3"},
      {head + "rank 0:\n  pot x 1", "t:4:3: unknown statement 'pot'"},
      {head + "rank 0: store x", "t:3:16: expected a number or a register"},
      {head + "rank 0: store x 1.5", "t:3:17: '1.5' is not a decimal integer"},
      {head + "rank 0: store x 9223372036854775808", "t:3:17: '9223372036854775808' is not"},
      {head + "rank 0: store x 1 2", "t:3:19: unexpected '2'"},
      {head + "rank 0: store x $", "t:3:17: unexpected character '$'"},
      {head + "rank 0: load x", "t:3:9: 'load' needs a register"},
      {head + "rank 0: quiet", "t:3:9: 'quiet' needs 'api openshmem'"},
      {head + "rank 0: a = load x\nrank 1: store a 1", "t:4:15: register 'a' belongs to another rank"},
      {head + "rank 0:\nrank 1: store x 1", "t:4:15: 'x' lives on another rank"},
      {head + "rank 0: put x 1", "t:3:9: no epoch gives access to rank 0"},
      {head + "rank 0: fence; put x 1", "t:3:16: no epoch gives access"},
      {head + "rank 0: lock 0", "t:3:9: this epoch is never closed"},
      {head + "rank 0: unlock 0", "t:3:9: 'unlock 0' has no epoch to close"},
      {head + "rank 0: lock 0; lock_all; unlock_all; unlock 0", "t:3:17: the epoch that line 3 opens is still open"},
      {head + "rank 0: flush", "t:3:9: 'flush' needs a lock"},
      {head + "rank 0: barrier\nrank 1:", "t:3:9: rank 1 has no call that matches"},
      {head + "rank 0:\nallow b=1", "t:4:7: 'b' is no register or variable"},
  };
  for (const auto& [text, start] : cases) EXPECT_EQ(refusal_of(text).substr(0, std::string(start).size()), start);
}

TEST(Litmus, RefusesWhatIsTooLarge) {
  std::string many_orders = head;
  for (int rank = 0; rank < 4; ++rank) {
    many_orders += "rank " + std::to_string(rank) + ": lock_all; add x 1; add x 1; add x 1; add x 1; unlock_all\n";
  }
  EXPECT_NE(refusal_of(many_orders).find("too large to enumerate"), std::string::npos);
  std::string many_steps = head + "rank 0:";
  for (int step = 0; step <= max_steps; ++step) many_steps += "\nstore x 1";
  EXPECT_EQ(refusal_of(many_steps), "t:68:1: too large to enumerate: more than 64 calls");
}

TEST(Litmus, ADeadlockHasNoExecution) {
  for (const char* ranks :
       {"rank 0: recv 1; send 1\nrank 1: recv 0; send 0", "rank 0: lock_all; await x 1; unlock_all"}) {
    const Program program = parse_program(head + ranks, "t");
    EXPECT_FALSE(enumerate(program).witness) << ranks;
  }
}

TEST(Litmus, TheGraphShowsOrdersAndTheRace) {
  const Program program = read_program(LITMUS_FOLDER "/barrier-without-flush.litmus");
  const std::string dot = draw(program, enumerate(program));
  for (const char* edge : {"s0 -> s1 [label=po", "s2 -> s4 [label=so", "s1 -> s3 [label=co", "s1 -> s5 [label=race"}) {
    EXPECT_NE(dot.find(edge), std::string::npos) << edge << " in\n" << dot;
  }
}

TEST(Litmus, ShuffledProgramsAreJudgedOrRefused) {
  std::mt19937 random(1);
  int judged = 0;
  for (const auto& entry : std::filesystem::directory_iterator(LITMUS_FOLDER)) {
    const Program original = read_program(entry.path());
    for (int round = 0; round < 40; ++round) {
      std::vector<Step> steps = original.steps;
      std::swap(steps[random() % steps.size()].text, steps[random() % steps.size()].text);
      std::string text = original.api == Api::mpi ? "litmus 1\n" : "litmus 1\napi openshmem\n";
      for (const Cell& cell : original.cells)
        text += cell.in_window ? compose("var {} on {}\n", {cell.name, cell.owner}) : "";
      for (int rank = 0; rank < original.ranks; ++rank) {
        text += compose("rank {}:\n", {rank});
        for (const Step& step : steps) text += step.rank == rank ? step.text + '\n' : "";
      }
      const std::string result = refusal_of(text);
      judged += result == test::not_refused ? 1 : 0;
      EXPECT_TRUE(result == test::not_refused || result.starts_with("t:")) << result;
    }
  }
  EXPECT_GT(judged, 200);
}

}  // namespace
}  // namespace farside::model
