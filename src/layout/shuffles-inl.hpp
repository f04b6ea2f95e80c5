// Transposes, and picking every second, third or fourth element. Part of movers.cpp, and compiled once for each target.

HWY_BEFORE_NAMESPACE();
namespace farside::layout::HWY_NAMESPACE {
namespace {

#if HWY_TARGET != HWY_SCALAR

// Vectors lie in plain arrays: std::array's constructor is not compiled for the target.

/// Whole vectors of runs of 4, 8 or 16 bytes.
template <Bytes length>
struct Cells {
  using Tag = hn::ScalableTag<std::conditional_t<length == 4, std::uint32_t, std::uint64_t>>;
  using Vector = hn::Vec<Tag>;
  static constexpr int side = HWY_MAX_BYTES / length;

  /// The cells at even, or at odd places, of `low` and then of `high`.
  template <bool odd>
  static HWY_INLINE Vector alternate(Vector low, Vector high) {
    const Tag d;
    if constexpr (length < 16) {
      return odd ? hn::ConcatOdd(d, high, low) : hn::ConcatEven(d, high, low);
    } else {
#if HWY_TARGET <= HWY_AVX3
      return Vector{_mm512_maskz_shuffle_i64x2(0xff, low.raw, high.raw, odd ? 0xdd : 0x88)};
#else
      return odd ? hn::ConcatUpperUpper(d, high, low) : hn::ConcatLowerLower(d, high, low);
#endif
    }
  }

  /// Mirrors a square of cells in its diagonal: each round rotates the bits of a cell's index by one.
  static HWY_INLINE void transpose(std::byte* to, Bytes to_pitch, const std::byte* from, Bytes from_pitch) {
    const hn::ScalableTag<std::uint8_t> bytes;
    Vector lines[side];
#pragma GCC unroll 16
    for (int i = 0; i < side; ++i) lines[i] = hn::BitCast(Tag(), hn::LoadU(bytes, lanes(from + i * from_pitch)));
#pragma GCC unroll 4
    for (int round = 1; round < side; round *= 2) {
      Vector next[side];
#pragma GCC unroll 8
      for (int i = 0; i < side / 2; ++i) {
        next[i] = alternate<false>(lines[2 * i], lines[2 * i + 1]);
        next[side / 2 + i] = alternate<true>(lines[2 * i], lines[2 * i + 1]);
      }
#pragma GCC unroll 16
      for (int i = 0; i < side; ++i) lines[i] = next[i];
    }
#pragma GCC unroll 16
    for (int i = 0; i < side; ++i) hn::StoreU(hn::BitCast(bytes, lines[i]), bytes, lanes(to + i * to_pitch));
  }
};

/// `to` is dense along its rows, and `from` along its columns. The last squares overlap those before them.
template <Bytes length>
bool transpose_squares(std::byte* to, Bytes to_pitch, const std::byte* from, Bytes from_pitch, const Grid& grid) {
  constexpr std::int64_t side = Cells<length>::side;
  if (side == 1 || grid.rows < side || grid.columns < side) return false;
  constexpr std::int64_t band = 128 / length;
  const std::int64_t rows = grid.rows;
  const std::int64_t columns = grid.columns;
  for (std::int64_t top = 0; top < rows; top += band) {
    for (std::int64_t left = 0; left < columns; left += side) {
      const std::int64_t column = std::min(left, columns - side);
      for (std::int64_t next = top; next < std::min(top + band, rows); next += side) {
        const std::int64_t row = std::min(next, rows - side);
        Cells<length>::transpose(to + row * to_pitch + column * length, to_pitch,
                                 from + column * from_pitch + row * length, from_pitch);
      }
    }
  }
  return true;
}

/// Packs every `period`th element, reading the gaps between them but not the one after the last. Returns how many
/// it did.
template <class T, int period>
std::int64_t pick_every(std::byte* to, const std::byte* from, std::int64_t count) {
  const hn::ScalableTag<T> d;
  constexpr std::int64_t step = hn::MaxLanes(d);
  std::int64_t done = 0;
  for (; done + step < count; done += step) {
    hn::Vec<decltype(d)> v[4];
    const T* in = reinterpret_cast<const T*>(from) + done * period;
    if constexpr (period == 2) hn::LoadInterleaved2(d, in, v[0], v[1]);
    if constexpr (period == 3) hn::LoadInterleaved3(d, in, v[0], v[1], v[2]);
    if constexpr (period == 4) hn::LoadInterleaved4(d, in, v[0], v[1], v[2], v[3]);
    hn::StoreU(v[0], d, reinterpret_cast<T*>(to) + done);
  }
  return done;
}

template <class T>
std::int64_t pick_every(std::byte* to, const std::byte* from, Bytes stride, std::int64_t count) {
  if (stride == 2 * sizeof(T)) return pick_every<T, 2>(to, from, count);
  if (stride == 3 * sizeof(T)) return pick_every<T, 3>(to, from, count);
  return stride == 4 * sizeof(T) ? pick_every<T, 4>(to, from, count) : 0;
}

#endif

/// Packs as much of a row of runs as shuffles can, and returns how many runs that was.
HWY_INLINE std::int64_t pick_interleaved([[maybe_unused]] std::byte* to, [[maybe_unused]] const std::byte* from,
                                         [[maybe_unused]] Bytes stride, [[maybe_unused]] const Grid& row) {
  // A thread sanitizer would object to reading gaps that another thread writes.
#if HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_AVX3_DL && !HWY_IS_TSAN
  if (row.length == 1) return pick_every<std::uint8_t>(to, from, stride, row.columns);
  if (row.length == 2) return pick_every<std::uint16_t>(to, from, stride, row.columns);
  if (row.length == 4) return pick_every<std::uint32_t>(to, from, stride, row.columns);
#endif
  return 0;
}

/// A grid in tiles, each along its longer side. Each cache line is used up while it is at hand, whichever way the
/// runs lie, and short rows cost no short loops.
HWY_NOINLINE void move_tiles(std::byte* to, Steps to_steps, const std::byte* from, Steps from_steps, const Grid& grid) {
  constexpr std::int64_t side = 32;
  const std::int64_t width = grid.rows < 8 ? 8 * side : side;
  for (std::int64_t row = 0; row < grid.rows; row += side) {
    for (std::int64_t column = 0; column < grid.columns; column += width) {
      const Grid tile{grid.length, std::min(width, grid.columns - column), std::min(side, grid.rows - row)};
      std::byte* out = to + row * to_steps.row + column * to_steps.column;
      const std::byte* in = from + row * from_steps.row + column * from_steps.column;
      if (tile.columns >= std::min<std::int64_t>(tile.rows, 8)) {
        move_runs(out, to_steps, in, from_steps, tile);
      } else {
        move_runs(out, turned(to_steps), in, turned(from_steps), turned(tile));
      }
    }
  }
}

/// A grid whose runs lie close along the rows of `to`, and along the columns of `from`.
HWY_INLINE void transpose(std::byte* to, Steps to_steps, const std::byte* from, Steps from_steps, const Grid& grid) {
#if HWY_TARGET != HWY_SCALAR
  if (to_steps.column == grid.length && from_steps.row == grid.length) {
    if (grid.length == 4 && transpose_squares<4>(to, to_steps.row, from, from_steps.column, grid)) return;
    if (grid.length == 8 && transpose_squares<8>(to, to_steps.row, from, from_steps.column, grid)) return;
    if (grid.length == 16 && transpose_squares<16>(to, to_steps.row, from, from_steps.column, grid)) return;
  }
#endif
  move_tiles(to, to_steps, from, from_steps, grid);
}

}  // namespace
}  // namespace farside::layout::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
