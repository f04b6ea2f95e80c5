// Rank 1 exposes private memory, and the others earn its promotion. Each case then meets one hazard.
#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <fstream>
#include <numeric>
#include <thread>
#include <vector>

#include "harness/check.hpp"

namespace {

constexpr int owner = 1;
constexpr long words = 32768;
constexpr std::size_t bytes = words * sizeof(long);
constexpr long middle = words / 2;

bool is_owner() { return test::rank() == owner; }

/// Zeroed, at addresses that no earlier case has used, and with unmapped space behind it.
long* fresh_memory() {
  constexpr int anonymous = MAP_PRIVATE | MAP_ANONYMOUS;
  static auto* next = static_cast<char*>(mmap(nullptr, 256 * bytes, PROT_NONE, anonymous, -1, 0));
  next += 4 * bytes;
  return static_cast<long*>(mmap(next, bytes, PROT_READ | PROT_WRITE, anonymous | MAP_FIXED, -1, 0));
}

bool is_promoted(const void* memory) {
  std::ifstream map("/proc/self/maps");
  for (std::string line; std::getline(map, line);) {
    std::size_t dash = 0;
    const unsigned long first = std::stoul(line, &dash, 16);
    const auto address = reinterpret_cast<unsigned long>(memory);
    if (first <= address && address < std::stoul(line.substr(dash + 1), nullptr, 16)) {
      return line.find("farside-promoted") != std::string::npos;
    }
  }
  return false;
}

/// A window in a lock-all epoch, whose middle word counts the additions of the other ranks.
class Exposure {
 public:
  enum class Flavour { create, dynamic };

  explicit Exposure(long* memory, long count = words, Flavour flavour = Flavour::create)
      : memory_(memory), counter_(count / 2), flavour_(flavour) {
    const auto size = static_cast<MPI_Aint>(count * sizeof(long));
    if (flavour == Flavour::create) {
      MPI_Win_create(memory, size, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window_);
    } else {
      MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &window_);
      MPI_Win_attach(window_, memory, size);
      MPI_Get_address(memory, &base_);
      MPI_Bcast(&base_, 1, MPI_AINT, owner, MPI_COMM_WORLD);
    }
    MPI_Win_lock_all(0, window_);
  }
  Exposure(const Exposure&) = delete;
  Exposure& operator=(const Exposure&) = delete;
  ~Exposure() {
    MPI_Win_unlock_all(window_);
    MPI_Barrier(MPI_COMM_WORLD);
    if (flavour_ == Flavour::dynamic) {
      MPI_Win_detach(window_, memory_);
      CHECK(!is_promoted(memory_ + counter_));
    }
    MPI_Win_free(&window_);
  }

  [[nodiscard]] MPI_Win window() const { return window_; }
  [[nodiscard]] MPI_Aint at(long word) const { return base_ + word * static_cast<MPI_Aint>(sizeof(long)); }

  void add(int times) {
    const long one = 1;
    for (int time = 0; time < times && !is_owner(); ++time) {
      MPI_Accumulate(&one, 1, MPI_LONG, owner, at(counter_), 1, MPI_LONG, MPI_SUM, window_);
      MPI_Win_flush(owner, window_);
    }
    added_ += long{times} * (test::ranks() - 1);
  }

  /// Makes several times the traffic that earns promotion, and checks that none of it is lost.
  void hammer() {
    const long before = is_owner() ? memory_[counter_] - added_ : 0;
    MPI_Barrier(MPI_COMM_WORLD);
    for (int round = 0; round < 8; ++round) {
      add(1000);
      MPI_Barrier(MPI_COMM_WORLD);
    }
    if (is_owner()) CHECK_EQ(memory_[counter_], before + added_);
    MPI_Barrier(MPI_COMM_WORLD);
  }

  void expect_promoted(bool expected = true) {
    hammer();
    if (is_owner()) CHECK_EQ(is_promoted(memory_ + counter_), expected);
  }

 private:
  long* memory_;
  long counter_;
  Flavour flavour_;
  MPI_Win window_ = MPI_WIN_NULL;
  MPI_Aint base_ = 0;
  long added_ = 0;
};

std::atomic<long> signals_seen{0};
std::atomic<long*> signalled_word{nullptr};

}  // namespace

CASE(traffic_promotes_and_whole_windows_still_move_with_their_edges) {
  for (const auto flavour : {Exposure::Flavour::create, Exposure::Flavour::dynamic}) {
    constexpr long count = words - 6;
    long* memory = fresh_memory() + 3;
    std::iota(memory, memory + count, 0);
    {
      Exposure exposure(memory, count, flavour);
      exposure.expect_promoted();
      if (test::rank() == 0) {
        std::vector<long> data(count);
        std::vector<long> fetched(count);
        MPI_Get(data.data(), count, MPI_LONG, owner, exposure.at(0), count, MPI_LONG, exposure.window());
        MPI_Win_flush(owner, exposure.window());
        for (long word = 0; word < count; ++word) CHECK(word == count / 2 || data[word] == word);
        std::iota(data.begin(), data.end(), 5);
        MPI_Put(data.data(), count, MPI_LONG, owner, exposure.at(0), count, MPI_LONG, exposure.window());
        MPI_Win_flush(owner, exposure.window());
        MPI_Get_accumulate(data.data(), count, MPI_LONG, fetched.data(), count, MPI_LONG, owner, exposure.at(0), count,
                           MPI_LONG, MPI_SUM, exposure.window());
        MPI_Win_flush(owner, exposure.window());
        CHECK(fetched == data);
      }
    }
    CHECK(!is_promoted(memory + middle));
    for (long word = -3; word < count + 3 && is_owner(); ++word) {
      CHECK_EQ(memory[word], word < 0 || word >= count ? 0 : 2 * (word + 5));
    }
  }
}

CASE(every_operation_of_a_burst_counts_towards_promotion) {
  long* memory = fresh_memory();
  const Exposure exposure(memory);
  const long one = 1;
  for (int round = 0; round < 8; ++round) {
    for (long word = 0; word < 1000 && !is_owner(); ++word) {
      MPI_Put(&one, 1, MPI_LONG, owner, exposure.at(middle + word), 1, MPI_LONG, exposure.window());
    }
    MPI_Win_flush(owner, exposure.window());
    MPI_Barrier(MPI_COMM_WORLD);
  }
  CHECK_EQ(is_promoted(memory), is_owner());
}

CASE(hosts_that_patch_libc_still_find_it) {
  void* libc = dlopen("libc.so.6", RTLD_NOW | RTLD_NOLOAD);
  for (const char* name : {"madvise", "mmap", "munmap", "mremap"})
    CHECK_EQ(dlsym(RTLD_DEFAULT, name), dlsym(libc, name));
}

CASE(untouched_pages_take_no_memory) {
  long* memory = fresh_memory();
  Exposure(memory).expect_promoted();
  std::vector<unsigned char> resident(bytes / getpagesize());
  mincore(memory, bytes, resident.data());
  CHECK(std::count(resident.begin(), resident.end(), 1) <= 1);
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

CASE(memory_that_is_replaced_unseen_is_not_mistaken_for_the_old) {
  long* memory = fresh_memory();
  Exposure first(memory);
  first.expect_promoted();
  syscall(SYS_mmap, memory, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
  Exposure(memory).expect_promoted();
}

CASE(a_window_follows_memory_that_is_mapped_over_it) {
  long* memory = fresh_memory();
  Exposure exposure(memory);
  exposure.expect_promoted();
  CHECK(mmap(memory, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == memory);
  exposure.hammer();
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

CASE(overlapping_windows_see_the_same_bytes) {
  long* memory = fresh_memory();
  Exposure whole(memory);
  {
    Exposure inner(memory + words / 4, words / 2);
    inner.expect_promoted();
    whole.hammer();
  }
  whole.hammer();
}

CASE(updates_survive_promotion_and_demotion_under_them) {
  long* memory = fresh_memory();
  Exposure exposure(memory);
  constexpr int additions = 300'000;
  exposure.add(additions);
  int demotions = 0;
  for (long seen = 0; is_owner() && seen < long{additions} * (test::ranks() - 1);) {
    for (int poll = 0; poll < 300; ++poll) {
      MPI_Fetch_and_op(nullptr, &seen, MPI_LONG, owner, exposure.at(middle), MPI_NO_OP, exposure.window());
      MPI_Win_flush(owner, exposure.window());
    }
    if (!is_promoted(memory)) continue;
    madvise(memory, bytes, MADV_NORMAL);
    ++demotions;
  }
  CHECK(!is_owner() || demotions > 0);
}

CASE(a_signal_handler_loses_no_write) {
  long* memory = fresh_memory();
  signalled_word = memory;
  std::signal(SIGALRM, [](int) {
    ++std::atomic_ref(*signalled_word.load());
    ++signals_seen;
  });
  const itimerval often{{0, 30}, {0, 30}};
  setitimer(ITIMER_REAL, &often, nullptr);
  for (int round = 0; round < 4; ++round) Exposure(memory).hammer();
  const itimerval never{};
  setitimer(ITIMER_REAL, &never, nullptr);
  std::signal(SIGALRM, SIG_IGN);
  CHECK_EQ(memory[0], signals_seen.load());
}

CASE(a_second_thread_ends_promotion_and_prevents_it) {
  long* memory = fresh_memory();
  Exposure exposure(memory);
  exposure.expect_promoted();
  std::atomic<bool> stop{false};
  std::thread other([&] { stop.wait(false); });
  exposure.expect_promoted(false);
  stop = true;
  stop.notify_one();
  other.join();
}

CASE(a_buffer_of_the_hosts_is_not_promoted) {
  for (const bool promoted_first : {false, true}) {
    long* memory = fresh_memory();
    Exposure exposure(memory);
    if (promoted_first) exposure.expect_promoted();
    MPI_Request request = MPI_REQUEST_NULL;
    if (is_owner()) MPI_Irecv(memory, middle, MPI_LONG, 0, 0, MPI_COMM_WORLD, &request);
    exposure.expect_promoted(false);
    const std::vector<long> nines(middle, 9);
    if (test::rank() == 0) MPI_Send(nines.data(), middle, MPI_LONG, owner, 0, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK(!is_owner() || std::equal(nines.begin(), nines.end(), memory));
  }
}

CASE(nothing_is_promoted_while_pages_are_locked) {
  long* memory = fresh_memory();
  CHECK_EQ(mlock(memory, bytes), 0);
  Exposure(memory).expect_promoted(false);
  munlock(memory, bytes);
}

CASE(nothing_is_promoted_while_a_file_is_open) {
  Exposure exposure(fresh_memory());
  MPI_File file = MPI_FILE_NULL;
  CHECK_EQ(MPI_File_open(MPI_COMM_SELF, "/proc/self/exe", MPI_MODE_RDONLY, MPI_INFO_NULL, &file), MPI_SUCCESS);
  exposure.expect_promoted(false);
  MPI_File_close(&file);
}

CASE(stacks_and_files_are_not_promoted) {
  std::array<long, words> on_stack{};
  Exposure(on_stack.data()).expect_promoted(false);

  std::FILE* file = std::tmpfile();
  CHECK_EQ(ftruncate(fileno(file), bytes), 0);
  auto* mapped = static_cast<long*>(mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fileno(file), 0));
  Exposure(mapped).expect_promoted(false);
  munmap(mapped, bytes);
  std::fclose(file);
}
