#pragma once

#include <cstddef>
#include <string>

namespace farside::shmem {

/// The standard's environment variables, under their SHMEM_ or their deprecated SMA_ names.
struct Settings {
  bool version = false;
  bool info = false;
  bool debug = false;
  std::size_t symmetric_size = 0;

  /// Throws an Error for a size that makes no sense.
  static Settings from_environment();
  /// What SHMEM_VERSION and SHMEM_INFO ask for; perhaps nothing.
  [[nodiscard]] std::string greeting() const;
};

}  // namespace farside::shmem
