// Symmetric memory: the heap, and the executable's variables.
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <numeric>
#include <random>
#include <vector>

#include "session.hpp"

using test::next;
using test::previous;
using test::rank;
using test::ranks;

namespace {

constexpr std::size_t mebibyte = 1 << 20;

long initialised = 1000;
long zeroed;
const long constant = 42;
char untouched[64 * mebibyte];

bool is_near(int pe) { return shmem_team_translate_pe(SHMEM_TEAM_WORLD, pe, SHMEM_TEAM_SHARED) >= 0; }

/// Checks that the first and last byte of a block are the same bytes on every PE.
void check_symmetric(void* block, std::size_t size) {
  CHECK(block != nullptr);
  char* ends[] = {static_cast<char*>(block), static_cast<char*>(block) + size - 1};
  for (char* end : ends) shmem_p(end, static_cast<char>(rank() + 1), next());
  shmem_barrier_all();
  for (char* end : ends) CHECK_EQ(*end, previous() + 1);
  shmem_barrier_all();
}

bool is_in_memory(const void* address) {
  const auto page = static_cast<std::uintptr_t>(getpagesize());
  unsigned char answer = 0;
  CHECK_EQ(mincore(reinterpret_cast<void*>(reinterpret_cast<std::uintptr_t>(address) / page * page), 1, &answer), 0);
  return (answer & 1) != 0;
}

}  // namespace

CASE(heap_grows_and_gives_memory_back) {
  const Session session;
  for (const std::size_t size : {50 * mebibyte, 50 * mebibyte, 300 * mebibyte})
    check_symmetric(shmem_malloc(size), size);

  auto* block = static_cast<char*>(shmem_malloc_with_hints(100 * mebibyte, SHMEM_MALLOC_ATOMICS_REMOTE));
  block[mebibyte] = 1;
  CHECK(is_in_memory(block + mebibyte));
  shmem_free(block);
  CHECK(!is_in_memory(block + mebibyte));
}

CASE(impossible_and_empty_allocations_are_null) {
  const Session session;
  long* block = allocate<long>();
  *block = 5;
  for (const std::size_t size : {std::size_t{1} << 46, SIZE_MAX}) {
    CHECK(shmem_malloc(size) == nullptr);
    CHECK(shmem_realloc(block, size) == nullptr);
  }
  CHECK(shmem_calloc(SIZE_MAX / 2 + 2, 2) == nullptr);
  CHECK_EQ(*block, 5);
  if (rank() == 0) {  // none of these is collective
    CHECK(shmem_malloc(0) == nullptr && shmem_calloc(3, 0) == nullptr && shmem_align(64, 0) == nullptr);
    shmem_free(nullptr);
  }
  check_symmetric(shmem_malloc(8), 8);
}

CASE(alignment_holds_on_every_pe) {
  const Session session;
  for (std::size_t alignment = 8; alignment <= 32 * mebibyte; alignment *= 4) {
    void* block = shmem_align(alignment, 100);
    CHECK_EQ(reinterpret_cast<std::uintptr_t>(block) % alignment, 0);
    check_symmetric(block, 100);
  }
}

CASE(blocks_keep_their_contents_and_never_overlap) {
  const Session session;
  std::mt19937 dice(1);
  std::vector<std::pair<char*, std::size_t>> blocks(8);
  for (int step = 0; step < 200; ++step) {
    const std::size_t index = dice() % blocks.size();
    auto& [block, size] = blocks[index];
    const std::size_t new_size = dice() % 4 == 0 ? 0 : dice() % (1U << dice() % 14);
    const auto mark = static_cast<char>(index + 1);
    if (block == nullptr) {
      block = static_cast<char*>(shmem_calloc(new_size, 1));
      CHECK_EQ(std::count(block, block + new_size, 0), new_size);
    } else {
      block = static_cast<char*>(shmem_realloc(block, new_size));
      CHECK_EQ(std::count(block, block + std::min(size, new_size), mark), std::min(size, new_size));
    }
    size = new_size;
    CHECK_EQ(block == nullptr, size == 0);
    shmem_barrier_all();
    shmem_putmem(block, std::vector<char>(size, mark).data(), size, next());
  }
}

CASE(deprecated_allocators) {
  const Session session;
  void* block = shrealloc(shmalloc(10), 1000);
  check_symmetric(block, 1000);
  shfree(block);
  CHECK_EQ(reinterpret_cast<std::uintptr_t>(shmemalign(4096, 1)) % 4096, 0);
}

CASE(large_transfers_free_their_buffers_on_time) {
  const Session session;
  constexpr std::size_t count = mebibyte + 3;
  int* block = allocate<int>(count);
  std::vector<int> local(count, rank() + 1);
  shmem_put(block, local.data(), count, next());
  std::fill(local.begin(), local.end(), -1);
  shmem_barrier_all();
  CHECK_EQ(std::count(block, block + count, previous() + 1), count);
  shmem_get_nbi(local.data(), block, count, next());
  shmem_quiet();
  CHECK_EQ(std::count(local.begin(), local.end(), rank() + 1), count);
}

CASE(empty_transfers_take_null) {
  const Session session;
  shmem_putmem(nullptr, nullptr, 0, next());
  shmem_iget32(nullptr, nullptr, 1, 1, 0, next());
  CHECK_EQ(shmem_long_sum_reduce(SHMEM_TEAM_WORLD, nullptr, nullptr, 0), 0);
  CHECK_EQ(shmem_collectmem(SHMEM_TEAM_WORLD, nullptr, nullptr, 0), 0);
  auto* signal = allocate<std::uint64_t>();
  shmem_putmem_signal(nullptr, nullptr, 0, signal, 3, SHMEM_SIGNAL_SET, next());
  CHECK_EQ(shmem_signal_wait_until(signal, SHMEM_CMP_GT, 0), 3);
}

CASE(variables_and_constants_are_symmetric) {
  const Session session;
  shmem_atomic_add(&initialised, rank(), next());
  shmem_p(&zeroed, rank(), next());
  shmem_barrier_all();
  CHECK_EQ(initialised, 1000 + previous());
  CHECK_EQ(zeroed, previous());
  CHECK_EQ(shmem_g(&constant, next()), 42);
  CHECK_EQ(shmem_atomic_fetch(&constant, next()), 42);
  CHECK(!is_in_memory(untouched + sizeof untouched / 2));

  long on_stack = 0;
  CHECK(shmem_addr_accessible(&zeroed, next()) && shmem_addr_accessible(&constant, next()));
  CHECK(!shmem_addr_accessible(&on_stack, next()) && !shmem_addr_accessible(&zeroed, ranks()));
  CHECK(shmem_pe_accessible(next()) && !shmem_pe_accessible(-1) && !shmem_pe_accessible(ranks()));
  CHECK(shmem_ptr(&on_stack, next()) == nullptr);
}

CASE(pointers_reach_the_pes_of_this_host) {
  const Session session;
  for (long* variable : {allocate<long>(), &zeroed}) {
    *variable = rank();
    shmem_barrier_all();
    CHECK(shmem_ptr(variable, rank()) == variable);
    for (int pe = 0; pe < ranks(); ++pe) {
      const auto* there = static_cast<long*>(shmem_ptr(variable, pe));
      CHECK_EQ(there != nullptr, is_near(pe));
      if (there != nullptr) CHECK_EQ(*there, pe);
    }
    CHECK(shmem_team_ptr(SHMEM_TEAM_SHARED, variable, shmem_team_my_pe(SHMEM_TEAM_SHARED)) == variable);
    CHECK(shmem_team_ptr(SHMEM_TEAM_INVALID, variable, 0) == nullptr);
  }
}

CASE(forked_child_has_variables_of_its_own) {
  const Session session;
  int go[2];
  CHECK_EQ(pipe(go), 0);
  zeroed = 1;
  const pid_t child = fork();
  if (child == 0) {
    char byte = 0;
    const bool unchanged = read(go[0], &byte, 1) == 1 && zeroed == 1;
    zeroed = 3;
    _exit(unchanged ? 0 : 1);
  }
  zeroed = 2;
  CHECK_EQ(write(go[1], "x", 1), 1);
  int status = -1;
  waitpid(child, &status, 0);
  CHECK_EQ(status, 0);
  shmem_barrier_all();
  CHECK_EQ(shmem_g(&zeroed, next()), 2);
}
