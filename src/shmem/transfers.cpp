#include "shmem/transfers.hpp"

#include "shmem/atomics.hpp"
#include "shmem/checking.hpp"
#include "shmem/strided.hpp"
#include "shmem/world.hpp"

namespace farside::shmem {
namespace {

void move_data(World& world, const Transfer& transfer, int pe) {
  const Shape& shape = transfer.shape;
  const layout::Layout block = layout::Layout::run(bytes_in(shape.block, shape.element));
  layout::Destination to{static_cast<std::byte*>(transfer.dest),
                         strided(block, shape.count, shape.dest_stride, shape.element, "dst")};
  layout::Source from{static_cast<const std::byte*>(transfer.source),
                      strided(block, shape.count, shape.source_stride, shape.element, "sst")};
  const bool puts = transfer.direction == Direction::put;
  const Place place = puts ? world.segments().locate("dest", to.base, to.array.end(), Use::write)
                           : world.segments().locate("source", from.base, from.array.end(), Use::read);
  if (from.base == nullptr || to.base == nullptr) fail(Fault::buffer, "{} is null", puts ? "source" : "dest");
  if (place.segment == nullptr) return layout::copy(from, to, 0, from.array.size());
  checked::transfer(world, transfer, pe, place, puts ? to.array : from.array, puts ? from : layout::Source(to));

  // Not through the window, which may put a large copy off until the next flush.
  if (std::byte* base = place.segment->bases()[pe]) {
    if (puts) to.base = base + place.offset;
    if (!puts) from.base = base + place.offset;
    return layout::copy(from, to, 0, from.array.size());
  }

  rma::Window& window = place.segment->window();
  rma::Completion done;
  rma::Completion* awaited = transfer.waits == Waits::yes ? &done : nullptr;
  if (puts) window.put(from, {pe, place.offset, to.array}, awaited);
  if (!puts) window.get(to, {pe, place.offset, from.array}, awaited);
  if (world.is_near(pe)) window.flush(pe);  // or a store into one of its mapped segments could overtake this
  world.fabric().wait_until([&] { return done.done(); });
}

layout::Op op_of(const Signal& signal) {
  if (signal.op == SHMEM_SIGNAL_SET) return layout::Op::replace;
  if (signal.op == SHMEM_SIGNAL_ADD) return layout::Op::sum;
  fail(Fault::operation, "sig_op is {}, which is neither SHMEM_SIGNAL_SET nor SHMEM_SIGNAL_ADD", signal.op);
}

void put_with_signal(World& world, const Transfer& transfer, int pe) {
  const Signal& signal = *transfer.signal;
  const Update update{.op = op_of(signal), .width = sizeof signal.value, .operand = &signal.value};
  const Place flag = world.segments().locate_words("sig_addr", signal.address, update.width, 1, Use::write);
  if (transfer.shape.block > 0) move_data(world, transfer, pe);
  if (transfer.shape.block == 0) checked::update(world, update, flag, pe, transfer.ctx);
  if (!world.keeps_order()) world.quiet(pe);
  apply(world, update, flag, pe);
  if (transfer.waits == Waits::yes) world.push(pe);
}

}  // namespace

void perform(const Transfer& transfer) noexcept {
  in_world([&](World& world) {
    const int pe = world.world_pe(transfer.ctx, transfer.pe);
    if (transfer.signal != nullptr) return put_with_signal(world, transfer, pe);
    if (transfer.shape.block > 0 && transfer.shape.count > 0) move_data(world, transfer, pe);
    if (transfer.direction == Direction::get) world.keep_moving();
  });
}

}  // namespace farside::shmem
