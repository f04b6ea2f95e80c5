#include "base/handle_table.hpp"

#include <deque>
#include <memory>
#include <utility>
#include <vector>

namespace farside {

/// One size of the table. Older ones are kept, since a reader may still be in them; each is a quarter of the next.
struct HandleIndex::Generation {
  explicit Generation(unsigned bucket_bits) : bits(bucket_bits), lines(std::size_t{1} << (bits - 1)) {}

  [[nodiscard]] std::uintptr_t table() const { return reinterpret_cast<std::uintptr_t>(lines.data()) | (64 - bits); }
  [[nodiscard]] bool crowded_by(std::size_t entries) const { return entries > lines.size(); }

  void add(std::uintptr_t key, void* object) {
    Node* node = bucket(table(), key);
    while (node->key.load(std::memory_order_relaxed) != 0) {
      if (node->next.load(std::memory_order_relaxed) == nullptr) {
        node->next.store(&overflow.emplace_back(), std::memory_order_release);
      }
      node = node->next.load(std::memory_order_relaxed);
    }
    node->object.store(object, std::memory_order_release);
    node->key.store(key, std::memory_order_release);
  }

  template <class Visit>
  void for_each(Visit visit) const {
    const auto visit_if_used = [&](const Node& node) {
      if (node.key != 0) visit(node.key.load(), node.object.load());
    };
    for (const Line& line : lines) {
      visit_if_used(line.even);
      visit_if_used(line.odd);
    }
    for (const Node& node : overflow) visit_if_used(node);
  }

  struct alignas(shift_mask + 1) Line {
    Node even;
    Node odd;
  };

  unsigned bits;
  std::vector<Line> lines;
  std::deque<Node> overflow;
  std::unique_ptr<Generation> older;
};

void HandleIndex::grow() {
  constexpr unsigned first_bits = 8;
  auto next = std::make_unique<Generation>(newest_ == nullptr ? first_bits : newest_->bits + 2);
  if (newest_ != nullptr) newest_->for_each([&](std::uintptr_t key, void* object) { next->add(key, object); });
  next->older.reset(newest_);
  newest_ = next.release();
  table_.store(newest_->table(), std::memory_order_release);
}

void* HandleIndex::insert(std::uintptr_t key, void* object) {
  const std::lock_guard lock(writing_);
  if (void* earlier = find(key)) return earlier;
  if (newest_ == nullptr || newest_->crowded_by(size() + 1)) grow();
  newest_->add(key, object);
  size_.store(size() + 1, std::memory_order_relaxed);
  return object;
}

void* HandleIndex::erase(std::uintptr_t key) noexcept {
  if (find(key) == nullptr) return nullptr;
  const std::lock_guard lock(writing_);
  for (Node* node = bucket(table_, key); node != nullptr; node = node->next) {
    if (node->key != key) continue;
    void* object = node->object.load(std::memory_order_relaxed);
    node->object.store(nullptr, std::memory_order_relaxed);
    node->key.store(0, std::memory_order_release);
    size_.store(size() - 1, std::memory_order_relaxed);
    return object;
  }
  return nullptr;
}

void HandleIndex::for_each(void (*visit)(void*, void*), void* context) const {
  if (newest_ != nullptr) newest_->for_each([&](std::uintptr_t, void* object) { visit(context, object); });
}

void HandleIndex::clear() noexcept {
  table_ = 0;
  size_ = 0;
  delete std::exchange(newest_, nullptr);
}

}  // namespace farside
