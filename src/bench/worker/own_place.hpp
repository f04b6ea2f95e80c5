#pragma once

#include "bench/place.hpp"

namespace farside::bench {

/// Where this process runs, as hwloc and the kernel see it.
Place own_place();

}  // namespace farside::bench
