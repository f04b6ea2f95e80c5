// The functions that code compiled with -fsanitize=thread calls, served in place of ThreadSanitizer's. They are
// linked into the program itself, where a call costs least, and need no C++ runtime. Outside `farside check` they
// record nothing.
#include <dlfcn.h>

#include "check/cursor.hpp"

namespace farside::check {
namespace {

const Instruments* instruments = nullptr;
Cursor unused_cursors[cursor_count];
thread_local Cursor* cursors = unused_cursors;

std::uintptr_t number(const volatile void* address) { return reinterpret_cast<std::uintptr_t>(address); }

[[gnu::noinline]] void begin_run(std::uintptr_t address, std::uintptr_t site, std::size_t size, Touch touch) {
  if (instruments == nullptr) return;
  if (Cursor* own = instruments->begin_run(address, size, touch, site)) cursors = own;
}

[[gnu::always_inline]] inline void access(const void* address, std::size_t size, Touch touch, const void* site) {
  Cursor& cursor = cursors[cursor_index(number(site))];
  if (cursor.next == number(address) && cursor.site == number(site)) [[likely]] {
    cursor.next = number(address) + cursor.stride;
  } else {
    begin_run(number(address), number(site), size, touch);
  }
}

void access_range(const void* address, std::size_t size, Touch touch, const void* site) {
  if (instruments != nullptr && size > 0) instruments->touch_range(number(address), size, touch, number(site));
}

void* copy(void* to, const void* from, std::size_t size, const void* site) {
  access_range(from, size, Touch::load, site);
  access_range(to, size, Touch::store, site);
  return to;
}

/// Brackets an atomic operation with the ordering between threads that it brings about.
class Ordering {
 public:
  Ordering(const volatile void* object, int order, bool loads, bool stores) : object_(object) {
    order &= 0xff;  // GCC keeps hints for lock elision above
    acquires_ = instruments != nullptr && loads && order != __ATOMIC_RELAXED && order != __ATOMIC_RELEASE;
    if (instruments != nullptr && stores && order >= __ATOMIC_RELEASE) instruments->release(object);
  }
  Ordering(const Ordering&) = delete;
  Ordering& operator=(const Ordering&) = delete;
  ~Ordering() {
    if (acquires_) instruments->acquire(object_);
  }

 private:
  const volatile void* object_;
  bool acquires_;
};

template <class T>
bool compare_exchange(volatile T* object, T* expected, T value, int order) {
  const Ordering ordering(object, order, true, true);
  return __atomic_compare_exchange_n(object, expected, value, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming, bugprone-macro-parentheses)
#define FARSIDE_CALLER __builtin_return_address(0)

#define FARSIDE_ACCESS(name, size, touch) \
  void __tsan_##name##size(const void* address) { access(address, size, Touch::touch, FARSIDE_CALLER); }

#define FARSIDE_ACCESSES(size)                                 \
  FARSIDE_ACCESS(read, size, load)                             \
  FARSIDE_ACCESS(write, size, store)                           \
  FARSIDE_ACCESS(unaligned_read, size, load)                   \
  FARSIDE_ACCESS(unaligned_write, size, store)                 \
  FARSIDE_ACCESS(volatile_read, size, volatile_load)           \
  FARSIDE_ACCESS(volatile_write, size, store)                  \
  FARSIDE_ACCESS(unaligned_volatile_read, size, volatile_load) \
  FARSIDE_ACCESS(unaligned_volatile_write, size, store)

#define FARSIDE_UPDATE(bits, T, name, builtin)                                            \
  T __tsan_atomic##bits##_##name(volatile T* object, T value, int order) {                \
    return Ordering(object, order, true, true), builtin(object, value, __ATOMIC_SEQ_CST); \
  }

#define FARSIDE_ATOMICS(bits, T)                                                                                \
  FARSIDE_UPDATE(bits, T, exchange, __atomic_exchange_n)                                                        \
  FARSIDE_UPDATE(bits, T, fetch_add, __atomic_fetch_add)                                                        \
  FARSIDE_UPDATE(bits, T, fetch_sub, __atomic_fetch_sub)                                                        \
  FARSIDE_UPDATE(bits, T, fetch_and, __atomic_fetch_and)                                                        \
  FARSIDE_UPDATE(bits, T, fetch_or, __atomic_fetch_or)                                                          \
  FARSIDE_UPDATE(bits, T, fetch_xor, __atomic_fetch_xor)                                                        \
  FARSIDE_UPDATE(bits, T, fetch_nand, __atomic_fetch_nand)                                                      \
  T __tsan_atomic##bits##_load(const volatile T* object, int order) {                                           \
    return Ordering(object, order, true, false), __atomic_load_n(object, __ATOMIC_SEQ_CST);                     \
  }                                                                                                             \
  void __tsan_atomic##bits##_store(volatile T* object, T value, int order) {                                    \
    Ordering(object, order, false, true), __atomic_store_n(object, value, __ATOMIC_SEQ_CST);                    \
  }                                                                                                             \
  int __tsan_atomic##bits##_compare_exchange_strong(volatile T* object, T* expected, T value, int order, int) { \
    return compare_exchange(object, expected, value, order);                                                    \
  }                                                                                                             \
  int __tsan_atomic##bits##_compare_exchange_weak(volatile T* object, T* expected, T value, int order, int) {   \
    return compare_exchange(object, expected, value, order);                                                    \
  }                                                                                                             \
  T __tsan_atomic##bits##_compare_exchange_val(volatile T* object, T expected, T value, int order, int) {       \
    return compare_exchange(object, &expected, value, order), expected;                                         \
  }

extern "C" {

void __tsan_init() {
  if (instruments != nullptr) return;
  const auto find = reinterpret_cast<const Instruments* (*)()>(dlsym(RTLD_DEFAULT, instruments_symbol));
  instruments = find != nullptr ? find() : nullptr;
}

FARSIDE_ACCESSES(1)
FARSIDE_ACCESSES(2)
FARSIDE_ACCESSES(4)
FARSIDE_ACCESSES(8)
FARSIDE_ACCESSES(16)
void __tsan_read_range(const void* address, std::size_t size) {
  access_range(address, size, Touch::load, FARSIDE_CALLER);
}
void __tsan_write_range(const void* address, std::size_t size) {
  access_range(address, size, Touch::store, FARSIDE_CALLER);
}
void __tsan_vptr_read(const void* address) { access(address, sizeof(void*), Touch::load, FARSIDE_CALLER); }
void __tsan_vptr_update(const void* address, const void* /*value*/) {
  access(address, sizeof(void*), Touch::store, FARSIDE_CALLER);
}

// Sites are known by their return addresses, so nothing needs to follow the stack.
void __tsan_func_entry(const void* /*caller*/) {}
void __tsan_func_exit() {}
void __tsan_ignore_thread_begin() {}
void __tsan_ignore_thread_end() {}

FARSIDE_ATOMICS(8, std::uint8_t)
FARSIDE_ATOMICS(16, std::uint16_t)
FARSIDE_ATOMICS(32, std::uint32_t)
FARSIDE_ATOMICS(64, std::uint64_t)
void __tsan_atomic_signal_fence(int /*order*/) { __atomic_signal_fence(__ATOMIC_SEQ_CST); }
void __tsan_atomic_thread_fence(int order) {
  const Ordering ordering(nullptr, order, true, true);
  __atomic_thread_fence(__ATOMIC_SEQ_CST);
}

// The linker's --wrap leads the program's calls here; Clang 16 and later call the __tsan_ names themselves.
void* __real_memmove(void* to, const void* from, std::size_t size);
void* __real_memset(void* to, int byte, std::size_t size);

void* __wrap_memmove(void* to, const void* from, std::size_t size) {
  return __real_memmove(copy(to, from, size, FARSIDE_CALLER), from, size);
}
void* __wrap_memset(void* to, int byte, std::size_t size) {
  access_range(to, size, Touch::store, FARSIDE_CALLER);
  return __real_memset(to, byte, size);
}
[[gnu::alias("__wrap_memmove")]] void* __wrap_memcpy(void*, const void*, std::size_t);
[[gnu::alias("__wrap_memmove")]] void* __tsan_memcpy(void*, const void*, std::size_t);
[[gnu::alias("__wrap_memmove")]] void* __tsan_memmove(void*, const void*, std::size_t);
[[gnu::alias("__wrap_memset")]] void* __tsan_memset(void*, int, std::size_t);

}  // extern "C"
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming, bugprone-macro-parentheses)

}  // namespace farside::check
