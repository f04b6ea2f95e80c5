// Follows GCC's OpenMP, by standing in front of the entry points of libgomp that compiled code calls.
#include <algorithm>
#include <cstring>
#include <memory>
#include <vector>

#include "check/record/team.hpp"

#define NEXT(name) FARSIDE_NEXT_IN("libgomp.so.1", name)

// NOLINTBEGIN(readability-identifier-naming)
extern "C" int omp_get_thread_num();
extern "C" int omp_get_num_threads();

namespace farside::check {
namespace {

using Body = void (*)(void*);
using Copy = void (*)(void*, void*);

/// The sections that are left for this thread. libgomp gives them to whoever comes first, often all to one thread,
/// which would hide a race between them. Here they are dealt out in turn.
struct Sections {
  unsigned next = 0;
  unsigned count = 0;
  bool dealt = false;
};
constinit thread_local Sections sections;

/// The task, implicit or explicit, that this thread runs. It may run in its region's closing barrier, when the thread
/// is no longer a `Member` of the team.
struct Running {
  const void* task = nullptr;  ///< its children release this, and its taskwait acquires it
  Team* team = nullptr;
};
constinit thread_local Running running;

void deal_sections(unsigned count) { sections = {static_cast<unsigned>(NEXT(omp_get_thread_num)()) + 1, count, true}; }

struct Region {
  void* reductions;  ///< GOMP_parallel_reductions reads the first word of what it is given
  Body body;
  void* data;
  unsigned sections = 0;
  Team team{};
};

void run_member(void* argument) {
  auto& region = *static_cast<Region*>(argument);
  const Member member(region.team);
  const Sections outer_sections = sections;
  const Running outer = std::exchange(running, {&member, &region.team});
  if (region.sections > 0) deal_sections(region.sections);
  region.body(region.data);
  running = outer;
  sections = outer_sections;
  release(&region.team.joined);
}

template <class Result, class... Parameters>
Result fork_and_join(Region region, Result (*start)(Body, void*, Parameters...), Parameters... arguments) {
  struct Join {
    const Team& team;
    ~Join() { acquire(&team.joined); }
  } const join{region.team};
  release(&region.team.forked);
  return start(run_member, &region, arguments...);
}

template <class Result, class... Parameters>
Result barrier(Result (*wait)(Parameters...), Parameters... arguments) {
  struct Passage {
    Member* member = Member::current;
    Passage() {
      if (member != nullptr) member->enter_barrier();
    }
    ~Passage() {
      if (member != nullptr) member->leave_barrier();
    }
  } const passage;
  return wait(arguments...);
}

/// Goes in front of a task's own data.
struct Task {
  /// libgomp keeps a loop's bounds, its reductions or a detached task's event in the first words of the data.
  std::array<long, 3> first_words;
  std::size_t words_written;
  Body body;
  Copy copy;
  void* data;  ///< only until it has been copied
  std::size_t size;
  std::size_t offset;
  const void* created;  ///< released when the task is made
  Running parent;
  bool depends;
};

void copy_task(void* to, void* from) {
  Task& task = *new (to) Task(*static_cast<Task*>(from));
  void* data = static_cast<std::byte*>(to) + task.offset;
  if (task.copy != nullptr) {
    task.copy(data, task.data);
  } else if (task.size > 0) {
    std::memcpy(data, task.data, task.size);
  }
  task.created = to;
  release(to);
}

void run_task(void* argument) {
  const Task& task = *static_cast<Task*>(argument);
  void* data = static_cast<std::byte*>(argument) + task.offset;
  std::memcpy(data, task.first_words.data(), task.words_written * sizeof(long));
  acquire(task.created);
  // A task with dependences is taken to follow all its siblings that have finished.
  if (task.depends) acquire(task.parent.task);
  Team* team = task.parent.team;
  const Running outer = std::exchange(running, {&task.offset, team});
  task.body(data);
  running = outer;
  release(task.parent.task);
  if (team == nullptr) return;
  release(&team->tasks_done);
  release(&team->joined);
  if (Member::current != nullptr && &Member::current->team() == team) Member::current->finish_task();
}

/// Widens `alignment` to suit the task with its data.
Task describe_task(Body body, void* data, Copy copy, long size, long& alignment, std::size_t words_written,
                   bool depends) {
  alignment = std::max<long>(alignment, alignof(Task));
  const std::size_t offset = (sizeof(Task) + alignment - 1) / alignment * alignment;
  Task task{{}, words_written, body, copy, data, static_cast<std::size_t>(size), offset, nullptr, running, depends};
  if (size > 0) std::memcpy(task.first_words.data(), data, std::min(task.size, sizeof task.first_words));
  return task;
}

template <class... Parameters>
void spawn(void (*start)(Body, void*, Copy, long, long, Parameters...), Task task, long alignment,
           Parameters... arguments) {
  start(run_task, &task, copy_task, static_cast<long>(task.offset + task.size), alignment, arguments...);
}

/// Given a copy function, libgomp puts all the tasks of a long loop on its stack at once. So it gets one only if the
/// program has one, and otherwise a finished task to copy as bytes.
template <class... Parameters>
void spawn_loop(void (*start)(Body, void*, Copy, long, long, Parameters...), Task task, long alignment,
                Parameters... arguments) {
  if (task.copy != nullptr) return spawn(start, task, alignment, arguments...);
  const std::size_t size = task.offset + task.size;
  std::vector<std::byte> room(size + alignment);
  void* pattern = room.data();
  std::size_t space = room.size();
  std::align(alignment, size, pattern, space);

  // The tasks may outlive the pattern. Objects are used in turn, so that they learn nothing from the next loops.
  static constinit std::array<char, 4096> loops{};
  static constinit std::atomic<unsigned> loops_made{0};
  task.created = &loops[loops_made++ % loops.size()];
  new (pattern) Task(task);
  std::memcpy(static_cast<std::byte*>(pattern) + task.offset, task.data, task.size);
  release(task.created);
  start(run_task, pattern, nullptr, static_cast<long>(size), alignment, arguments...);
}

void acquire_finished_tasks() {
  if (running.team != nullptr) acquire(&running.team->tasks_done);
}

constexpr unsigned task_depends = 1U << 3;
constexpr unsigned taskloop_has_no_group = 1U << 11;
constexpr unsigned task_detaches = 1U << 13;
const char unnamed_critical = 0;

}  // namespace

FARSIDE_INTERPOSE void GOMP_parallel(Body body, void* data, unsigned threads, unsigned flags) {
  fork_and_join({nullptr, body, data}, NEXT(GOMP_parallel), threads, flags);
}

FARSIDE_INTERPOSE unsigned GOMP_parallel_reductions(Body body, void* data, unsigned threads, unsigned flags) {
  return fork_and_join({*static_cast<void**>(data), body, data}, NEXT(GOMP_parallel_reductions), threads, flags);
}

FARSIDE_INTERPOSE void GOMP_parallel_sections(Body body, void* data, unsigned threads, unsigned count, unsigned flags) {
  fork_and_join({nullptr, body, data, count}, NEXT(GOMP_parallel_sections), threads, count, flags);
}

#define CHUNKED_LOOP(schedule)                                                                                        \
  FARSIDE_INTERPOSE void GOMP_parallel_loop_##schedule(Body body, void* data, unsigned threads, long begin, long end, \
                                                       long step, long chunk, unsigned flags) {                       \
    fork_and_join({nullptr, body, data}, NEXT(GOMP_parallel_loop_##schedule), threads, begin, end, step, chunk,       \
                  flags);                                                                                             \
  }
#define RUNTIME_LOOP(schedule)                                                                                        \
  FARSIDE_INTERPOSE void GOMP_parallel_loop_##schedule(Body body, void* data, unsigned threads, long begin, long end, \
                                                       long step, unsigned flags) {                                   \
    fork_and_join({nullptr, body, data}, NEXT(GOMP_parallel_loop_##schedule), threads, begin, end, step, flags);      \
  }
CHUNKED_LOOP(static)
CHUNKED_LOOP(dynamic)
CHUNKED_LOOP(guided)
CHUNKED_LOOP(nonmonotonic_dynamic)
CHUNKED_LOOP(nonmonotonic_guided)
RUNTIME_LOOP(runtime)
RUNTIME_LOOP(nonmonotonic_runtime)
RUNTIME_LOOP(maybe_nonmonotonic_runtime)

#define BARRIER(name)                                    \
  FARSIDE_INTERPOSE void name() { barrier(NEXT(name)); } \
  FARSIDE_INTERPOSE bool name##_cancel() { return barrier(NEXT(name##_cancel)); }
BARRIER(GOMP_barrier)
BARRIER(GOMP_loop_end)
BARRIER(GOMP_sections_end)

FARSIDE_INTERPOSE unsigned GOMP_sections_next() {
  if (!sections.dealt) return NEXT(GOMP_sections_next)();
  const unsigned mine = sections.next;
  sections.next += static_cast<unsigned>(NEXT(omp_get_num_threads)());
  sections.dealt = mine <= sections.count;
  return sections.dealt ? mine : 0;
}

FARSIDE_INTERPOSE unsigned GOMP_sections_start(unsigned count) {
  NEXT(GOMP_sections_start)(count);
  deal_sections(count);
  return GOMP_sections_next();
}

FARSIDE_INTERPOSE void* GOMP_single_copy_start() {
  void* values = NEXT(GOMP_single_copy_start)();
  if (values != nullptr) acquire(values);
  return values;
}

FARSIDE_INTERPOSE void GOMP_single_copy_end(void* values) {
  release(values);
  NEXT(GOMP_single_copy_end)(values);
}

FARSIDE_INTERPOSE void GOMP_ordered_start() {
  NEXT(GOMP_ordered_start)();
  if (Member::current != nullptr) acquire(&Member::current->team().ordered);
}

FARSIDE_INTERPOSE void GOMP_ordered_end() {
  if (Member::current != nullptr) release(&Member::current->team().ordered);
  NEXT(GOMP_ordered_end)();
}

FARSIDE_INTERPOSE void GOMP_critical_start() {
  NEXT(GOMP_critical_start)();
  acquire(&unnamed_critical);
}

FARSIDE_INTERPOSE void GOMP_critical_end() {
  release(&unnamed_critical);
  NEXT(GOMP_critical_end)();
}

#define LOCK(take, give)                    \
  FARSIDE_INTERPOSE void take(void* lock) { \
    NEXT(take)(lock);                       \
    acquire(lock);                          \
  }                                         \
  FARSIDE_INTERPOSE void give(void* lock) { \
    release(lock);                          \
    NEXT(give)(lock);                       \
  }
#define OPENMP_LOCK(kind)                             \
  LOCK(omp_set_##kind, omp_unset_##kind)              \
  FARSIDE_INTERPOSE int omp_test_##kind(void* lock) { \
    const int taken = NEXT(omp_test_##kind)(lock);    \
    if (taken != 0) acquire(lock);                    \
    return taken;                                     \
  }
LOCK(GOMP_critical_name_start, GOMP_critical_name_end)
OPENMP_LOCK(lock)
OPENMP_LOCK(nest_lock)
OPENMP_LOCK(lock_)  // Fortran's
OPENMP_LOCK(nest_lock_)

FARSIDE_INTERPOSE void GOMP_task(Body body, void* data, Copy copy, long size, long alignment, bool deferred,
                                 unsigned flags, void** depend, int priority, void* detach) {
  const bool depends = (flags & task_depends) != 0;
  const std::size_t words_written = (flags & task_detaches) != 0 && data != nullptr ? 1 : 0;
  const Task task = describe_task(body, data, copy, size, alignment, words_written, depends);
  spawn(NEXT(GOMP_task), task, alignment, deferred, flags, depend, priority, detach);
}

#define TASKLOOP(name, Index)                                                                              \
  FARSIDE_INTERPOSE void name(Body body, void* data, Copy copy, long size, long alignment, unsigned flags, \
                              unsigned long tasks, int priority, Index begin, Index end, Index step) {     \
    const Task task = describe_task(body, data, copy, size, alignment, 2, false);                          \
    spawn_loop(NEXT(name), task, alignment, flags, tasks, priority, begin, end, step);                     \
    if ((flags & taskloop_has_no_group) == 0) acquire_finished_tasks();                                    \
  }
TASKLOOP(GOMP_taskloop, long)
TASKLOOP(GOMP_taskloop_ull, unsigned long long)

FARSIDE_INTERPOSE void GOMP_taskwait() {
  NEXT(GOMP_taskwait)();
  acquire(running.task);
}

FARSIDE_INTERPOSE void GOMP_taskwait_depend(void** depend) {
  NEXT(GOMP_taskwait_depend)(depend);
  acquire(running.task);
}

FARSIDE_INTERPOSE void GOMP_taskgroup_end() {
  NEXT(GOMP_taskgroup_end)();
  acquire_finished_tasks();
}

}  // namespace farside::check
// NOLINTEND(readability-identifier-naming)
