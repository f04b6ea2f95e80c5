#include "check/analyse/reader.hpp"

#include <gtest/gtest.h>
#include <sys/inotify.h>

#include "support/scratch_file.hpp"

namespace farside::check {
namespace {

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

}  // namespace
}  // namespace farside::check
