// The part of a lane that lets a receiver read a large send out of the sender's private memory.
#include "collective/engine.hpp"
#include "collective/lane.hpp"
#include "fabric/huge_pages.hpp"

namespace farside::collective {

/// Slots take two copies, but on two cores. One system call is quicker only if the sender has other copies to make:
/// as many as it has receivers, or any at all where the kernel has few pages to pin.
bool Lane::is_worth_fetching(std::span<const std::byte> data, std::span<const int> targets) {
  constexpr std::size_t least_scattered = 256 << 10;
  constexpr std::size_t least_in_huge_pages = 2 << 20;
  if (data.size() < least_scattered || targets.size() > 1 ||
      !stream(targets[0]).peer().neighbour()->mailbox().reads_all.load(std::memory_order_relaxed)) {
    return false;
  }
  const Schedule& schedule = *first_->schedule_;
  if ((first_->kind_ == Kind::scatter || first_->kind_ == Kind::scatterv) && schedule.sends.size() > 1) return true;
  return data.size() >= least_in_huge_pages && !schedule.steps.empty() && fabric::is_in_huge_pages(data);
}

/// False if the kernel refuses. The sender is then asked for a slot's worth, which the next call applies.
bool Lane::fetch(const Step& step, const std::byte* there, Bytes size, Stream& from) {
  if (std::exchange(refused_, false)) {
    apply(step, served_->data, size);
    engine_.staging().release(*std::exchange(served_, nullptr));
    return true;
  }
  const Cursor to = first_->cursor(step.to, step_offset_);
  const bool direct = step.action == Action::receive && to.dense();
  std::vector<std::byte> aside = direct ? std::vector<std::byte>() : engine_.take_scratch(size);
  fabric::Neighbour& owner = *from.peer().neighbour();
  const iovec part{const_cast<std::byte*>(there), static_cast<std::size_t>(size)};
  refused_ = !owner.read(owner.visit(), {direct ? to.address() : aside.data(), part.iov_len}, {&part, 1});
  if (refused_) {
    if (!owner.single_copy()) engine_.fabric().self().mailbox().reads_all = false;
    const Reference wanted{{from.peer().rank(), reinterpret_cast<std::uintptr_t>(there)},
                           std::min(size, Slot::capacity)};
    post_notice(from, Content::refused, &wanted, sizeof wanted);
  } else if (!direct) {
    apply(step, aside.data(), size);
  }
  if (!direct) engine_.return_scratch(std::move(aside));
  return !refused_;
}

void Lane::serve(const Reference& part, Stream& to) {
  Slot& slot = engine_.staging().take(1);
  std::memcpy(slot.data, reinterpret_cast<const std::byte*>(part.address.offset), part.size);
  const Reference answer{slot.address, part.size};
  post_notice(to, Content::served, &answer, sizeof answer);
}

}  // namespace farside::collective
