#include "layout/reduce.hpp"

#include <bit>

#include "layout/elements.hpp"
#include "layout/kernels.hpp"
#include "layout/transfer.hpp"

namespace farside::layout {
namespace {

constexpr auto element_sizes = std::apply([](auto... x) { return std::array{Bytes{sizeof x}...}; }, ElementTypes{});

/// It stays in the nearest cache, and holds a whole number of any element.
constexpr Bytes tile_size = 3840;
static_assert(std::all_of(element_sizes.begin(), element_sizes.end(),
                          [](Bytes size) { return tile_size % size == 0; }));

/// Calls `work(tile, done)` for each tile of a stream.
template <class Work>
void in_tiles(Bytes size, Work work) {
  alignas(64) std::array<std::byte, tile_size> tile;
  for (Bytes done = 0; done < size; done += tile_size)
    work(std::span(tile.data(), std::min(tile_size, size - done)), done);
}

bool runs_hold_whole_elements(const Layout& item, Bytes element_size) {
  if (item.dense()) return item.size() % element_size == 0;
  const auto size = static_cast<std::uint64_t>(element_size);
  return std::has_single_bit(size) && (item.form()->summary.length_bits & (size - 1)) == 0;
}

}  // namespace

Bytes size_of(Element element) noexcept { return element_sizes[static_cast<int>(element)]; }

Combiner combiner(Op op, Element element) noexcept {
  return (*all_combiners[target_index()])[static_cast<int>(op) * element_kinds + static_cast<int>(element)];
}

void detail::reduce_scattered(Op op, Element element, std::span<const std::byte> packed, const Destination& to,
                              Bytes offset) noexcept {
  if (op == Op::no_op) return;
  if (op == Op::replace) return unpack(packed, to, offset);
  const Combiner combine = combiner(op, element);
  const Bytes size = std::ssize(packed);
  const std::byte* operand = packed.data();
  // A call for each run pays if the runs are long, or few.
  if (has_runs_of(to.array, std::min<Bytes>(128, size / 8 + 1)) &&
      runs_hold_whole_elements(*to.array.item, size_of(element))) {
    return for_each_run(to.array, offset, size, [&](Bytes at, Bytes length) {
      combine(address(to.base, at), address(to.base, at), operand, length);
      operand += length;
      return true;
    });
  }
  in_tiles(size, [&](std::span<std::byte> tile, Bytes done) {
    pack(to, offset + done, tile);
    combine(tile.data(), tile.data(), operand + done, std::ssize(tile));
    unpack(tile, to, offset + done);
  });
}

void detail::reduce_scattered(Op op, Element element, const Source& from, const Destination& to, Bytes offset,
                              Bytes size) noexcept {
  if (op == Op::no_op) return;
  if (op == Op::replace) return copy(from, to, offset, size);
  in_tiles(size, [&](std::span<std::byte> tile, Bytes done) {
    pack(from, offset + done, tile);
    reduce(op, element, tile, to, offset + done);
  });
}

}  // namespace farside::layout
