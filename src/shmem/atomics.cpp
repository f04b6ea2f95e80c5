#include "shmem/atomics.hpp"

#include "base/error.hpp"
#include "shmem/checking.hpp"
#include "shmem/world.hpp"

namespace farside::shmem {
namespace {

template <class Word>
void apply_mapped(const Update& update, std::byte* there) noexcept {
  Word operand = 0;
  Word expected = 0;
  std::memcpy(&operand, update.operand, sizeof operand);
  if (update.expected != nullptr) std::memcpy(&expected, update.expected, sizeof expected);
  const Word old = apply_by_cpu(update.op, reinterpret_cast<Word*>(there), operand,
                                update.expected != nullptr ? &expected : nullptr);
  if (update.result != nullptr) std::memcpy(update.result, &old, sizeof old);
}

void apply_through_window(World& world, const Update& update, const Place& place, int pe) {
  rma::Window& window = place.segment->window();
  const layout::Array word = layout::byte_array(static_cast<Bytes>(update.width));
  const rma::Where where{pe, place.offset, word};
  const rma::Reduction reduction{
      update.op, update.width == sizeof(std::uint64_t) ? layout::Element::uint64 : layout::Element::uint32};
  const layout::Source operand{static_cast<const std::byte*>(update.operand), word};
  const auto* expected = static_cast<const std::byte*>(update.expected);
  auto* result = static_cast<std::byte*>(update.result);
  if (const rma::Spot spot{pe, place.offset, word.size()};
      expected != nullptr ? window.try_swap(operand.base, expected, result, spot)
                          : window.try_update(reduction, operand.base, result, spot)) {
    return;
  }

  // The window keeps its own copy of an operand this small.
  rma::Completion done;
  if (expected != nullptr) {
    window.compare_and_swap(operand.base, expected, result, where);
    if (update.waits == Waits::yes) window.flush_local(pe);
  } else if (result != nullptr) {
    window.get_accumulate(reduction, operand, {result, word}, where, update.waits == Waits::yes ? &done : nullptr);
  } else {
    window.accumulate(reduction, operand, where);
  }
  if (world.is_near(pe) && place.segment->bases()[pe] == nullptr) window.flush(pe);  // as for a put
  world.fabric().wait_until([&] { return done.done(); });
}

}  // namespace

void apply(World& world, const Update& update, const Place& place, int pe) {
  std::atomic_thread_fence(std::memory_order_release);
  if (!place.segment->cpu_atomics()) return apply_through_window(world, update, place, pe);
  std::byte* there = place.segment->bases()[pe] + place.offset;
  if (update.width == sizeof(std::uint64_t)) return apply_mapped<std::uint64_t>(update, there);
  apply_mapped<std::uint32_t>(update, there);
}

void perform(const Update& update, const void* dest, int pe, shmem_ctx_t ctx) noexcept {
  in_world([&](World& world) {
    const int target = world.world_pe(ctx, pe);
    const bool reads = update.op == Op::no_op;
    const Place place =
        world.segments().locate_words(reads ? "source" : "dest", dest, update.width, 1, reads ? Use::read : Use::write);
    if (update.waits == Waits::no && update.result == nullptr) fail(Fault::buffer, "fetch is null");
    if (place.segment == nullptr) {
      std::memcpy(update.result, dest, update.width);
    } else {
      checked::update(world, update, place, target, ctx);
      apply(world, update, place, target);
      if (update.result != nullptr && update.waits == Waits::yes) checked::observe(world, dest, update.width, target);
    }
    if (update.result != nullptr && update.waits == Waits::yes) world.keep_moving();
  });
}

}  // namespace farside::shmem
