// What windows take from the process, and give back; children of a rank.

#include <dirent.h>
#include <malloc.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <memory>

#include "window.hpp"

namespace test {
namespace {

long open_descriptors() {
  long count = 0;
  DIR* folder = opendir("/proc/self/fd");
  while (readdir(folder) != nullptr) ++count;
  closedir(folder);
  return count;
}

long mappings() {
  long count = 0;
  std::FILE* file = std::fopen("/proc/self/maps", "r");
  for (int letter = 0; (letter = std::getc(file)) != EOF;) count += letter == '\n';
  std::fclose(file);
  return count;
}

/// Makes so many windows of all flavours, shows that each is its own, and frees them in another order.
void use_many_windows(int count) {
  std::vector<std::unique_ptr<Window>> windows(count);
  for (int i = 0; i < count; ++i) windows[i] = std::make_unique<Window>(static_cast<Flavour>(i % 4), 1 + i % 7);
  for (int i = 0; i < count; ++i) {
    const Lock lock(*windows[i], next());
    fetch_and_op(*windows[i], next(), 0, MPI_SUM, i);
  }
  MPI_Barrier(MPI_COMM_WORLD);
  for (int i = 0; i < count; ++i) {
    const Lock lock(*windows[i], rank());
    CHECK_EQ(windows[i]->base()[0], i);
  }
  for (int i = 0; i < count; ++i) windows[i * 37 % count].reset();
}

CASE(load_of_a_thousand_live_windows) { use_many_windows(1000); }

CASE(load_of_windows_that_come_and_go_leaks_nothing) {
  constexpr int rounds = 20;
  constexpr int live = 40;
  for (int warming = 0; warming < 3; ++warming) use_many_windows(live);
  const long descriptors_before = open_descriptors();
  const long mappings_before = mappings();
  const std::size_t heap_before = mallinfo2().uordblks;
  for (int round = 0; round < rounds; ++round) use_many_windows(live);
  CHECK(open_descriptors() <= descriptors_before);
  CHECK(mappings() <= mappings_before + 8);
  CHECK(mallinfo2().uordblks < heap_before + 64UL * rounds * live);
}

CASE(load_of_freed_memory_returns_to_the_kernel) {
  constexpr long kib = 200 << 10;
  const long before = process_kib(Extent::resident);
  char* base = nullptr;
  MPI_Win window = MPI_WIN_NULL;
  MPI_Win_allocate(rank() == 0 ? kib << 10 : 0, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &window);
  for (long page = 0; page < kib / 4 && rank() == 0; ++page) base[page << 12] = 1;
  CHECK(rank() != 0 || process_kib(Extent::resident) > before + kib / 2);
  MPI_Win_free(&window);
  CHECK(process_kib(Extent::resident) < before + kib / 2);
}

CASE(a_forked_child_has_a_copy_of_its_own) {
  constexpr int cells = 5'000;
  for_each_flavour(cells, [](const Window& window) {
    const Cells before = pattern(cells, rank());
    window.fill(before);
    const pid_t child = fork();
    if (child == 0) {
      const bool inherited = std::equal(before.begin(), before.end(), window.base());
      std::fill_n(window.base(), cells, -1);
      _exit(inherited ? 0 : 1);
    }
    int status = -1;
    CHECK_EQ(waitpid(child, &status, 0), child);
    CHECK_EQ(status, 0);
    CHECK_EQ(WEXITSTATUS(std::system("exit 3")), 3);
    check_same(window.contents(), before, "the window after the child's stores");

    const Cells sent = pattern(cells, 50);
    {
      const Lock lock(window, next());
      MPI_Put(sent.data(), cells, MPI_INT, next(), window.at(next(), 0), cells, MPI_INT, window);
    }
    check_same(window.contents(), sent, "the window after a put");
  });
}

}  // namespace
}  // namespace test
