#include "check/analyse/reader.hpp"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/inotify.h>

#include "check/record/trace_writer.hpp"
#include "check/trace.hpp"
#include "support/scratch_file.hpp"

namespace farside::check {
namespace {

using Kind = model::Event::Kind;

// Without that, NFS would go on denying the chunks that another host has written last.
TEST(Reader, OpensTheFolderAnewOnceTheJobHasEnded) {
  const test::ScratchFolder trace;
  const Descriptor watch(inotify_init1(IN_NONBLOCK | IN_CLOEXEC));
  const Analysis analysis = follow_trace(trace.path(), [&] {
    inotify_add_watch(watch.number(), trace.path().c_str(), IN_OPEN);
    return false;
  });
  inotify_event event{};
  ASSERT_GT(read(watch.number(), &event, sizeof event), 0);
  EXPECT_EQ(event.mask, IN_OPEN | IN_ISDIR);
  EXPECT_FALSE(analysis.whole);
}

/// Rank 0 sends one message and falls silent, with its chunk open. Rank 1 receives it and fills some chunks.
class QuietRank : public testing::Test {
 protected:
  QuietRank() {
    quiet->write({.kind = Kind::begin, .value = 2}, {});
    quiet->write({.kind = Kind::send, .peer = 1}, {});
    TraceWriter busy(trace.path(), 1);
    busy.write({.kind = Kind::receive, .peer = 0}, {});
    for (std::size_t i = 0; i < 2 * chunk_bytes / sizeof(model::Event); ++i) busy.write({.kind = Kind::acquire}, {});
    busy.write({.kind = Kind::finish}, {});
  }

  [[nodiscard]] bool held_up() const { return std::filesystem::exists(chunk_name(trace.path(), 1, 1, true)); }

  /// Follows the trace, and takes one of the steps each time that the analyser is idle. Rank 0 then finalises.
  void follow(const std::vector<std::function<void()>>& steps) {
    auto next = steps.begin();
    const Analysis analysis = follow_trace(trace.path(), [&] {
      if (next != steps.end()) return (*next++)(), true;
      quiet->write({.kind = Kind::finish}, {});
      quiet.reset();
      return false;
    });
    EXPECT_TRUE(analysis.whole && analysis.replay->finalised());
    EXPECT_EQ(analysis.unmatched, 0);
  }

  test::ScratchFolder trace;
  std::optional<TraceWriter> quiet{std::in_place, trace.path(), 0};
};

TEST_F(QuietRank, DoesNotKeepTheOthersChunksOnTheDisk) {
  follow({[] {}, [&] { EXPECT_FALSE(held_up()); }});
}

TEST_F(QuietRank, IsNotReadWhileAPartOfItsChunkHasNotArrived) {
  const std::string chunk = chunk_name(trace.path(), 0, 0, false);
  const Descriptor file(open(chunk.c_str(), O_WRONLY | O_CLOEXEC));
  // A stall of the test may have let the writer seal it.
  if (!file.valid()) GTEST_SKIP();
  const auto set_ranks = [&](std::uint64_t ranks) {
    ASSERT_GT(pwrite(file.number(), &ranks, sizeof ranks, offsetof(model::Event, value)), 0);
  };
  set_ranks(0);
  follow({[] {}, [&] { EXPECT_TRUE(held_up()); }, [&] { set_ranks(2); }, [&] { EXPECT_FALSE(held_up()); }});
}

}  // namespace
}  // namespace farside::check
