#include "support.hpp"

#include <gtest/gtest.h>
#include <rapidcheck.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <sstream>

#include "layout/simd.hpp"
#include "layout/transfer.hpp"

namespace farside::layout::test {
namespace {

Bytes span_of(const Layout& layout) { return layout.end() - layout.lowest(); }

void add_copies(Map& map, const Map& item, Bytes offset, std::int64_t count, Bytes stride) {
  for (std::int64_t i = 0; i < count; ++i) {
    for (const Bytes at : item) map.push_back(offset + i * stride + at);
  }
}

bool overlaps(Map map) {
  std::sort(map.begin(), map.end());
  return std::adjacent_find(map.begin(), map.end()) != map.end();
}

class Generator {
 public:
  Generator(Dice& dice, Wishes wishes)
      : dice_(dice), wishes_(wishes), unit_(wishes.element != 0 ? wishes.element : Bytes{1} << dice.between(0, 4)) {}

  Sample any(int depth, Bytes size) {
    if (depth == 0 || size < 2 * unit_) return run(size);
    switch (dice_.between(0, 6)) {
      case 0:
      case 1:
        return repeated(depth, size);
      case 2:
        return transposed(size);
      case 3:
      case 4:
        return indexed(depth, size);
      default:
        return sequence(depth, size);
    }
  }

  Bytes stride_for(const Layout& item) {
    const Bytes stride = wishes_.overlap && dice_.one_in(6) ? dice_.between(0, span_of(item)) : span_of(item) + gap();
    return dice_.one_in(6) ? -stride : stride;
  }

 private:
  Bytes gap() {
    if (dice_.one_in(4)) return 0;
    return dice_.one_in(8) ? dice_.up_to(100) : unit_ * dice_.up_to(dice_.one_in(4) ? 12 : 3);
  }

  Sample run(Bytes size) {
    const Bytes most = std::max<Bytes>(1, std::min<Bytes>(size, dice_.one_in(8) ? 5000 : 48) / unit_);
    const Bytes length = dice_.one_in(40) ? 0 : unit_ * dice_.up_to(most);
    Sample sample{Layout::run(length), {}};
    add_copies(sample.map, {0}, 0, length, 1);
    return sample;
  }

  std::int64_t count_for(const Sample& item, Bytes size) {
    const std::int64_t most = std::max<Bytes>(1, size / std::max(unit_, item.layout.size()));
    return dice_.one_in(40) ? 0 : dice_.one_in(2) ? dice_.up_to(most) : dice_.between(1, most);
  }

  static Sample repeat(const Sample& item, std::int64_t count, Bytes stride) {
    Sample sample{Layout::repeated(item.layout, count, stride), {}};
    add_copies(sample.map, item.map, 0, count, stride);
    return sample;
  }

  Sample repeated(int depth, Bytes size) {
    const Sample item = any(depth - 1, dice_.up_to(size));
    return repeat(item, count_for(item, size), stride_for(item.layout));
  }

  Sample transposed(Bytes size) {
    const Sample cell = run(dice_.one_in(2) ? unit_ : size / 16);
    const std::int64_t columns = dice_.between(1, 40);
    const Bytes pitch = columns * cell.layout.size() + gap();
    return repeat(repeat(cell, count_for(cell, size / columns), pitch), columns, cell.layout.size());
  }

  Sample indexed(int depth, Bytes size) {
    const Sample item = any(depth - 1, dice_.up_to(size));
    const Bytes stride = dice_.one_in(3) ? stride_for(item.layout) : span_of(item.layout);
    const std::int64_t longest = dice_.up_to(12);
    const bool uniform = dice_.one_in(2);
    std::vector<Layout::Block> blocks(count_for(item, size / longest));
    Bytes next = dice_.between(-50, 50);
    for (Layout::Block& block : blocks) {
      block.count = uniform ? longest : dice_.between(0, longest);
      const Bytes reach = std::max<std::int64_t>(block.count - 1, 0) * stride;
      block.offset = next - std::min<Bytes>(reach, 0);
      next += std::abs(reach) + span_of(item.layout) + gap();
    }
    if (dice_.one_in(4)) std::shuffle(blocks.begin(), blocks.end(), std::minstd_rand(dice_.between(1, 1000)));
    Sample sample{Layout::indexed(item.layout, stride, blocks), {}};
    for (const Layout::Block& block : blocks) add_copies(sample.map, item.map, block.offset, block.count, stride);
    return sample;
  }

  Sample sequence(int depth, Bytes size) {
    std::vector<Layout> parts(dice_.up_to(8));
    const bool backwards = dice_.one_in(5);
    Sample sample;
    Sample part;
    Bytes next = dice_.between(-50, 50);
    for (Layout& placed : parts) {
      if (part.map.empty() || !dice_.one_in(3)) part = any(static_cast<int>(dice_.between(0, depth - 1)), size / 4);
      const Bytes shift = next - (backwards ? part.layout.end() : part.layout.lowest());
      next += (backwards ? -1 : 1) * (span_of(part.layout) + gap());
      placed = part.layout.shifted(shift);
      add_copies(sample.map, part.map, shift, 1, 0);
    }
    sample.layout = Layout::sequence(parts);
    return sample;
  }

  Dice& dice_;
  Wishes wishes_;
  Bytes unit_;
};

SampleArray random_array(Dice& dice, Wishes wishes) {
  const Bytes size = wishes.size;
  for (;;) {
    wishes.size = dice.one_in(2) ? size : dice.up_to(size);
    const Sample item = random_sample(dice, wishes);
    if (item.map.empty()) continue;
    const std::int64_t count = dice.between(1, std::max<Bytes>(1, size / item.layout.size()));
    return {item, dice.one_in(4) ? 1 : count, Generator(dice, wishes).stride_for(item.layout)};
  }
}

}  // namespace

std::int64_t Dice::up_to(std::int64_t high) {
  const auto bits = static_cast<std::int64_t>(std::bit_width(static_cast<std::uint64_t>(high)));
  return between(1, std::min(high, std::int64_t{1} << between(0, bits)));
}

void Dice::fill(std::span<std::byte> bytes) {
  for (std::size_t at = 0; at < bytes.size(); at += 8) {
    const std::uint64_t word = engine_();
    std::memcpy(&bytes[at], &word, std::min<std::size_t>(8, bytes.size() - at));
  }
}

std::vector<std::byte> Dice::noise(std::size_t size) {
  std::vector<std::byte> bytes(size);
  fill(bytes);
  return bytes;
}

void for_all(int trials, const std::function<void(Dice&)>& property) {
  // The same cases in every run, unless RC_PARAMS asks for others.
  rc::detail::TestParams parameters{.seed = 1, .maxSuccess = trials};
  if (std::getenv("RC_PARAMS") != nullptr) parameters = rc::detail::configuration().testParams;
  parameters.disableShrinking = true;
  const auto trial = [&] {
    Dice dice(*rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<std::uint64_t>()));
    property(dice);
    return !testing::Test::HasFailure();
  };
  const rc::detail::TestResult result = rc::detail::checkTestable(trial, rc::detail::TestMetadata{}, parameters);
  std::ostringstream message;
  rc::detail::printResultMessage(result, message);
  EXPECT_TRUE(result.is<rc::detail::SuccessResult>()) << "with seed " << parameters.seed << ": " << message.str();
}

void on_every_target(int trials, const std::function<void(Dice&)>& property) {
  const std::string_view usual = simd_target();
  for (const std::string_view target : simd_targets()) {
    SCOPED_TRACE(target);
    ASSERT_TRUE(choose_simd_target(target));
    if (!testing::Test::HasFailure()) for_all(trials, property);
  }
  choose_simd_target(usual);
}

Sample random_sample(Dice& dice, Wishes wishes) {
  for (;;) {
    Sample sample = Generator(dice, wishes).any(static_cast<int>(dice.up_to(5) - dice.one_in(6)), wishes.size);
    if (wishes.overlap || !overlaps(sample.map)) return sample;
  }
}

SampleArray::SampleArray(Dice& dice, Wishes wishes) : SampleArray(random_array(dice, wishes)) {}

SampleArray::SampleArray(const Sample& sample, std::int64_t count, Bytes stride)
    : item(sample.layout), count(count), stride(stride) {
  add_copies(map, sample.map, 0, count, stride);
}

Map map_of(const Array& array, Bytes offset, Bytes size) {
  Map map;
  std::array<Run, 7> room{};
  while (std::ssize(map) < size) {
    for (const Run& run : list_runs(array, offset + std::ssize(map), size - std::ssize(map), room)) {
      add_copies(map, {0}, run.offset, run.length, 1);
    }
  }
  return map;
}

Guarded::Guarded(Dice& dice, Bytes size) {
  const Bytes page = sysconf(_SC_PAGESIZE);
  const Bytes usable = (size / page + 1) * page;
  void* start = mmap(nullptr, usable + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) throw std::bad_alloc();
  mapping_ = std::span(static_cast<std::byte*>(start), usable + 2 * page);
  if (mprotect(&mapping_[page], usable, PROT_READ | PROT_WRITE) != 0) throw std::bad_alloc();
  bytes_ = mapping_.subspan(dice.one_in(3) ? page : page + usable - size, size);
  dice.fill(bytes_);
}

Guarded::~Guarded() { munmap(mapping_.data(), mapping_.size()); }

std::vector<std::byte> Buffer::gathered(const Map& map, Bytes offset, Bytes size) const {
  std::vector<std::byte> packed(size);
  for (Bytes i = 0; i < size; ++i) packed[i] = bytes()[map[offset + i] - array_.lowest()];
  return packed;
}

std::vector<std::byte> Buffer::scattered(const Map& map, Bytes offset, std::span<const std::byte> packed) const {
  std::vector<std::byte> memory = contents();
  for (std::size_t i = 0; i < packed.size(); ++i) memory[map[offset + i] - array_.lowest()] = packed[i];
  return memory;
}

Cut::Cut(Dice& dice, Bytes stream_size, Bytes element) : size(stream_size) {
  if (dice.one_in(3)) return;
  offset = dice.between(0, stream_size / element) * element;
  size = dice.between(0, (stream_size - offset) / element) * element;
}

}  // namespace farside::layout::test
