#pragma once

#include "report/results.hpp"
#include "simulate/handlers.hpp"
#include "simulate/memory.hpp"

namespace farside::simulate {

struct Outcome {
  report::Status status = report::Status::no_room;
  double nanoseconds = 0;
  double preparation_nanoseconds = 0;  ///< to make the handler's state and copy it to the card
  Bytes card_memory = 0;               ///< that state
  Bytes host_traffic = 0;              ///< to and from the host's memory
};

/// One message of one layout, to be received by each strategy.
class Experiment {
 public:
  /// Throws an Error for a layout that is empty, too large, or names a byte twice.
  Experiment(layout::Layout layout, const Parameters& parameters);

  /// The bytes are checked against those that the layout engine places.
  [[nodiscard]] Outcome run(Strategy strategy) const;

 private:
  [[nodiscard]] Outcome run(Strategy strategy, std::int64_t interval) const;
  [[nodiscard]] Outcome run_at_best_interval(Strategy strategy) const;
  void unpack_on_host(const Memory& staged, Outcome& outcome) const;

  layout::Layout layout_;
  Parameters parameters_;
  std::vector<std::byte> stream_;
  Memory expected_;
};

}  // namespace farside::simulate
