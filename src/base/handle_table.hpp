#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <type_traits>

namespace farside {

/// The untyped part of HandleTable: a chained hash table whose nodes are reused and never unlinked, so that readers
/// need no lock. Its memory follows the largest number of entries that were alive at once.
class HandleIndex {
 public:
  [[nodiscard]] void* find(std::uintptr_t key) const noexcept {
    const std::uintptr_t table = table_.load(std::memory_order_acquire);
    if (table == 0) return nullptr;
    const Node* node = bucket(table, key);
    while (node->key.load(std::memory_order_acquire) != key) [[unlikely]] {
        node = node->next.load(std::memory_order_acquire);
        if (node == nullptr) return nullptr;
      }
    return node->object.load(std::memory_order_acquire);
  }
  void* insert(std::uintptr_t key, void* object);
  void* erase(std::uintptr_t key) noexcept;
  void for_each(void (*visit)(void* context, void* object), void* context) const;
  void clear() noexcept;
  [[nodiscard]] std::size_t size() const noexcept { return size_.load(std::memory_order_relaxed); }

 private:
  struct alignas(32) Node {
    std::atomic<std::uintptr_t> key{0};
    std::atomic<void*> object{nullptr};
    std::atomic<Node*> next{nullptr};
  };
  struct Generation;

  /// A table is the address of its buckets, with the hash's shift in the low bits: one load gives both.
  static constexpr std::uintptr_t shift_mask = 63;
  static Node* bucket(std::uintptr_t table, std::uintptr_t key) noexcept {
    constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    return reinterpret_cast<Node*>(table & ~shift_mask) + ((key * golden_ratio) >> (table & shift_mask));
  }
  void grow();

  std::atomic<std::uintptr_t> table_{0};
  std::atomic<std::size_t> size_{0};
  Generation* newest_ = nullptr;
  std::mutex writing_;
};

/// Finds the object behind a handle (an integer or a pointer, never zero) in a few instructions. Any thread may call
/// anything at any time, except that a handle must not be looked up while it is being erased. The table does not own
/// the objects. It has no destructor, so that a `constinit` table still works in the program's exit handlers.
template <class Handle, class Object>
class HandleTable {
 public:
  /// Null for an unknown handle.
  [[nodiscard]] Object* find(Handle handle) const noexcept { return static_cast<Object*>(index_.find(key(handle))); }
  /// Returns the handle's object: `object`, unless the handle had one already.
  Object* insert(Handle handle, Object* object) {
    return static_cast<Object*>(index_.insert(key(handle), const_cast<std::remove_const_t<Object>*>(object)));
  }
  /// Returns the object that the handle had, or null.
  Object* erase(Handle handle) noexcept { return static_cast<Object*>(index_.erase(key(handle))); }
  [[nodiscard]] std::size_t size() const noexcept { return index_.size(); }

  /// For shutdown: no other thread may be using the table during these three.
  template <class Visit>
  void for_each(Visit visit) const {
    index_.for_each([](void* call, void* object) { (*static_cast<Visit*>(call))(static_cast<Object*>(object)); },
                    &visit);
  }
  /// Empties the table and gives back its memory.
  void clear() noexcept { index_.clear(); }
  /// The same, for objects that came from `new`.
  void delete_all() noexcept {
    for_each([](Object* object) { delete object; });
    clear();
  }

 private:
  static std::uintptr_t key(Handle handle) noexcept {
    if constexpr (std::is_pointer_v<Handle>) {
      return reinterpret_cast<std::uintptr_t>(handle);
    } else {
      return static_cast<std::make_unsigned_t<Handle>>(handle);
    }
  }

  HandleIndex index_;
};

}  // namespace farside
