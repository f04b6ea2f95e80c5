#include "runtime/communicator.hpp"

#include "collective/team.hpp"

namespace farside::runtime {

Communicator::Communicator(std::shared_ptr<const Group> group, std::uint64_t identity)
    : group_(std::move(group)), identity_(identity) {}

Communicator::~Communicator() = default;

void Communicator::make_team(collective::Engine& engine) {
  team_ = std::make_unique<collective::Team>(engine, group_, derive_identity(identity_, 0));
}

}  // namespace farside::runtime
