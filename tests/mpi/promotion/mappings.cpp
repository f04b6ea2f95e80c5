// Kinds of memory that must stay as they are, and calls that treat shared pages differently from private ones.
#include <dlfcn.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <numeric>
#include <vector>

#include "exposure.hpp"

namespace test {
namespace {

/// As free() does it, past Farside's hook.
void unmap_unseen(void* memory) { CHECK_EQ(syscall(SYS_munmap, memory, bytes), 0); }

/// Without MAP_FIXED, which would itself end a promotion.
void map_into_hole(void* hole) { CHECK(mmap(hole, bytes, writable, anonymous | MAP_FIXED_NOREPLACE, -1, 0) == hole); }

/// Operations must reach the pages that `replace` puts in place of the promoted ones.
void expect_window_to_follow(void (*replace)(long* memory)) {
  long* memory = fresh_memory();
  Exposure exposure(memory);
  exposure.expect_promoted();
  replace(memory);
  exposure.hammer();
}

/// Takes the address space that the kernel would give away before the hole. Returns the pieces.
std::vector<void*> fill_gaps_before(void* hole) {
  std::vector<void*> fillers;
  while (fillers.empty() || fillers.back() != hole) {
    CHECK(fillers.size() < 50'000);
    fillers.push_back(mmap(nullptr, bytes, PROT_NONE, anonymous, -1, 0));
  }
  fillers.pop_back();
  unmap_unseen(hole);
  return fillers;
}

long kibibytes_of(const std::string& field) {
  std::ifstream summary("/proc/self/smaps_rollup");
  std::string word;
  while (summary >> word && word != field) {
  }
  long value = 0;
  summary >> value;
  return value;
}

CASE(huge_pages_stay_huge_and_keep_their_contents) {
  constexpr long many = 900'000;
  auto* const mapped = static_cast<long*>(mmap(nullptr, many * sizeof(long), writable, anonymous, -1, 0));
  madvise(mapped, many * sizeof(long), MADV_HUGEPAGE);
  const long huge_before = kibibytes_of("AnonHugePages:");
  std::iota(mapped, mapped + many, 0);
  const bool is_huge = kibibytes_of("AnonHugePages:") - huge_before >= 4096;
  utsname kernel{};
  uname(&kernel);
  constexpr long skipped = 1500;  // so that the window starts inside a huge page
  constexpr long counter = skipped + (many - skipped) / 2;
  const auto check_contents = [&] {
    for (long i = 0; i < many; ++i) CHECK(i == counter || mapped[i] == i);
  };
  mapped[counter] = 0;
  {
    Exposure exposure(mapped + skipped, many - skipped);
    for (int round = 0; round < 4; ++round) exposure.hammer();
    exposure.expect_promoted();
    check_contents();
    if (is_owner() && is_huge && strverscmp(kernel.release, "6.7") >= 0) CHECK(kibibytes_of("ShmemPmdMapped:") > 0);
  }
  check_contents();
  munmap(mapped, many * sizeof(long));
}

CASE(the_stack_is_not_promoted) {
  std::array<long, words> on_stack{};
  Exposure(on_stack.data()).expect_promoted(false);
}

CASE(files_are_not_promoted) {
  for (const int sharing : {MAP_SHARED, MAP_PRIVATE}) {
    std::FILE* file = std::tmpfile();
    CHECK_EQ(ftruncate(fileno(file), bytes), 0);
    auto* mapped = static_cast<long*>(mmap(fresh_memory(), bytes, writable, sharing | MAP_FIXED, fileno(file), 0));
    Exposure(mapped).expect_promoted(false);
    std::fclose(file);
  }
}

CASE(executable_memory_is_not_promoted) {
  long* memory = fresh_memory();
  CHECK_EQ(mprotect(memory, bytes, writable | PROT_EXEC), 0);
  Exposure(memory).expect_promoted(false);
}

CASE(a_file_size_limit_only_prevents_promotion) {
  Exposure exposure(fresh_memory());
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit small{bytes / 2, before.rlim_max};
  setrlimit(RLIMIT_FSIZE, &small);
  exposure.expect_promoted(false);
  setrlimit(RLIMIT_FSIZE, &before);
}

CASE(hosts_that_patch_libc_still_find_it) {
  void* libc = dlopen("libc.so.6", RTLD_NOW | RTLD_NOLOAD);
  for (const char* name : {"madvise", "mmap", "munmap", "mremap"})
    CHECK_EQ(dlsym(RTLD_DEFAULT, name), dlsym(libc, name));
}

CASE(a_forked_child_gets_a_snapshot) {
  long* memory = fresh_memory();
  Exposure exposure(memory);
  exposure.expect_promoted();
  if (is_owner()) {
    std::array<int, 2> go{};
    CHECK_EQ(pipe(go.data()), 0);
    memory[1] = 1;
    const pid_t child = fork();
    if (char letter = 0; child == 0) {
      memory[2] = 2;
      _exit(read(go[0], &letter, 1) == 1 && memory[1] == 1 ? 0 : 1);
    }
    memory[1] = 3;
    CHECK_EQ(write(go[1], "", 1), 1);
    int status = -1;
    waitpid(child, &status, 0);
    CHECK_EQ(status, 0);
    CHECK_EQ(memory[2], 0);
  }
  exposure.expect_promoted();
}

CASE(discarded_pages_read_as_zero) {
  long* memory = fresh_memory();
  Exposure exposure(memory);
  exposure.expect_promoted();
  madvise(memory, bytes, MADV_DONTNEED);
  CHECK_EQ(memory[middle], 0);
  exposure.hammer();
}

CASE(the_mapping_can_still_be_resized) {
  long* memory = fresh_memory();
  memory[0] = memory[words - 1] = 7;
  Exposure exposure(memory + 1, words - 2);  // the promoted pages split the mapping in three
  exposure.expect_promoted();
  const long counted = memory[middle];
  auto* grown = static_cast<long*>(mremap(memory, bytes, 2 * bytes, MREMAP_MAYMOVE));
  CHECK(grown != MAP_FAILED);
  CHECK(grown[0] == 7 && grown[middle] == counted && grown[words - 1] == 7 && grown[2 * words - 1] == 0);
}

CASE(a_window_follows_memory_that_is_mapped_over_it) {
  expect_window_to_follow(
      [](long* memory) { CHECK(mmap(memory, bytes, writable, anonymous | MAP_FIXED, -1, 0) == memory); });
}

#ifdef OPEN_MPI  // MPICH loads UCX, whose older versions patch mremap and drop its destination.
CASE(a_window_follows_memory_that_is_moved_over_it) {
  expect_window_to_follow([](long* memory) {
    CHECK(mremap(fresh_memory(), bytes, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, memory) == memory);
  });
}
#endif

CASE(a_window_follows_memory_that_is_unmapped_and_mapped_again) {
  expect_window_to_follow([](long* memory) {
    munmap(memory, bytes);
    map_into_hole(memory);
  });
}

CASE(memory_that_is_replaced_unseen_is_not_mistaken_for_the_old) {
  for (const auto flavour : {Exposure::Flavour::create, Exposure::Flavour::dynamic}) {
    long* memory = fresh_memory();
    Exposure first(memory);
    first.expect_promoted();
    unmap_unseen(memory);
    map_into_hole(memory);
    Exposure(memory, words, flavour).expect_promoted();
  }
}

CASE(farside_can_map_its_own_memory_where_promoted_pages_were_freed) {
  long* memory = fresh_memory();
  Exposure freed_early(memory);
  Exposure neighbours(fresh_memory(), words, Exposure::Flavour::create, 0);
  freed_early.expect_promoted();
  std::vector<void*> fillers;
  if (is_owner()) {
    unmap_unseen(memory);
    fillers = fill_gaps_before(memory);
  }
  neighbours.expect_promoted();
  CHECK_EQ(is_promoted(memory), is_owner());  // the neighbour's pages are in the hole
  for (void* filler : fillers) munmap(filler, bytes);
}

}  // namespace
}  // namespace test
