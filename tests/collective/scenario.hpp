// A collective of all ranks, with data and a naive account of what each rank must end up with.
#pragma once

#include <random>
#include <string>
#include <vector>

#include "collective/call.hpp"

namespace farside::collective::testing {

using Word = std::uint32_t;
inline constexpr int kinds = static_cast<int>(Kind::neighbours) + 1;

struct Scenario {
  /// `words` is the size of a block, or for irregular kinds the most that one may have.
  Scenario(Kind kind, int ranks, int words, std::uint32_t seed);

  /// How many words go from one rank to another.
  [[nodiscard]] int amount(int from, int to) const;
  /// The word at `index` of the block that `from` has for `to`. Reductions sum these.
  [[nodiscard]] Word value(int from, int to, int index) const;
  /// The sum over ranks below `end`.
  [[nodiscard]] Word sum(int end, int to, int index) const;
  [[nodiscard]] std::string describe() const;

  Kind kind;
  int ranks;
  int words;
  std::uint32_t seed;
  int root;
  bool in_place;
  /// Whether some ranks leave a gap after each word.
  bool gaps = false;
  /// A random graph with loops and repeated edges, for `neighbours`.
  std::vector<std::pair<int, int>> edges;
  std::vector<Word> weight_below;
};

/// Words in memory of the test's choosing, with or without gaps.
class Words {
 public:
  using Allocate = std::shared_ptr<Word[]> (*)(std::size_t count);

  Words() = default;
  Words(std::size_t count, bool gaps, Allocate allocate);

  [[nodiscard]] std::size_t size() const { return count_; }
  Word& operator[](std::size_t index) const { return memory_[static_cast<std::ptrdiff_t>(index * pitch_)]; }
  [[nodiscard]] layout::Destination placed(std::size_t first, std::size_t count) const;
  [[nodiscard]] bool gaps_untouched() const;

  static constexpr Word blank = 0xdeadbeef;

 private:
  std::size_t count_ = 0;
  std::size_t pitch_ = 1;
  std::shared_ptr<Word[]> memory_;
};

std::shared_ptr<Word[]> private_words(std::size_t count);

/// One rank's buffers and call.
class Part {
 public:
  Part(const Scenario& scenario, int rank, Words::Allocate allocate = private_words);
  Part(Part&&) = default;

  [[nodiscard]] const Call& call() const { return call_; }
  /// Writes the input anew.
  void reset();
  /// Empty if the output is right and nothing else was touched.
  [[nodiscard]] std::string fault() const;

 private:
  struct Transfer {
    int from;
    int to;
    int words;
  };
  template <class Visit>
  void for_each_input(Visit visit) const;
  template <class Visit>
  void for_each_output(Visit visit) const;
  [[nodiscard]] Word expected(const Transfer& transfer, int index) const;

  const Scenario& scenario_;
  int rank_;
  Words input_;
  Words output_;
  std::size_t input_in_output_ = 0;
  std::vector<layout::Source> inputs_;
  std::vector<layout::Destination> outputs_;
  std::vector<Bytes> shares_;
  std::vector<int> targets_;
  std::vector<int> sources_;
  Call call_;
};

}  // namespace farside::collective::testing
