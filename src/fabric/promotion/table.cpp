#include "fabric/promotion/table.hpp"

#include <linux/membarrier.h>
#include <sys/syscall.h>

namespace farside::fabric {

bool Glance::allowed() noexcept {
  static const bool registered = syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_GLOBAL_EXPEDITED, 0, 0) == 0;
  return registered;
}

bool Glance::fence_all() noexcept { return syscall(SYS_membarrier, MEMBARRIER_CMD_GLOBAL_EXPEDITED, 0, 0) == 0; }

}  // namespace farside::fabric
