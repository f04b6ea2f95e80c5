#include "simulator.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <random>

namespace farside::collective::testing {
namespace {

struct Fault {
  const char* what;
};

struct Rank {
  Rank(const Call& call, const Topology& topology, int rank, const Thresholds& thresholds)
      : combine(layout::combiner(call.op, call.element)) {
    plan(call, topology, rank, thresholds, schedule);
    scratch.resize(schedule.scratch_size);
    buffers.emplace_back(scratch);
    const auto add = [&](const layout::Source& placed) {
      if (placed.array.item == nullptr) return void(buffers.emplace_back());
      buffers.emplace_back(const_cast<std::byte*>(placed.first_byte()), placed.array.size());
    };
    add(call.input);
    add(call.output);
    for (const auto& block : call.inputs) add(block);
    for (const auto& block : call.outputs) add(block);
  }

  [[nodiscard]] std::byte* at(Place place, Bytes size) const {
    if (size == 0) return nullptr;
    const std::span<std::byte> buffer = buffers.at(place.buffer);
    if (place.offset < 0 || place.offset + size > std::ssize(buffer)) throw Fault{"a buffer is overrun"};
    return buffer.data() + place.offset;
  }
  [[nodiscard]] bool has_come(const Round& round) const {
    return next_send >= round.sends_before && next_step >= round.steps_before;
  }
  [[nodiscard]] const Step* due_step() const {
    const bool due = next_step < schedule.steps.size() && has_come(schedule.steps[next_step].round);
    return due ? &schedule.steps[next_step] : nullptr;
  }
  [[nodiscard]] const Send* due_send() const {
    const bool due = next_send < schedule.sends.size() && has_come(schedule.sends[next_send].round);
    return due ? &schedule.sends[next_send] : nullptr;
  }

  /// A step may not write what a send of its round reads, whichever happens first here.
  void check_write(const Step& step, Place to) const {
    for (std::size_t index = step.round.sends_before; index < schedule.sends.size(); ++index) {
      const Send& send = schedule.sends[index];
      if (send.round.steps_before != step.round.steps_before) return;
      if (send.from.buffer == to.buffer && send.from.offset < to.offset + step.size &&
          to.offset < send.from.offset + send.size) {
        throw Fault{"a step writes what a send of its round reads"};
      }
    }
  }

  void apply(const Step& step, const std::byte* message) {
    for (Bytes repeat = 0; repeat < step.repeats && step.size > 0; ++repeat) {
      const Place place = step.to + repeat * step.to_stride;
      if (repeat == 0 || repeat + 1 == step.repeats) check_write(step, place);
      std::byte* to = at(place, step.size);
      const std::byte* from = at(step.from + repeat * step.from_stride, step.size);
      if (step.action == Action::receive) std::memcpy(to, message, step.size);
      if (step.action == Action::fold_after) combine(to, from, message, step.size);
      if (step.action == Action::fold_before) combine(to, message, from, step.size);
      if (step.action == Action::copy) std::memcpy(to, from, step.size);
      if (step.action == Action::combine) combine(to, to, from, step.size);
    }
    ++next_step;
  }

  layout::Combiner combine;
  Schedule schedule;
  std::vector<std::byte> scratch;
  std::vector<std::span<std::byte>> buffers;
  std::size_t next_send = 0;
  std::size_t next_step = 0;
  std::vector<int> depth_after_steps{0};
  Bytes sent = 0;
  Bytes received = 0;
  Bytes sent_between_hosts = 0;
  std::size_t messages = 0;
};

class Simulator {
 public:
  Simulator(const std::vector<Call>& calls, const Topology& topology, const Thresholds& thresholds)
      : topology_(topology) {
    ranks_.reserve(calls.size());
    for (int rank = 0; rank < topology.size(); ++rank) ranks_.emplace_back(calls[rank], topology, rank, thresholds);
  }

  void run(unsigned order) {
    stirred_.resize(ranks_.size());
    std::iota(stirred_.begin(), stirred_.end(), 0);
    std::shuffle(stirred_.begin(), stirred_.end(), std::minstd_rand(order + 1));
    while (!stirred_.empty()) {
      const int rank = stirred_.back();
      stirred_.pop_back();
      while (work(rank) || send(rank)) {
      }
      if (const Step* step = ranks_[rank].due_step()) send(step->source);
    }
    for (const Rank& rank : ranks_) {
      if (rank.next_send < rank.schedule.sends.size() || rank.next_step < rank.schedule.steps.size()) {
        throw Fault{"deadlock"};
      }
    }
  }

  [[nodiscard]] Simulation summary() const {
    Simulation all;
    std::vector<Bytes> leaving(topology_.hosts());
    for (int index = 0; index < topology_.size(); ++index) {
      const Rank& rank = ranks_[index];
      all.depth = std::max(all.depth, rank.depth_after_steps.back());
      all.most_sent = std::max(all.most_sent, rank.sent);
      all.most_received = std::max(all.most_received, rank.received);
      all.most_scratch = std::max(all.most_scratch, rank.schedule.scratch_size);
      all.most_messages = std::max(all.most_messages, rank.messages);
      Bytes& from_host = leaving[topology_.host_of(index)];
      if (from_host > 0 && rank.sent_between_hosts > 0) all.only_leaders_cross = false;
      all.most_between_hosts = std::max(all.most_between_hosts, from_host += rank.sent_between_hosts);
    }
    return all;
  }

 private:
  bool work(int index) {
    Rank& rank = ranks_[index];
    const Step* step = rank.due_step();
    if (step == nullptr || takes_message(step->action)) return false;
    rank.apply(*step, nullptr);
    rank.depth_after_steps.push_back(rank.depth_after_steps.back());
    return true;
  }

  bool send(int index) {
    Rank& sender = ranks_[index];
    const Send* send = sender.due_send();
    if (send == nullptr) return false;
    const auto targets = std::span(sender.schedule.targets).subspan(send->first_target, send->target_count);
    for (const int target : targets) {
      const Step* step = ranks_[target].due_step();
      if (step == nullptr || !takes_message(step->action) || step->source != index) return false;
      if (step->size != send->size) throw Fault{"a message has another size than its step"};
    }
    const int depth = sender.depth_after_steps[send->round.steps_before] + 1;
    for (const int target : targets) {
      Rank& receiver = ranks_[target];
      receiver.apply(*receiver.due_step(), sender.at(send->from, send->size));
      receiver.depth_after_steps.push_back(std::max(receiver.depth_after_steps.back(), depth));
      receiver.received += send->size;
      ++receiver.messages;
      ++sender.messages;
      sender.sent += send->size;
      if (topology_.host_of(target) != topology_.host_of(index)) sender.sent_between_hosts += send->size;
      stirred_.push_back(target);
    }
    ++sender.next_send;
    stirred_.push_back(index);
    return true;
  }

  const Topology& topology_;
  std::vector<Rank> ranks_;
  std::vector<int> stirred_;
};

}  // namespace

Simulation simulate(const std::vector<Call>& calls, const Topology& topology, const Thresholds& thresholds,
                    unsigned order) {
  Simulator simulator(calls, topology, thresholds);
  try {
    simulator.run(order);
  } catch (const Fault& fault) {
    return {.fault = fault.what};
  }
  return simulator.summary();
}

}  // namespace farside::collective::testing
