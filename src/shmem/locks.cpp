// Locks are queues after Mellor-Crummey and Scott: first come, first served, and each waiter watches its own memory.
#include "base/error.hpp"
#include "shmem/atomics.hpp"
#include "shmem/checking.hpp"
#include "shmem/operations.hpp"
#include "shmem/world.hpp"

namespace farside::shmem {
namespace {

/// The two halves of the program's `long`. A PE is named by its number plus one, so that zero is a free lock.
struct Words {
  std::uint32_t tail;  ///< the last PE in the queue; used on the lock's home only
  std::uint32_t link;  ///< the PE after this one, and whether this one's turn has come
};
static_assert(sizeof(Words) == sizeof(long));
constexpr std::uint32_t granted = 1U << 31;

/// Differs from lock to lock, which spreads the load. A variable has the same place in its page on every PE.
int home_of(const long* lock, unsigned pes) noexcept {
  constexpr unsigned page = 4096;
  return static_cast<int>(static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(lock) % page / sizeof(long)) % pes);
}

/// Sets a free lock, or clears one that nobody waits for, with one instruction. That is also a quiet on one host.
bool try_shortcut(long* lock, bool sets) noexcept {
  if (!shortcuts.one_host) return false;
  auto* words = find_word<std::uint64_t>(lock, home_of(lock, shortcuts.pes), SHMEM_CTX_DEFAULT);
  if (words == nullptr || __atomic_load_n(&reinterpret_cast<Words*>(lock)->link, __ATOMIC_RELAXED) != 0) return false;
  const auto self = static_cast<std::uint32_t>(shortcuts.self) + 1;
  return __sync_bool_compare_and_swap(&reinterpret_cast<Words*>(words)->tail, sets ? 0 : self, sets ? self : 0);
}

class Lock {
 public:
  Lock(World& world, long* variable)
      : world_(world),
        tail_(world.segments().locate_words("lock", variable, sizeof(long), 1, Use::write)),
        link_{tail_.segment, tail_.offset + Bytes{offsetof(Words, link)}, tail_.identity},
        own_link_(reinterpret_cast<Words*>(variable)->link),
        home_(home_of(variable, static_cast<unsigned>(world.pes()))),
        self_(static_cast<std::uint32_t>(world.pe()) + 1) {}

  void acquire() {
    const std::uint32_t last = replace_tail(self_, nullptr);
    if (last != 0) {
      add_to_link(last, self_);
      world_.fabric().wait_until([&] { return (own_link_.load(std::memory_order_acquire) & granted) != 0; });
    }
    checked::lock(tail_);
  }

  bool try_acquire() {
    constexpr std::uint32_t nobody = 0;
    if (replace_tail(self_, &nobody) != nobody) return false;
    checked::lock(tail_);
    return true;
  }

  void release() {
    checked::unlock(tail_);
    if (successor() == 0) {
      const std::uint32_t last = replace_tail(0, &self_);
      if (last == 0) fail(Fault::synchronisation, "the lock is not set");
      if (last != self_) world_.fabric().wait_until([&] { return successor() != 0; });
    }
    if (const std::uint32_t next = take_link() & ~granted; next != 0) add_to_link(next, granted);
  }

 private:
  [[nodiscard]] std::uint32_t successor() const noexcept {
    return own_link_.load(std::memory_order_acquire) & ~granted;
  }

  std::uint32_t replace_tail(std::uint32_t value, const std::uint32_t* expected) {
    std::uint32_t old = 0;
    apply(world_, {Op::replace, sizeof value, &value, expected, &old}, tail_, home_);
    if (expected == nullptr && old == self_) fail(Fault::synchronisation, "this PE has set the lock already");
    return old;
  }

  /// Clears it. A plain store would not do: where atomics take a lock, the successor may still be writing the word.
  std::uint32_t take_link() {
    constexpr std::uint32_t cleared = 0;
    std::uint32_t old = 0;
    apply(world_, {Op::replace, sizeof cleared, &cleared, nullptr, &old}, link_, world_.pe());
    return old;
  }

  void add_to_link(std::uint32_t name, std::uint32_t bits) {
    const auto pe = static_cast<int>(name - 1);
    if (pe < 0 || pe >= world_.pes()) fail(Fault::synchronisation, "the lock was not zero before its first use");
    apply(world_, {Op::bor, sizeof bits, &bits}, link_, pe);
    world_.push(pe);
  }

  World& world_;
  Place tail_;
  Place link_;
  std::atomic_ref<std::uint32_t> own_link_;
  int home_;
  std::uint32_t self_;
};

}  // namespace

void do_set_lock(long* lock) noexcept {
  if (try_shortcut(lock, true)) return;
  in_world([&](World& world) { Lock(world, lock).acquire(); });
}

int do_test_lock(long* lock) noexcept {
  return in_world([&](World& world) {
    if (Lock(world, lock).try_acquire()) return 0;
    world.keep_moving();
    return 1;
  });
}

void do_clear_lock(long* lock) noexcept {
  if (try_shortcut(lock, false)) return;
  in_world([&](World& world) {
    Lock held(world, lock);
    world.quiet();
    held.release();
  });
}

}  // namespace farside::shmem
