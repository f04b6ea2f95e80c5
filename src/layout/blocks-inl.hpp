// Moving one run, with instructions chosen by its length. Part of movers.cpp, and compiled once for each target.

HWY_BEFORE_NAMESPACE();
namespace farside::layout::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// Plain code moves 16 bytes at once on every machine that Farside runs on.
constexpr Bytes widest_move = HWY_TARGET == HWY_SCALAR ? 16 : HWY_MAX_BYTES;
/// From here on, the C library's ways with alignment and caches repay the call.
constexpr Bytes memcpy_length = 2048;

HWY_INLINE const std::uint8_t* lanes(const std::byte* at) { return reinterpret_cast<const std::uint8_t*>(at); }
HWY_INLINE std::uint8_t* lanes(std::byte* at) { return reinterpret_cast<std::uint8_t*>(at); }

/// Where a byte lies on each side, given its place in the layout and in the stream.
template <Direction direction>
struct Sides {
  static HWY_INLINE Bytes to(Bytes place, Bytes packed) { return direction == Direction::pack ? packed : place; }
  static HWY_INLINE Bytes from(Bytes place, Bytes packed) { return direction == Direction::unpack ? packed : place; }
};

template <Bytes width>
struct Exactly {
  HWY_INLINE void operator()(std::byte* to, const std::byte* from) const {
    if constexpr (width <= 16) {
      std::memcpy(to, from, width);
    } else if constexpr (width <= widest_move) {
      const hn::CappedTag<std::uint8_t, width> d;
      hn::StoreU(hn::LoadU(d, lanes(from)), d, lanes(to));
    } else {
      Exactly<width / 2>()(to, from);
      Exactly<width / 2>()(to + width / 2, from + width / 2);
    }
  }
};

/// A run of `head` to `head + tail` bytes, as two moves that may overlap.
template <Bytes head, Bytes tail = head>
struct BothEnds {
  Bytes length;
  HWY_INLINE void operator()(std::byte* to, const std::byte* from) const {
    Exactly<head>()(to, from);
    Exactly<tail>()(to + length - tail, from + length - tail);
  }
};

#if HWY_TARGET <= HWY_AVX3
/// A run of up to 64 bytes, as one move.
struct Masked {
  Bytes length;
  HWY_INLINE void operator()(std::byte* to, const std::byte* from) const {
    const __mmask64 mask = _bzhi_u64(~std::uint64_t{0}, length);
    _mm512_mask_storeu_epi8(to, mask, _mm512_maskz_loadu_epi8(mask, from));
  }
};
#endif

/// A run of more than 64 bytes. All stores but the first and last are aligned.
struct Long {
  Bytes length;
  HWY_INLINE void operator()(std::byte* to, const std::byte* from) const {
    constexpr Exactly<64> move;
    move(to, from);
    for (Bytes at = 64 - static_cast<Bytes>(reinterpret_cast<std::uintptr_t>(to) % 64); at < length - 64; at += 64) {
      move(to + at, from + at);
    }
    move(to + length - 64, from + length - 64);
  }
};

struct Huge {
  Bytes length;
  HWY_INLINE void operator()(std::byte* to, const std::byte* from) const { std::memcpy(to, from, length); }
};

/// Only loops of these repay unrolling.
template <class Move>
constexpr bool is_short = !std::is_same_v<Move, Long> && !std::is_same_v<Move, Huge>;

/// Calls `loop` with the best way to move runs of this length.
/// Where they are `uncached`, no move may reach into a line that its run does not.
template <class Loop>
HWY_INLINE void with_move(Bytes length, [[maybe_unused]] bool uncached, Loop loop) {
  if (length == 8) return loop(Exactly<8>());
  if (length == 4) return loop(Exactly<4>());
  if (length == 16) return loop(Exactly<16>());
  if (length < 16) {
    if (length > 12) return loop(BothEnds<8>{length});
    if (length > 8) return loop(BothEnds<8, 4>{length});
    if (length > 4) return loop(BothEnds<4>{length});
    if (length == 3) return loop(BothEnds<2, 1>{length});
    return length == 2 ? loop(Exactly<2>()) : loop(Exactly<1>());
  }
  if (length <= 24) return loop(BothEnds<16, 8>{length});
  if (length < 32) return loop(BothEnds<16>{length});
  if (length == 32) return loop(Exactly<32>());
#if HWY_TARGET <= HWY_AVX3
  // Two wide stores take up to twice as long, by their alignment. But a masked move fetches all that it spans.
  if (length < 64 && !uncached) return loop(Masked{length});
#else
  if (length <= 48) return loop(BothEnds<32, 16>{length});
#endif
  if (length < 64) return loop(BothEnds<32>{length});
  if (length == 64) return loop(Exactly<64>());
  if (length <= 128) return loop(BothEnds<64>{length});
  return length < memcpy_length ? loop(Long{length}) : loop(Huge{length});
}

/// One of many runs whose lengths cannot be predicted.
HWY_INLINE void move_any(std::byte* to, const std::byte* from, Bytes length) {
  if (length > 64) return length < memcpy_length ? Long{length}(to, from) : Huge{length}(to, from);
#if HWY_TARGET <= HWY_AVX3
  Masked{length}(to, from);
#else
  if (length >= 8) {
    if (length > 32) return BothEnds<32>{length}(to, from);
    return length > 16 ? BothEnds<16>{length}(to, from) : BothEnds<8>{length}(to, from);
  }
  if (length >= 4) return BothEnds<4>{length}(to, from);
  return length > 1 ? BothEnds<2>{length}(to, from) : Exactly<1>()(to, from);
#endif
}

/// A grid, run by run.
HWY_NOINLINE void move_runs(std::byte* to, Steps to_steps, const std::byte* from, Steps from_steps, const Grid& grid) {
  const std::int64_t columns = grid.columns;
  const std::int64_t rows = grid.rows;
  // Loads a whole number of pages apart compete for one cache set, and are quicker one at a time.
  const std::int64_t unrolled_from = from_steps.column % 4096 == 0 ? INT64_MAX : 4;
  const bool uncached = columns * rows * std::max(std::abs(to_steps.column), std::abs(from_steps.column)) > 1 << 20;
  with_move(grid.length, uncached, [&](auto move) HWY_ATTR {
    for (std::int64_t row = 0; row < rows; ++row) {
      std::byte* out = to + row * to_steps.row;
      const std::byte* in = from + row * from_steps.row;
      std::int64_t left = columns;
      if constexpr (is_short<decltype(move)>) {
        for (; left >= unrolled_from; left -= 4, out += 4 * to_steps.column, in += 4 * from_steps.column) {
#pragma GCC unroll 4
          for (int i = 0; i < 4; ++i) move(out + i * to_steps.column, in + i * from_steps.column);
        }
      }
      for (; left > 0; --left, out += to_steps.column, in += from_steps.column) move(out, in);
    }
  });
}

/// Copies of a list of runs of one length, which lie `packed_step` apart in the stream.
template <Direction direction>
HWY_NOINLINE void move_listed(std::byte* to, const std::byte* from, std::span<const Bytes> offsets, Bytes length,
                              Bytes packed_step, const Copies& copies = one_copy) {
  using Side = Sides<direction>;
  with_move(length, false, [&, copies](auto move) HWY_ATTR {
    const Bytes* end = offsets.data() + offsets.size();
    for (std::int64_t copy = 0; copy < copies.count; ++copy) {
      const Bytes packed = copy * std::ssize(offsets) * packed_step;
      std::byte* out = to + Side::to(copies[copy], packed);
      const std::byte* in = from + Side::from(copies[copy], packed);
      const Bytes* next = offsets.data();
      if constexpr (is_short<decltype(move)>) {
        for (; end - next >= 4; next += 4, out += Side::to(0, 4 * packed_step), in += Side::from(0, 4 * packed_step)) {
          const std::array places{next[0], next[1], next[2], next[3]};
#pragma GCC unroll 4
          for (int i = 0; i < 4; ++i)
            move(out + Side::to(places[i], i * packed_step), in + Side::from(places[i], i * packed_step));
        }
      }
      for (; next != end; ++next, out += Side::to(0, packed_step), in += Side::from(0, packed_step)) {
        const Bytes place = *next;
        move(out + Side::to(place, 0), in + Side::from(place, 0));
      }
    }
  });
}

}  // namespace
}  // namespace farside::layout::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
