// Moving many short runs at once, with a mask that has a bit for each byte. Only AVX-512 can store under such a mask
// without touching the gaps, and Highway does not expose its expanding shuffle, so these use intrinsics.
// Part of movers.cpp, and compiled once for each target.

#if HWY_TARGET <= HWY_AVX3
HWY_BEFORE_NAMESPACE();
namespace farside::layout::HWY_NAMESPACE {
namespace {

/// Whether the target can close and open gaps. Without VBMI2 it can only between whole words.
template <Direction direction>
HWY_INLINE bool can_shuffle(bool whole_words) {
  return direction == Direction::mirror || HWY_TARGET == HWY_AVX3_DL || whole_words;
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
/// the bytes moved in the stream. With `roomy`, 64 bytes of the stream are still to come, which spares one mask.
template <Direction direction, bool roomy = false>
HWY_INLINE void move_window(std::byte*& to, const std::byte*& from, std::uint64_t mask, Bytes step) {
  const Bytes size = _mm_popcnt_u64(mask);
  const std::uint64_t packed = roomy ? ~std::uint64_t{0} : first_bits(size);
  if constexpr (direction == Direction::pack) {
    _mm512_mask_storeu_epi8(to, packed, close_gaps(_mm512_maskz_loadu_epi8(mask, from), mask));
  } else if constexpr (direction == Direction::unpack) {
    _mm512_mask_storeu_epi8(to, mask, open_gaps(_mm512_maskz_loadu_epi8(packed, from), mask));
  } else {
    _mm512_mask_storeu_epi8(to, mask, _mm512_maskz_loadu_epi8(mask, from));
  }
  to += direction == Direction::pack ? size : step;
  from += direction == Direction::unpack ? size : step;
}

/// The processor does not run ahead of masked moves by itself. That matters while more than this is left to do.
constexpr Bytes cached_span = 1 << 20;
HWY_INLINE void look_ahead(const std::byte* to, const std::byte* from) {
  __builtin_prefetch(from + 2048);
  __builtin_prefetch(to + 2048);
}

/// Moves a table by its bitmap. Returns false, having done nothing, where the target cannot.
template <Direction direction>
HWY_INLINE bool move_by_bitmap(std::byte* to, const std::byte* from, const RunTable& table) {
  if (table.bitmap == nullptr || table.count < 16 || !can_shuffle<direction>(table.whole_words)) return false;
  const Bytes start = table.offsets[0];
  const Bytes final_byte = table.offsets[table.count - 1] + table.length(table.count - 1) - 1;
  const std::byte* packed_end = (direction == Direction::pack ? to : from) + table.size();
  to += Sides<direction>::to(start / 64 * 64, 0);
  from += Sides<direction>::from(start / 64 * 64, 0);
  const std::uint64_t* word = table.bitmap + start / 64;
  const std::uint64_t* final_word = table.bitmap + final_byte / 64;
  std::uint64_t mask = *word & ~first_bits(start % 64);
  for (; word != final_word; mask = *++word) {
    if (final_word - word > cached_span / 64) look_ahead(to, from);
    if (direction == Direction::mirror || packed_end - (direction == Direction::pack ? to : from) >= 64) [[likely]] {
      move_window<direction, true>(to, from, mask, 64);
    } else {
      move_window<direction>(to, from, mask, 64);
    }
  }
  move_window<direction>(to, from, mask & low_bits(final_byte % 64 + 1), 0);
  return true;
}

/// Moves copies of the shape with this mask, as many at a time as fit in 64 bytes. Returns false, having done
/// nothing, where the target cannot or where plain moves are quicker.
template <Direction direction>
HWY_INLINE bool move_masked(std::byte* to, const std::byte* from, std::uint64_t mask, const Copies& copies) {
  const auto span = static_cast<Bytes>(std::bit_width(mask));
  const Bytes stride = copies.stride;
  const bool several = copies.offsets == nullptr && stride >= span && stride + span <= 64;
  const std::int64_t at_once = several ? static_cast<unsigned>(64 - span) / static_cast<unsigned>(stride) + 1 : 1;
  const std::uint64_t window = repeat_mask(mask, at_once, stride);
  const std::uint64_t edges = window ^ (window << 1U);
  const std::int64_t runs = _mm_popcnt_u64(window & edges);
  if (runs < (at_once == 2 && std::has_single_bit(static_cast<unsigned>(span)) ? 3 : 2)) return false;
  if (!can_shuffle<direction>((edges & 0xeeeeeeeeeeeeeeee) == 0)) return false;

  std::int64_t left = copies.count;
  if (const Bytes* offset = copies.offsets) {
    for (Bytes previous = 0; left > 0; --left, previous = *offset++) {
      to += Sides<direction>::to(*offset - previous, 0);
      from += Sides<direction>::from(*offset - previous, 0);
      move_window<direction>(to, from, mask, 0);
    }
    return true;
  }
  for (; left * stride > cached_span && left >= at_once; left -= at_once) {
    look_ahead(to, from);
    move_window<direction>(to, from, window, at_once * stride);
  }
  for (; left >= at_once; left -= at_once) move_window<direction>(to, from, window, at_once * stride);
  if (left > 0) move_window<direction>(to, from, window & first_bits(left * stride), 0);
  return true;
}

}  // namespace
}  // namespace farside::layout::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
