// Mappings that an ordinary user can't make at will. The rest are met in tests/mpi/promotion.
#include "fabric/promotion/survey.hpp"

#include <gtest/gtest.h>
#include <sys/mman.h>

namespace farside::fabric {
namespace {

Area area_named(const char* name, bool shared) {
  return {{0x10000, 0x20000}, PROT_READ | PROT_WRITE, shared, 0, 0, 0, name};
}

TEST(Survey, AMappedDeviceMayPinPages) {
  for (const char* device : {"/dev/infiniband/uverbs0", "/dev/nvidiactl"}) {
    EXPECT_TRUE(may_have_pinned_pages({area_named(device, true)})) << device;
  }
  EXPECT_FALSE(may_have_pinned_pages({area_named("/dev/shm/segment", true), area_named("/dev/zero (deleted)", true)}));
}

TEST(Survey, TheFirstSystemVSegmentIsNotPlainMemoryThoughItHasNoInode) {
  EXPECT_FALSE(is_plain_memory(area_named("/SYSV00000000 (deleted)", true)));
  EXPECT_TRUE(is_plain_memory(area_named("[heap]", false)));
}

}  // namespace
}  // namespace farside::fabric
