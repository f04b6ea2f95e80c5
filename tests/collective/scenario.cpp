#include "scenario.hpp"

#include <algorithm>
#include <utility>

namespace farside::collective::testing {
namespace {

constexpr int everyone = -1;

Word mix(Word a, Word b) {
  const Word bits = (a * 0x9e3779b1U + b) * 0x85ebca6bU;
  return bits ^ (bits >> 15);
}

bool is_one_of(Kind kind, std::initializer_list<Kind> list) {
  return std::find(list.begin(), list.end(), kind) != list.end();
}
bool gathers(Kind kind) { return is_one_of(kind, {Kind::gather, Kind::gatherv}); }
bool scatters(Kind kind) { return is_one_of(kind, {Kind::scatter, Kind::scatterv}); }
bool allgathers(Kind kind) { return is_one_of(kind, {Kind::allgather, Kind::allgatherv}); }
bool transposes(Kind kind) { return is_one_of(kind, {Kind::alltoall, Kind::alltoallv}); }
bool shares_sums(Kind kind) { return is_one_of(kind, {Kind::reduce_scatter, Kind::reduce_scatterv}); }
bool sums(Kind kind) {
  return shares_sums(kind) || is_one_of(kind, {Kind::reduce, Kind::allreduce, Kind::scan, Kind::exscan});
}

}  // namespace

Scenario::Scenario(Kind kind, int ranks, int words, std::uint32_t seed)
    : kind(kind), ranks(ranks), words(words), seed(seed), weight_below{0} {
  std::minstd_rand dice(mix(seed, 1));
  const auto any_rank = [&] { return static_cast<int>(dice() % ranks); };
  root = any_rank();
  in_place = dice() % 2 == 0 && !is_one_of(kind, {Kind::barrier, Kind::broadcast, Kind::neighbours});
  for (int rank = 0; rank < ranks; ++rank) weight_below.push_back(weight_below.back() + (mix(seed, rank) | 1));
  for (int edge = 0; kind == Kind::neighbours && edge < 3 * ranks; ++edge) edges.emplace_back(any_rank(), any_rank());
}

int Scenario::amount(int from, int to) const {
  if (is_regular(kind)) return words;
  if (kind == Kind::reduce_scatterv) from = everyone;
  const Word bits = in_place ? mix(seed + std::min(from, to), std::max(from, to)) : mix(seed + from, to);
  return bits % 4 == 0 ? 0 : static_cast<int>(bits / 4 % (words + 1));
}

Word Scenario::value(int from, int to, int index) const {
  return (weight_below[from + 1] - weight_below[from]) * mix(to, index);
}

Word Scenario::sum(int end, int to, int index) const { return weight_below[end] * mix(to, index); }

std::string Scenario::describe() const {
  return "kind " + std::to_string(static_cast<int>(kind)) + ", " + std::to_string(ranks) + " ranks, " +
         std::to_string(words) + " words, seed " + std::to_string(seed) + (in_place ? ", in place" : "");
}

std::shared_ptr<Word[]> private_words(std::size_t count) { return std::shared_ptr<Word[]>(new Word[count]); }

Words::Words(std::size_t count, bool gaps, Allocate allocate)
    : count_(count), pitch_(gaps ? 2 : 1), memory_(allocate(count * pitch_)) {
  std::fill_n(memory_.get(), count * pitch_, blank);
}

layout::Destination Words::placed(std::size_t first, std::size_t count) const {
  static const layout::Layout word = layout::Layout::run(sizeof(Word));
  return {reinterpret_cast<std::byte*>(memory_.get() + first * pitch_),
          {&word, static_cast<std::int64_t>(count), static_cast<Bytes>(pitch_ * sizeof(Word))}};
}

bool Words::gaps_untouched() const {
  for (std::size_t index = 0; pitch_ > 1 && index < count_; ++index) {
    if ((&(*this)[index])[1] != blank) return false;
  }
  return true;
}

template <class Visit>
void Part::for_each_input(Visit visit) const {
  const Kind kind = scenario_.kind;
  const auto block = [&](int to) { visit(Transfer{rank_, to, scenario_.amount(rank_, to)}); };
  if (kind == Kind::barrier || ((kind == Kind::broadcast || scatters(kind)) && rank_ != scenario_.root)) return;
  if (kind == Kind::neighbours) {
    for (const auto& [from, to] : scenario_.edges) {
      if (from == rank_) block(to);
    }
  } else if (scatters(kind) || transposes(kind) || shares_sums(kind)) {
    for (int to = 0; to < scenario_.ranks; ++to) block(to);
  } else {
    block(everyone);
  }
}

template <class Visit>
void Part::for_each_output(Visit visit) const {
  const Kind kind = scenario_.kind;
  const bool is_root = rank_ == scenario_.root;
  const auto block = [&](int from, int to) { visit(Transfer{from, to, scenario_.amount(from, to)}); };
  if (kind == Kind::neighbours) {
    for (const auto& [from, to] : scenario_.edges) {
      if (to == rank_) block(from, to);
    }
  } else if (transposes(kind) || allgathers(kind) || (gathers(kind) && is_root)) {
    for (int from = 0; from < scenario_.ranks; ++from) block(from, transposes(kind) ? rank_ : everyone);
  } else if (kind == Kind::broadcast && !is_root) {
    block(scenario_.root, everyone);
  } else if (scatters(kind) && !(is_root && scenario_.in_place)) {
    block(scenario_.root, rank_);
  } else if (sums(kind) && (kind != Kind::reduce || is_root)) {
    block(everyone, shares_sums(kind) ? rank_ : everyone);
  }
}

Part::Part(const Scenario& scenario, int rank, Words::Allocate allocate) : scenario_(scenario), rank_(rank) {
  const Kind kind = scenario.kind;
  const bool rooted = gathers(kind) || scatters(kind) || kind == Kind::reduce;
  call_.kind = kind;
  call_.root = scenario.root;
  call_.in_place = scenario.in_place && (!rooted || rank == scenario.root);
  if (sums(kind)) call_.op = layout::Op::sum;
  call_.element = layout::Element::uint32;

  std::size_t in_words = 0;
  std::size_t out_words = 0;
  for_each_input([&](const Transfer& transfer) { in_words += transfer.words; });
  for_each_output([&](const Transfer& transfer) {
    if (transfer.from == rank && !transposes(kind)) input_in_output_ = out_words;
    out_words += transfer.words;
  });
  const bool has_input = !call_.in_place || scatters(kind);
  if (!has_input) out_words = std::max(in_words, out_words);
  output_ = Words(out_words, scenario.gaps && mix(scenario.seed, 2 * rank) % 2 == 0, allocate);
  call_.output = output_.placed(0, out_words);
  if (has_input) {
    input_ = Words(in_words, scenario.gaps && mix(scenario.seed, 2 * rank + 1) % 2 == 0, allocate);
    call_.input = input_.placed(0, in_words);
  }

  std::size_t first = 0;
  if (kind == Kind::reduce_scatterv) {
    for_each_input([&](const Transfer& transfer) { shares_.push_back(transfer.words * Bytes{sizeof(Word)}); });
  } else if (has_input && is_one_of(kind, {Kind::scatterv, Kind::alltoallv, Kind::neighbours})) {
    for_each_input([&](const Transfer& transfer) {
      inputs_.push_back(input_.placed(std::exchange(first, first + transfer.words), transfer.words));
      targets_.push_back(transfer.to);
    });
  }
  first = 0;
  if (is_one_of(kind, {Kind::gatherv, Kind::allgatherv, Kind::alltoallv, Kind::neighbours})) {
    for_each_output([&](const Transfer& transfer) {
      outputs_.push_back(output_.placed(std::exchange(first, first + transfer.words), transfer.words));
      sources_.push_back(transfer.from);
    });
  }
  call_.inputs = inputs_;
  call_.outputs = outputs_;
  call_.shares = shares_;
  call_.targets = targets_;
  call_.sources = sources_;
  reset();
}

void Part::reset() {
  const bool has_input = call_.input.array.item != nullptr;
  for (std::size_t index = 0; index < output_.size(); ++index) output_[index] = Words::blank;
  const Words& words = has_input ? input_ : output_;
  std::size_t next = has_input ? 0 : input_in_output_;
  for_each_input([&](const Transfer& transfer) {
    for (int index = 0; index < transfer.words; ++index) words[next++] = scenario_.value(rank_, transfer.to, index);
  });
}

Word Part::expected(const Transfer& transfer, int index) const {
  if (transfer.from != everyone) return scenario_.value(transfer.from, transfer.to, index);
  int end = scenario_.ranks;
  if (scenario_.kind == Kind::scan) end = rank_ + 1;
  if (scenario_.kind == Kind::exscan) end = rank_;
  if (end == 0) return call_.in_place ? scenario_.value(0, everyone, index) : Words::blank;
  return scenario_.sum(end, transfer.to, index);
}

std::string Part::fault() const {
  std::string found;
  const auto compare = [&](const char* what, const Words& words, std::size_t at, Word right) {
    if (words[at] != right && found.empty()) found = std::string(what) + " word " + std::to_string(at) + " is wrong";
  };
  std::size_t next = 0;
  for_each_output([&](const Transfer& transfer) {
    for (int index = 0; index < transfer.words; ++index) compare("output", output_, next++, expected(transfer, index));
  });
  next = 0;
  for_each_input([&](const Transfer& transfer) {
    for (int index = 0; index < transfer.words && input_.size() > 0; ++index) {
      compare("input", input_, next++, scenario_.value(rank_, transfer.to, index));
    }
  });
  if (!input_.gaps_untouched() || !output_.gaps_untouched()) found = "a gap was written";
  return found.empty() ? found : "rank " + std::to_string(rank_) + ": " + found + "; " + scenario_.describe();
}

}  // namespace farside::collective::testing
