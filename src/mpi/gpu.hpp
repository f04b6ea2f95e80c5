#pragma once

namespace farside::mpi {

/// Whether this process could pass GPU memory to MPI: its host accepts some vendor's, and such a GPU is visible.
/// Call it after the host has started. It loads no driver.
bool may_pass_gpu_buffers();

}  // namespace farside::mpi
