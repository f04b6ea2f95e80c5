#include "collective/team.hpp"

#include "collective/lane.hpp"

namespace farside::collective {
namespace {

Topology topology_of(const Group& group) {
  std::vector<int> hosts(static_cast<std::size_t>(group.size()));
  for (int rank = 0; rank < group.size(); ++rank) hosts[rank] = group.host_of(rank);
  return Topology(hosts);
}

template <class Byte>
layout::Placed<Byte> placed(std::span<Byte> bytes) noexcept {
  return {bytes.data(), layout::byte_array(std::ssize(bytes))};
}

}  // namespace

Team::Team(Engine& engine, std::shared_ptr<const Group> group, std::uint64_t identity)
    : engine_(engine),
      group_(std::move(group)),
      topology_(topology_of(*group_)),
      lane_(engine.open_lane(identity, group_)),
      last_identity_(identity) {}

void Team::start(const Call& call, Run& run, Engine::Caller caller) {
  run.bind(call);
  auto lock = engine_.fabric().lock();
  run.schedule_ = lane_.schedules().find(call);
  if (run.schedule_ == nullptr) run.schedule_ = lane_.schedules().add(call, topology_, group_->self(), !lane_.idle());
  if (run.schedule_ == nullptr) plan_alone(call, run);
  engine_.start(lane_, run, caller, std::move(lock));
}

void Team::plan_alone(const Call& call, Run& run) const {
  run.own_schedule_ = std::make_unique<Schedule>();
  plan(call, topology_, group_->self(), {}, *run.own_schedule_);
  run.schedule_ = run.own_schedule_.get();
}

void Team::allgather(std::span<const std::byte> mine, std::span<std::byte> all) {
  perform({.kind = Kind::allgather, .input = placed(mine), .output = placed(all.first(mine.size() * group_->size()))});
}

void Team::allreduce(std::span<std::byte> values, layout::Op op, layout::Element element) {
  perform({.kind = Kind::allreduce, .in_place = true, .op = op, .element = element, .output = placed(values)});
}

Persistent::Persistent(Team& team, const Call& call) : engine_(team.engine_) {
  // Teams' identities are scattered at random, so this sequence meets no other's.
  constexpr std::uint64_t odd_step = 0x9e3779b97f4a7c15;
  team.last_identity_ += odd_step;
  run_.bind(call);
  team.plan_alone(call, run_);
  lane_ = &engine_.open_lane(team.last_identity_, team.group_);
}

}  // namespace farside::collective
