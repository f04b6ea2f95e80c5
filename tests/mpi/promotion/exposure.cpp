#include "exposure.hpp"

#include <fstream>

namespace test {

long* fresh_memory() {
  constexpr std::size_t room = 512 * bytes;
  static auto* const space = static_cast<char*>(mmap(nullptr, room, PROT_NONE, anonymous, -1, 0));
  static std::size_t used = 0;
  used += 4 * bytes;
  CHECK(used < room);
  return static_cast<long*>(mmap(space + used, bytes, writable, anonymous | MAP_FIXED, -1, 0));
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

Exposure::Exposure(long* memory, long count, Flavour flavour, int target)
    : memory_(memory), counter_(count / 2), flavour_(flavour), target_(target) {
  const auto size = static_cast<MPI_Aint>(count * sizeof(long));
  if (flavour == Flavour::create) {
    MPI_Win_create(memory, size, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window_);
  } else {
    MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &window_);
    MPI_Win_attach(window_, memory, size);
    MPI_Get_address(memory, &base_);
    MPI_Bcast(&base_, 1, MPI_AINT, target, MPI_COMM_WORLD);
  }
  MPI_Win_lock_all(0, window_);
}

Exposure::~Exposure() {
  MPI_Win_unlock_all(window_);
  MPI_Barrier(MPI_COMM_WORLD);
  if (flavour_ == Flavour::dynamic) {
    MPI_Win_detach(window_, memory_);
    CHECK(!is_promoted(memory_ + counter_));
  }
  MPI_Win_free(&window_);
}

void Exposure::add(int times) {
  const long one = 1;
  constexpr int burst = 50;  // on a busy machine, a round trip to unpromoted memory can take a time slice
  for (int time = 1; time <= times && rank() != target_; ++time) {
    MPI_Accumulate(&one, 1, MPI_LONG, target_, at(counter_), 1, MPI_LONG, MPI_SUM, window_);
    if (time % burst == 0 || time == times) MPI_Win_flush(target_, window_);
  }
  added_ += long{times} * (ranks() - 1);
}

int Exposure::put(const long* value, long word) const {
  const int code = MPI_Put(value, 1, MPI_LONG, target_, at(word), 1, MPI_LONG, window_);
  MPI_Win_flush(target_, window_);
  return code;
}

void Exposure::hear_wish() const {
  for (int call = 0; call < 256; ++call) MPI_Win_sync(window_);
}

void Exposure::hammer() {
  const long before = rank() == target_ ? memory_[counter_] - added_ : 0;
  MPI_Barrier(MPI_COMM_WORLD);
  for (int round = 0; round < 8; ++round) {
    add(earning);
    MPI_Barrier(MPI_COMM_WORLD);
    hear_wish();
  }
  if (rank() == target_) CHECK_EQ(memory_[counter_], before + added_);
  MPI_Barrier(MPI_COMM_WORLD);
}

void Exposure::expect_promoted(bool expected) {
  hammer();
  if (rank() == target_) CHECK_EQ(is_promoted(memory_ + counter_), expected);
}

}  // namespace test
