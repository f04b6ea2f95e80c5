// The nodes of the normal form. Only this folder makes them; the simulator reads them too.
#pragma once

#include <vector>

#include "layout/layout.hpp"

namespace farside::layout {

/// The shape of a layout that is not dense. Positions count from the shape's lowest byte, so that layouts which
/// differ only by a shift share one Form.
struct Form {
  /// The numbers are part of the wire format.
  enum class Kind : std::uint8_t {
    stride,    ///< `count` copies of `item`, `stride` apart
    list,      ///< one copy of `item` at each of the `offsets`
    ragged,    ///< at each of the `offsets`, as many copies of `item`, `stride` apart, as `starts` has room for
    sequence,  ///< the `parts`
  };

  /// What a parent needs to know of a child, so that nothing has to descend twice into a shared one.
  struct Summary {
    std::int64_t runs;          ///< counting runs that touch as two
    Bytes first;                ///< where the stream starts
    Bytes past_last;            ///< where it would go on without a gap
    std::uint64_t length_bits;  ///< the bitwise or of all run lengths
    std::uint64_t mask;         ///< a bit for each byte if the stream only ascends, within 64 bytes; else zero
    std::uint64_t hash;
    std::int64_t entries;  ///< the size of the description, counting a shared child each time; saturates
    int depth;
  };

  // These make exactly the node asked for, without normalising. They throw for empty children and past the limits.
  static Layout make_stride(Layout item, std::int64_t count, Bytes stride);
  static Layout make_list(const Layout& item, std::span<const Layout::Block> blocks);
  static Layout make_ragged(const Layout& item, Bytes stride, std::span<const Layout::Block> blocks);
  static Layout make_sequence(std::vector<Layout> parts);

  explicit Form(Kind kind) : kind(kind) {}

  Kind kind;
  std::int64_t count = 0;  ///< of copies, blocks or parts
  Bytes stride = 0;
  Layout item;
  std::vector<Bytes> offsets;
  std::vector<Bytes> starts;  ///< where each block or part starts in the stream, and last the stream's size
  std::vector<Layout> parts;
  Summary summary{};
  /// For a long table of runs that ascend and lie close together: a bit for each byte.
  std::vector<std::uint64_t> bitmap;
  bool whole_words = false;  ///< whether the bitmap's runs start and end at multiples of 4

 private:
  class Assembly;
};

/// Whether a form is a plain table of runs, which visitors read for themselves.
inline bool is_run_table(const Form& form) noexcept {
  return form.item.dense() &&
         (form.kind == Form::Kind::list || (form.kind == Form::Kind::ragged && form.stride == form.item.size()));
}

/// The length of a run in such a table.
inline Bytes run_length(const Form& table, std::int64_t index) noexcept {
  return table.kind == Form::Kind::list ? table.item.size() : table.starts[index + 1] - table.starts[index];
}

/// The summary of a layout that is not empty, dense or not.
Form::Summary summary_of(const Layout& layout) noexcept;

/// Whether the layouts differ at most by a shift.
bool same_shape(const Layout& a, const Layout& b) noexcept;

/// The mask of `count` copies of a shape with `mask`, `stride` apart; all of them must lie within 64 bytes.
inline std::uint64_t repeat_mask(std::uint64_t mask, std::int64_t count, Bytes stride) noexcept {
  std::int64_t done = 1;
  for (; 2 * done <= count; done *= 2) mask |= mask << (done * stride);
  return mask | mask << ((count - done) * stride);
}

/// `count` ones, from 1 to 64.
inline std::uint64_t low_bits(std::int64_t count) noexcept { return ~std::uint64_t{0} >> (64 - count); }

[[noreturn]] void fail_too_large();

/// `value`, which must be within max_bytes of zero.
inline Bytes bounded(Bytes value) {
  if (value > max_bytes || value < -max_bytes) fail_too_large();
  return value;
}

inline Bytes bounded_product(Bytes a, Bytes b) {
  Bytes product = 0;
  if (__builtin_mul_overflow(a, b, &product)) fail_too_large();
  return bounded(product);
}

}  // namespace farside::layout
