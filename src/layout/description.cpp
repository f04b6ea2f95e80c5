// A description is a series of signed 64-bit little-endian words:
//
//   description = number of nodes, the nodes, reference to the whole
//   reference   = shape, lowest       shape >= 0: a run of that length; shape < 0: the earlier node ~shape
//   node        = kind, count, then   stride:   reference, stride
//                                     list:     reference, count x offset
//                                     ragged:   reference, stride, count x (offset, copies)
//                                     sequence: count x reference
//
// A shared node is written once, so a description is as small as the form.
#include "layout/description.hpp"

#include <bit>
#include <cstring>
#include <unordered_map>

#include "base/error.hpp"
#include "layout/form.hpp"

namespace farside::layout {
namespace {

using Word = std::int64_t;
static_assert(std::endian::native == std::endian::little, "words are copied as they lie in memory");

class Writer {
 public:
  std::vector<std::byte> write(const Layout& layout) {
    words_.push_back(0);
    define(layout);
    refer(layout);
    words_[0] = std::ssize(numbers_);
    const auto bytes = std::as_bytes(std::span(words_));
    return {bytes.begin(), bytes.end()};
  }

 private:
  void refer(const Layout& layout) {
    words_.insert(words_.end(), {layout.dense() ? layout.size() : ~numbers_.at(layout.form()), layout.lowest()});
  }

  void define(const Layout& layout) {
    if (layout.dense() || numbers_.contains(layout.form())) return;
    const Form& form = *layout.form();
    define(form.item);
    for (const Layout& part : form.parts) define(part);

    words_.insert(words_.end(), {static_cast<Word>(form.kind), form.count});
    if (form.kind != Form::Kind::sequence) refer(form.item);
    if (form.kind == Form::Kind::stride || form.kind == Form::Kind::ragged) words_.push_back(form.stride);
    for (std::size_t i = 0; i < form.offsets.size(); ++i) {
      words_.push_back(form.offsets[i]);
      if (form.kind == Form::Kind::ragged) words_.push_back((form.starts[i + 1] - form.starts[i]) / form.item.size());
    }
    for (const Layout& part : form.parts) refer(part);
    numbers_.emplace(&form, std::ssize(numbers_));
  }

  std::vector<Word> words_;
  std::unordered_map<const Form*, Word> numbers_;
};

/// Takes time and memory in proportion to the input, and throws an Error at the first thing that is wrong.
class Reader {
 public:
  explicit Reader(std::span<const std::byte> bytes) : rest_(bytes) {}

  Layout read() {
    const std::size_t nodes = available(word());
    while (nodes_.size() < nodes) nodes_.push_back(node());
    Layout whole = reference();
    require(rest_.empty());
    return whole;
  }

 private:
  static void require(bool sound) {
    if (!sound) fail(Fault::type, "a layout's description is damaged");
  }

  Word word() {
    require(rest_.size() >= sizeof(Word));
    Word value = 0;
    std::memcpy(&value, rest_.data(), sizeof value);
    rest_ = rest_.subspan(sizeof value);
    return value;
  }

  /// A count of things that each take a word or more of what is left.
  [[nodiscard]] std::size_t available(Word count) const {
    require(count >= 0 && static_cast<std::size_t>(count) <= rest_.size() / sizeof(Word));
    return count;
  }

  Layout reference() {
    const Word shape = word();
    const Bytes lowest = word();
    if (shape >= 0) return Layout::run(shape).shifted(lowest);
    require(~shape < std::ssize(nodes_));
    return nodes_[~shape].shifted(lowest);
  }

  Layout node() {
    const Word number = word();
    require(number >= 0 && number <= static_cast<Word>(Form::Kind::sequence));
    const auto kind = static_cast<Form::Kind>(number);
    const Word count = word();
    require(count >= 2);
    if (kind == Form::Kind::sequence) {
      std::vector<Layout> parts(available(count));
      for (Layout& part : parts) part = reference();
      return Form::make_sequence(std::move(parts));
    }
    const Layout item = reference();
    if (kind == Form::Kind::stride) return Form::make_stride(item, count, word());
    const bool ragged = kind == Form::Kind::ragged;
    const Bytes stride = ragged ? word() : 0;
    std::vector<Layout::Block> blocks(available(count));
    for (Layout::Block& block : blocks) block = {word(), ragged ? word() : 1};
    return ragged ? Form::make_ragged(item, stride, blocks) : Form::make_list(item, blocks);
  }

  std::span<const std::byte> rest_;
  std::vector<Layout> nodes_;
};

}  // namespace

std::vector<std::byte> describe(const Layout& layout) { return Writer().write(layout); }

std::optional<Layout> parse_description(std::span<const std::byte> description) {
  try {
    return Reader(description).read();
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace farside::layout
