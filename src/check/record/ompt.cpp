// Follows LLVM's and Intel's OpenMP through the standard's tool interface. The numbers and signatures here are those
// of the OpenMP specification; GCC ships no header for them.
#include <cstdint>
#include <mutex>

#include "check/record/team.hpp"

namespace farside::check {
namespace {

/// A word that the runtime keeps for the tool, with each region and task.
union Data {
  std::uint64_t word;
  void* pointer;
};

enum Callback {
  parallel_begin = 3,
  parallel_end = 4,
  task_create = 5,
  task_schedule = 6,
  implicit_task = 7,
  mutex_released = 17,
  sync_region = 23,
  mutex_acquired = 27,
};
constexpr int scope_begins = 1;
constexpr int region_taskwait = 5;
constexpr int region_taskgroup = 6;
constexpr int region_reduction = 7;
constexpr int task_is_initial = 1;
constexpr int task_yielded = 2;
constexpr int task_switched = 7;
constexpr int dependences_awaited = 8;

/// A worker may still be on its way out when the region has ended, so the last one out deletes the team.
struct SharedTeam : Team {
  std::atomic<int> users{1};
};

void drop(Team& team) {
  const Nested nested;
  if (auto* shared = static_cast<SharedTeam*>(&team); --shared->users == 0) delete shared;
}

void on_parallel_begin(Data* /*task*/, const void* /*frame*/, Data* region) {
  auto* team = new SharedTeam{};
  region->pointer = static_cast<Team*>(team);
  release(&team->forked);
}

void on_parallel_end(Data* region) {
  Team& team = *static_cast<Team*>(region->pointer);
  for (const char& barrier : team.barriers) acquire(&barrier);
  drop(team);
}

void on_implicit_task(int endpoint, Data* region, Data* /*task*/, unsigned /*threads*/, unsigned /*index*/, int flags) {
  if ((flags & task_is_initial) != 0) return;
  if (endpoint == scope_begins) {
    auto& team = *static_cast<Team*>(region->pointer);
    ++static_cast<SharedTeam&>(team).users;
    new Member(team);  // NOLINT(clang-analyzer-cplusplus.NewDeleteLeaks): Member::current holds it
  } else if (Member::current != nullptr) {
    Team& team = Member::current->team();
    delete Member::current;
    drop(team);
  }
}

// A task is known by the address of its word, which holds that of its parent's. Each address stands for the task's
// start, and the one after it for the end of its children.
const void* children_of(const void* task) { return static_cast<const char*>(task) + 1; }

// The lowest bit of the word says that the task has dependences. It is then taken to follow all its siblings that
// have finished.
const void* siblings_of(const Data* task) { return reinterpret_cast<const void*>(task->word | 1U); }

void on_task_create(Data* parent, const void* /*frame*/, Data* task, int /*flags*/, int depends) {
  task->word = reinterpret_cast<std::uintptr_t>(parent) | (depends != 0 ? 1U : 0U);
  release(task);
}

void on_task_schedule(Data* prior, int status, Data* next) {
  if (status == dependences_awaited) {
    // `prior` stands for a taskwait with dependences, or for those of a task that is not deferred.
    acquire(siblings_of(prior));
  } else if (status != task_yielded && status != task_switched) {
    // The task's body has ended or been cancelled, or this thread fulfils its event.
    release(siblings_of(prior));
    if (Member::current != nullptr) {
      release(&Member::current->team().tasks_done);
      Member::current->finish_task();
    }
  } else if (next != nullptr) {
    acquire(next);
    if ((next->word & 1U) != 0) acquire(siblings_of(next));
  }
}

void on_sync_region(int kind, int endpoint, Data* /*region*/, Data* task) {
  Member* member = Member::current;
  if (member == nullptr || kind == region_reduction) return;
  if (kind == region_taskwait || kind == region_taskgroup) {
    if (endpoint != scope_begins) acquire(kind == region_taskwait ? children_of(task) : &member->team().tasks_done);
  } else if (endpoint == scope_begins) {
    member->enter_barrier();
  } else {
    member->leave_barrier();
  }
}

// The runtime tells of a release only after it, by when another thread may have the lock. That thread waits here.
constinit std::mutex holders_mutex;

std::mutex& gate_of(std::uint64_t lock) {
  static auto* const gates = new std::map<std::uint64_t, std::mutex>;
  const std::lock_guard guard(holders_mutex);
  return (*gates)[lock];
}

void on_mutex_acquired(int /*kind*/, std::uint64_t lock) {
  {
    const Nested nested;
    gate_of(lock).lock();
  }
  acquire(reinterpret_cast<const void*>(lock));
}

void on_mutex_released(int /*kind*/, std::uint64_t lock) {
  release(reinterpret_cast<const void*>(lock));
  const Nested nested;
  gate_of(lock).unlock();
}

using Function = void (*)();

int initialise(Function (*look_up)(const char*), int /*device*/, Data* /*tool*/) {
  const auto set = reinterpret_cast<int (*)(int, void*)>(look_up("ompt_set_callback"));
  const auto follow = [&](Callback event, auto* callback) { set(event, reinterpret_cast<void*>(callback)); };
  follow(parallel_begin, on_parallel_begin);
  follow(parallel_end, on_parallel_end);
  follow(implicit_task, on_implicit_task);
  follow(task_create, on_task_create);
  follow(task_schedule, on_task_schedule);
  follow(sync_region, on_sync_region);
  follow(mutex_acquired, on_mutex_acquired);
  follow(mutex_released, on_mutex_released);
  return 1;
}

struct Tool {
  decltype(&initialise) start;
  void (*finish)(Data*);
  Data data;
};

}  // namespace

FARSIDE_INTERPOSE void* ompt_start_tool(unsigned /*version*/, const char* /*runtime*/) {
  static constinit Tool tool{initialise, [](Data* /*tool*/) {}, {}};
  return &tool;
}

}  // namespace farside::check
