// Moving many short runs at once, with a mask that has a bit for each byte. Only AVX-512 can store under such a mask
// without touching the gaps, and Highway does not expose its expanding shuffle, so these use intrinsics.
// Part of movers.cpp, and compiled once for each target.

#if HWY_TARGET <= HWY_AVX3
HWY_BEFORE_NAMESPACE();
namespace farside::layout::HWY_NAMESPACE {
namespace {

/// Whether the target can close and open gaps. Without VBMI2 it can only between whole words, where `bits`, the
/// bitwise or of all lengths and addresses, allows.
template <Direction direction>
HWY_INLINE bool can_shuffle(std::uint64_t bits) {
  return direction == Direction::mirror || HWY_TARGET == HWY_AVX3_DL || bits % 4 == 0;
}

HWY_INLINE std::uint64_t first_bits(Bytes count) { return _bzhi_u64(~std::uint64_t{0}, count); }

#if HWY_TARGET == HWY_AVX3_DL
HWY_INLINE __m512i close_gaps(__m512i bytes, std::uint64_t mask) {
  return _mm512_mask_compress_epi8(bytes, mask, bytes);
}
HWY_INLINE __m512i open_gaps(__m512i bytes, std::uint64_t mask) { return _mm512_mask_expand_epi8(bytes, mask, bytes); }
#else
HWY_INLINE __mmask16 word_mask(std::uint64_t mask) { return _pext_u64(mask, 0x1111111111111111); }
HWY_INLINE __m512i close_gaps(__m512i bytes, std::uint64_t mask) {
  return _mm512_mask_compress_epi32(bytes, word_mask(mask), bytes);
}
HWY_INLINE __m512i open_gaps(__m512i bytes, std::uint64_t mask) {
  return _mm512_mask_expand_epi32(bytes, word_mask(mask), bytes);
}
#endif

/// Moves the bytes that a mask picks from 64 bytes of the layout. Then it advances by `step` in the layout, and by
/// the bytes moved in the stream.
template <Direction direction>
HWY_INLINE void move_window(std::byte*& to, const std::byte*& from, std::uint64_t mask, Bytes step) {
  const Bytes size = _mm_popcnt_u64(mask);
  if constexpr (direction == Direction::pack) {
    _mm512_mask_storeu_epi8(to, first_bits(size), close_gaps(_mm512_maskz_loadu_epi8(mask, from), mask));
  } else if constexpr (direction == Direction::unpack) {
    _mm512_mask_storeu_epi8(to, mask, open_gaps(_mm512_maskz_loadu_epi8(first_bits(size), from), mask));
  } else {
    _mm512_mask_storeu_epi8(to, mask, _mm512_maskz_loadu_epi8(mask, from));
  }
  to += direction == Direction::pack ? size : step;
  from += direction == Direction::unpack ? size : step;
}

/// The side whose cache lines the windows follow.
template <Direction direction>
HWY_INLINE std::uintptr_t leading_address(const std::byte* to, const std::byte* from) {
  return reinterpret_cast<std::uintptr_t>(direction == Direction::pack ? from : to);
}

HWY_INLINE std::uint64_t bits_from(std::uint64_t low, std::uint64_t high, Bytes shift) {
  return static_cast<std::uint64_t>((__uint128_t{high} << 64U | low) >> (shift & 63));
}

/// The masks of a pattern that repeats every `period` bytes, at most 64.
class PeriodicMasks {
 public:
  PeriodicMasks(std::uint64_t mask, Bytes period) : period_(period), advance_(64U % static_cast<unsigned>(period)) {
    __uint128_t pattern = mask;
    for (Bytes done = period; done < 128; done *= 2) pattern |= pattern << done;
    low_ = static_cast<std::uint64_t>(pattern);
    high_ = static_cast<std::uint64_t>(pattern >> 64U);
  }

  [[nodiscard]] HWY_INLINE std::uint64_t first() const { return low_; }
  HWY_INLINE void seek(Bytes place) { phase_ = static_cast<unsigned>(place) % static_cast<unsigned>(period_); }
  HWY_INLINE std::uint64_t next() {
    const std::uint64_t mask = bits_from(low_, high_, phase_);
    phase_ += advance_;
    phase_ -= phase_ >= period_ ? period_ : 0;
    return mask;
  }

 private:
  std::uint64_t low_;
  std::uint64_t high_;
  Bytes period_;
  Bytes advance_;
  Bytes phase_ = 0;
};

/// The masks of a table's bitmap, from byte `start` on.
class BitmapMasks {
 public:
  BitmapMasks(const Form& table, Bytes start) : word_(table.bitmap.data()), bit_(start) {}

  [[nodiscard]] HWY_INLINE std::uint64_t first() const {
    return bits_from(word_[bit_ / 64], word_[bit_ / 64 + 1], bit_);
  }
  HWY_INLINE void seek(Bytes place) { word_ += (bit_ + place) / 64, bit_ = (bit_ + place) % 64; }
  HWY_INLINE std::uint64_t next() {
    ++word_;
    return bits_from(word_[-1], word_[0], bit_);
  }

 private:
  const std::uint64_t* word_;
  Bytes bit_;
};

/// Moves what the masks pick from `span` bytes of the layout, one cache line at a time.
template <Direction direction, class Masks>
HWY_INLINE void sweep(std::byte* to, const std::byte* from, Bytes span, Masks masks) {
  const Bytes head = std::min<Bytes>(span, 64 - leading_address<direction>(to, from) % 64);
  move_window<direction>(to, from, masks.first() & first_bits(head), head);
  masks.seek(head);
  for (span -= head; span >= 64; span -= 64) move_window<direction>(to, from, masks.next(), 64);
  if (span > 0) move_window<direction>(to, from, masks.next() & first_bits(span), 0);
}

/// Moves `count` copies, `stride` apart, of the shape with this mask. Returns false, having done nothing, where the
/// target cannot or where plain moves are quicker.
template <Direction direction>
HWY_INLINE bool move_masked(std::byte* to, const std::byte* from, std::uint64_t mask, std::int64_t count,
                            Bytes stride) {
  const std::uint64_t edges = mask ^ (mask << 1U);
  const Bytes span = std::bit_width(mask);
  const std::int64_t runs = _mm_popcnt_u64(mask & edges);
  if (!can_shuffle<direction>((edges & 0xeeeeeeeeeeeeeeee) != 0)) return false;
  if (stride >= span && stride <= 24 * runs && stride <= 48 && count >= 16 &&
      can_shuffle<direction>(stride | leading_address<direction>(to, from))) {
    sweep<direction>(to, from, (count - 1) * stride + span, PeriodicMasks(mask, stride));
    return true;
  }
  if (runs == 1) return false;
  for (; count > 0; --count) move_window<direction>(to, from, mask, stride);
  return true;
}

}  // namespace
}  // namespace farside::layout::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
