#include "layout/reduce.hpp"

#include <algorithm>
#include <array>

#include "layout/elements.hpp"
#include "layout/transfer.hpp"

namespace farside::layout {
namespace {

template <Op op>
void choose(std::byte* out, const std::byte* a, const std::byte* b, Bytes size) noexcept {
  const std::byte* chosen = op == Op::replace ? b : a;
  if (out != chosen) copy_bytes(out, chosen, size);
}

template <Op op, class T>
constexpr Combiner find() {
  if constexpr (op == Op::no_op || op == Op::replace)
    return choose<op>;
  else if constexpr (has_operation<T>(op))
    return combine_singly<op, T>;
  else
    return nullptr;
}

template <std::size_t... i>
constexpr std::array<Combiner, sizeof...(i)> all(std::index_sequence<i...>) {
  return {find<static_cast<Op>(i / element_kinds), std::tuple_element_t<i % element_kinds, ElementTypes>>()...};
}

constexpr auto combiners = all(std::make_index_sequence<op_kinds * element_kinds>());
constexpr auto sizes = std::apply([](auto... x) { return std::array{Bytes{sizeof x}...}; }, ElementTypes{});

}  // namespace

Bytes size_of(Element element) noexcept { return sizes[static_cast<int>(element)]; }

Combiner combiner(Op op, Element element) noexcept {
  return combiners[static_cast<int>(op) * element_kinds + static_cast<int>(element)];
}

void reduce(Op op, Element element, std::span<const std::byte> packed, const Destination& to, Bytes offset) noexcept {
  if (op == Op::no_op) return;
  if (op == Op::replace) return unpack(packed, to, offset);
  const Combiner combine = combiner(op, element);
  if (to.array.dense())
    return combine(to.first_byte() + offset, to.first_byte() + offset, packed.data(), std::ssize(packed));
  std::array<std::byte, 3840> tile;
  for (std::size_t done = 0; done < packed.size(); done += tile.size()) {
    const std::span part(tile.data(), std::min(tile.size(), packed.size() - done));
    pack(to, offset + done, part);
    combine(part.data(), part.data(), packed.data() + done, std::ssize(part));
    unpack(part, to, offset + done);
  }
}

void reduce(Op op, Element element, const Source& from, const Destination& to, Bytes offset, Bytes size) noexcept {
  if (op == Op::no_op) return;
  if (op == Op::replace) return copy(from, to, offset, size);
  if (from.array.dense()) return reduce(op, element, std::span(from.first_byte() + offset, size), to, offset);
  std::array<std::byte, 3840> tile;
  for (Bytes done = 0; done < size; done += tile.size()) {
    const std::span part(tile.data(), std::min<Bytes>(tile.size(), size - done));
    pack(from, offset + done, part);
    reduce(op, element, part, to, offset + done);
  }
}

}  // namespace farside::layout
