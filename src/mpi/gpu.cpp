#include "mpi/gpu.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <cstdlib>
#include <string_view>

#include "mpi/host.hpp"

namespace farside::mpi {
namespace {

struct Vendor {
  const char* query;       ///< the host's extension that says whether it accepts this vendor's memory
  const char* device;      ///< the driver's file
  const char* visibility;  ///< the variable by which batch systems hide the GPUs from a job
};

constexpr std::array vendors{
    Vendor{"MPIX_Query_cuda_support", "/dev/nvidiactl", "CUDA_VISIBLE_DEVICES"},
    Vendor{"MPIX_Query_cuda_support", "/dev/dxg", "CUDA_VISIBLE_DEVICES"},  // under WSL
    Vendor{"MPIX_Query_rocm_support", "/dev/kfd", "ROCR_VISIBLE_DEVICES"},
    Vendor{"MPIX_Query_hip_support", "/dev/kfd", "ROCR_VISIBLE_DEVICES"},
    Vendor{"MPIX_Query_ze_support", "/dev/dri", nullptr},
};

bool visible(const Vendor& vendor) {
  if (const char* chosen = vendor.visibility == nullptr ? nullptr : std::getenv(vendor.visibility)) {
    const std::string_view list = chosen;
    if (list.empty() || list == "-1" || list == "NoDevFiles") return false;
  }
  return access(vendor.device, R_OK) == 0;
}

bool accepted_by_host(const Vendor& vendor) {
  // Some hosts keep the query in a library of its own.
  void* query = dlsym(RTLD_DEFAULT, vendor.query);
  if (query == nullptr) query = find_host_function(vendor.query);
  return query != nullptr && reinterpret_cast<int (*)()>(query)() != 0;
}

}  // namespace

bool may_pass_gpu_buffers() {
  return std::any_of(vendors.begin(), vendors.end(),
                     [](const Vendor& vendor) { return visible(vendor) && accepted_by_host(vendor); });
}

}  // namespace farside::mpi
