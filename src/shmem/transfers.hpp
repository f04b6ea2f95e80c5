// Put and get.
#pragma once

#include "layout/transfer.hpp"
#include "shmem/shortcuts.hpp"

namespace farside::shmem {

enum class Direction : std::uint8_t { put, get };

/// `count` blocks of `block` elements. Strides count elements.
struct Shape {
  std::size_t element;
  std::size_t block;
  std::size_t count = 1;
  std::ptrdiff_t dest_stride = 0;
  std::ptrdiff_t source_stride = 0;
};

struct Signal {
  std::uint64_t* address;
  std::uint64_t value;
  int op;
};

struct Transfer {
  Direction direction;
  Waits waits;
  void* dest;
  const void* source;
  Shape shape;
  int pe;
  shmem_ctx_t ctx;
  /// Updated after the data has arrived.
  const Signal* signal = nullptr;
};

/// Any transfer, by any route.
void perform(const Transfer& transfer) noexcept;

// Each shortcut has its long way in a function of its own, so that it needs no stack frame.

template <Direction direction, Waits waits, std::size_t element>
[[gnu::noinline]] void copy_the_long_way(void* dest, const void* source, std::size_t count, int pe,
                                         shmem_ctx_t ctx) noexcept {
  perform({direction, waits, dest, source, {element, count}, pe, ctx});
}

/// Where a PE of this host has `count` elements, or null.
template <std::size_t element>
[[gnu::always_inline]] inline std::byte* find_elements(const void* address, std::size_t count, int pe,
                                                       shmem_ctx_t ctx) noexcept {
  return count > PTRDIFF_MAX / element ? nullptr : shortcuts.find(address, count * element, pe, ctx);
}

/// One element is one store: memcpy may store twice, which a PE that waits for a flag and resets it would notice.
template <std::size_t element>
[[gnu::always_inline]] inline void copy_elements(void* to, const void* from, std::size_t count) noexcept {
  if (count == 1) {
    std::memcpy(to, from, element);
  } else {
    layout::copy_bytes(static_cast<std::byte*>(to), static_cast<const std::byte*>(from), count * element);
  }
}

template <Direction direction, Waits waits, std::size_t element>
[[gnu::noinline]] void copy(void* dest, const void* source, std::size_t count, int pe, shmem_ctx_t ctx) noexcept {
  constexpr bool puts = direction == Direction::put;
  std::byte* there = find_elements<element>(puts ? dest : source, count, pe, ctx);
  if (there == nullptr || (puts ? source == nullptr : dest == nullptr || !Shortcuts::tick())) [[unlikely]] {
    return copy_the_long_way<direction, waits, element>(dest, source, count, pe, ctx);
  }
  copy_elements<element>(puts ? there : dest, puts ? source : there, count);
}

template <Waits waits, std::size_t element>
[[gnu::noinline]] void put_signal(void* dest, const void* source, std::size_t count, Signal signal, int pe,
                                  shmem_ctx_t ctx) noexcept {
  std::byte* there = find_elements<element>(dest, count, pe, ctx);
  auto* flag = reinterpret_cast<std::uint64_t*>(shortcuts.find<true>(signal.address, sizeof signal.value, pe, ctx));
  const bool sets = signal.op == SHMEM_SIGNAL_SET;
  if (there == nullptr || flag == nullptr || source == nullptr || (!sets && signal.op != SHMEM_SIGNAL_ADD)) {
    return perform({Direction::put, waits, dest, source, {element, count}, pe, ctx, &signal});
  }
  copy_elements<element>(there, source, count);
  if (sets) return __atomic_store_n(flag, signal.value, __ATOMIC_RELEASE);
  __atomic_fetch_add(flag, signal.value, __ATOMIC_RELEASE);
}

[[gnu::noinline]] inline void copy_blocks(void* dest, const void* source, std::ptrdiff_t dst, std::ptrdiff_t sst,
                                          std::size_t block, std::size_t count, int pe, shmem_ctx_t ctx,
                                          std::size_t element, Direction direction) noexcept {
  perform({direction, Waits::yes, dest, source, {element, block, count, dst, sst}, pe, ctx});
}

template <class T>
[[gnu::noinline]] void put_value_the_long_way(void* dest, T value, int pe, shmem_ctx_t ctx) noexcept {
  copy_the_long_way<Direction::put, Waits::yes, sizeof(T)>(dest, &value, 1, pe, ctx);
}

template <class T>
[[gnu::noinline]] T get_value_the_long_way(const void* source, int pe, shmem_ctx_t ctx) noexcept {
  T value;
  copy_the_long_way<Direction::get, Waits::yes, sizeof(T)>(&value, source, 1, pe, ctx);
  return value;
}

// The operations of the table of routines.

template <class T>
[[gnu::noinline]] void do_p(T* dest, T value, int pe, shmem_ctx_t ctx) noexcept {
  std::byte* there = shortcuts.find(dest, sizeof(T), pe, ctx);
  if (there == nullptr) [[unlikely]] {
    return put_value_the_long_way(dest, value, pe, ctx);
  }
  std::memcpy(there, &value, sizeof value);
}

template <class T>
[[gnu::noinline]] T do_g(const T* source, int pe, shmem_ctx_t ctx) noexcept {
  const std::byte* there = shortcuts.find(source, sizeof(T), pe, ctx);
  if (there == nullptr || !Shortcuts::tick()) [[unlikely]] {
    return get_value_the_long_way<T>(source, pe, ctx);
  }
  T value;
  std::memcpy(&value, there, sizeof value);
  return value;
}

template <class T>
constexpr auto& do_put = copy<Direction::put, Waits::yes, sizeof(T)>;
template <class T>
constexpr auto& do_get = copy<Direction::get, Waits::yes, sizeof(T)>;
template <class T>
constexpr auto& do_put_nbi = copy<Direction::put, Waits::no, sizeof(T)>;
template <class T>
constexpr auto& do_get_nbi = copy<Direction::get, Waits::no, sizeof(T)>;

template <class T, Waits waits = Waits::yes>
void do_put_signal(void* dest, const void* source, std::size_t count, std::uint64_t* address, std::uint64_t value,
                   int op, int pe, shmem_ctx_t ctx) noexcept {
  put_signal<waits, sizeof(T)>(dest, source, count, {address, value, op}, pe, ctx);
}
template <class T>
constexpr auto& do_put_signal_nbi = do_put_signal<T, Waits::no>;

template <class T, Direction direction = Direction::put>
void do_ibput(void* dest, const void* source, std::ptrdiff_t dst, std::ptrdiff_t sst, std::size_t block,
              std::size_t count, int pe, shmem_ctx_t ctx) noexcept {
  copy_blocks(dest, source, dst, sst, block, count, pe, ctx, sizeof(T), direction);
}
template <class T>
constexpr auto& do_ibget = do_ibput<T, Direction::get>;

template <class T, Direction direction = Direction::put>
void do_iput(void* dest, const void* source, std::ptrdiff_t dst, std::ptrdiff_t sst, std::size_t count, int pe,
             shmem_ctx_t ctx) noexcept {
  copy_blocks(dest, source, dst, sst, 1, count, pe, ctx, sizeof(T), direction);
}
template <class T>
constexpr auto& do_iget = do_iput<T, Direction::get>;

}  // namespace farside::shmem
