#pragma once

#include <optional>
#include <string>

namespace farside {

/// An environment variable, or null if it is unset or empty.
const char* find_setting(const char* name) noexcept;

/// The core's settings, from the environment.
struct Options {
  /// FARSIDE_SPLIT_HOSTS=N: treat each machine as hosts of N ranks. Zero leaves machines whole.
  int ranks_per_host = 0;
  /// FARSIDE_NETWORK: the name of the network plug-in, or its path.
  std::string network = "ucx";
  /// FARSIDE_RDMA=0 or 1: forbid RDMA, or use it even where the transport only emulates it.
  std::optional<bool> rdma;
  /// FARSIDE_START_TIMEOUT=SECONDS: how long a rank waits for the others to start Farside too. Zero is for ever.
  int start_timeout_seconds = 30;
  /// FARSIDE_SHUFFLE=SEED: for tests, delay and reorder what arrives from the network. Zero doesn't.
  int shuffle_seed = 0;

  /// Throws an Error for a value that makes no sense.
  static Options from_environment();
};

}  // namespace farside
