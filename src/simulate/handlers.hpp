// The ways in which a card can place a packet's bytes. All but the first and the last are those of Di Girolamo et
// al., "Network-Accelerated Non-Contiguous Memory Transfers", SC19.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <vector>

#include "layout/transfer.hpp"
#include "simulate/work.hpp"

namespace farside::simulate {

enum class Strategy : std::uint8_t { host, specialised, hpu_local, read_only, progressing, stateless };
inline constexpr std::array strategies{Strategy::host,      Strategy::specialised, Strategy::hpu_local,
                                       Strategy::read_only, Strategy::progressing, Strategy::stateless};

const char* name_of(Strategy strategy);
inline bool has_checkpoints(Strategy strategy) {
  return strategy == Strategy::read_only || strategy == Strategy::progressing;
}

struct Packet {
  std::int64_t number;
  Bytes offset;  ///< in the packed stream
  Bytes size;
};

/// The payload handler for one message, with the state that it keeps on the card.
class Handler {
 public:
  /// What the host must do before the first packet.
  struct Preparation {
    Bytes card_memory = 0;
    std::int64_t runs_walked = 0;
  };

  virtual ~Handler() = default;

  /// Packets of one lane share state, and so are handled one at a time. Those of none may run on any free core.
  [[nodiscard]] virtual std::optional<std::int64_t> lane(const Packet&) const { return std::nullopt; }
  /// Appends where the packet's bytes go, in their order.
  virtual void handle(const Packet& packet, std::vector<layout::Run>& writes, Work& work) = 0;

  [[nodiscard]] const Preparation& preparation() const { return preparation_; }

 protected:
  Preparation preparation_;
};

/// It borrows the layout. `interval` is the number of packets from one checkpoint to the next.
std::unique_ptr<Handler> make_handler(Strategy strategy, const layout::Layout& layout, const Parameters& parameters,
                                      std::int64_t interval);

}  // namespace farside::simulate
