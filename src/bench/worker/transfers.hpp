// Timing and checking puts, gets and atomics, for MPI and OpenSHMEM alike.
#pragma once

#include <algorithm>

#include "bench/worker/harness.hpp"

namespace farside::bench {

/// Memory that the other ranks can reach.
template <class Word>
class Region {
 public:
  /// Cases work from this word on, so that their data start neither on a page nor at the region's edge.
  static constexpr std::int64_t first = 1152;

  virtual ~Region() = default;

  /// Collective, outside an epoch. Hands over this rank's words from `first` on, while no other rank touches them.
  virtual void visit(const std::function<void(Word*)>& visitor) = 0;
  /// Collective. In between, ranks may access each other.
  virtual void open() {}
  virtual void close() {}

  /// Times `step` inside an epoch.
  template <class Step>
  Samples time_of(Harness& harness, bool active, Step step) {
    open();
    Samples samples = harness.time_of(active, step);
    close();
    return samples;
  }

  /// Sets `count` words to `factor` times 1, 2, 3 and so on, with a zero on either side.
  void fill(std::int64_t count, std::int64_t factor) {
    visit([&](Word* words) {
      words[-1] = words[count] = 0;
      number(words, count, factor);
    });
  }

  /// Whether they are so.
  bool holds(std::int64_t count, std::int64_t factor) {
    bool right = false;
    visit([&](Word* words) { right = words[-1] == 0 && words[count] == 0 && numbered(words, count, factor); });
    return right;
  }

  static void number(Word* words, std::int64_t count, std::int64_t factor) {
    for (std::int64_t i = 0; i < count; ++i) words[i] = static_cast<Word>((i + 1) * factor);
  }

  static bool numbered(const Word* words, std::int64_t count, std::int64_t factor) {
    for (std::int64_t i = 0; i < count; ++i) {
      if (words[i] != static_cast<Word>((i + 1) * factor)) return false;
    }
    return true;
  }
};

enum class Effect : std::uint8_t { put, get, add };

/// One timed step: `burst` operations of `words` each, side by side, and then their completion.
struct Traffic {
  int words = 1;
  int burst = 1;
  bool both_ways = false;

  /// What a burst for bandwidth adds up to, unless one operation is larger.
  static constexpr std::int64_t burst_bytes = 4 << 20;

  static Traffic single(std::int64_t bytes) { return {static_cast<int>(bytes / 8)}; }
  static Traffic stream(std::int64_t bytes, bool both_ways) {
    return {static_cast<int>(bytes / 8), static_cast<int>(std::clamp<std::int64_t>(burst_bytes / bytes, 1, 64)),
            both_ways};
  }
  static Traffic small_burst() { return {1, 64}; }

  [[nodiscard]] std::int64_t all_words() const { return std::int64_t{words} * burst; }
  [[nodiscard]] double bytes() const { return static_cast<double>(all_words()) * (both_ways ? 16 : 8); }
};

/// The words that a region needs for any traffic of the part's sizes: an even number.
inline std::int64_t words_for(const Part& part) {
  return Region<long>::first +
         std::max(Traffic::burst_bytes, *std::max_element(part.sizes.begin(), part.sizes.end())) / 8 / 2 * 2 + 2;
}

/// `issue(local, words, at, rank)` starts one operation on word `at`, counted from `first`; `complete(rank)` ends all.
template <class Word, class Issue, class Complete>
Result transfer(Harness& harness, Region<Word>& region, Effect effect, Traffic traffic, Issue issue,
                Complete complete) {
  const std::int64_t count = traffic.all_words();
  const bool issues = traffic.both_ways ? harness.in_pair() : harness.is_origin();
  const bool receives = traffic.both_ways ? harness.in_pair() : harness.is_target();
  const int partner = harness.partner();
  // Each rank's data differ, so that an operation on the wrong rank shows.
  const std::int64_t mine = harness.team.rank + 1;
  const std::int64_t theirs = partner + 1;
  std::vector<Word> local(count);
  if (effect != Effect::get) region.number(local.data(), count, mine);
  region.fill(count, effect == Effect::get ? mine : 0);

  Word* data = local.data();
  const Samples samples = region.time_of(harness, issues, [=] {
    for (std::int64_t at = 0; at < count; at += traffic.words) issue(data + at, traffic.words, at, partner);
    complete(partner);
  });
  if (effect == Effect::get) return {samples, !issues || region.numbered(data, count, theirs)};
  return {samples, region.holds(count, !receives ? 0 : effect == Effect::add ? theirs * harness.steps() : theirs)};
}

/// `increment(expected, rank)` adds one to the first word, which holds `expected`, and returns what it found there.
template <class Word, class Increment>
Result count_up(Harness& harness, Region<Word>& region, Increment increment) {
  region.fill(1, 0);
  long expected = 0;
  long misses = 0;
  const int target = harness.part.target;
  const Samples samples = region.time_of(harness, harness.is_origin(), [&] {
    misses += increment(expected, target) != expected;
    ++expected;
  });
  return {samples, misses == 0};
}

}  // namespace farside::bench
