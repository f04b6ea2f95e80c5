// Follows POSIX and C11 threads, by standing in front of the C library's functions.
#include "check/record/threads.hpp"

#include <malloc.h>
#include <semaphore.h>
#include <threads.h>

#include <cerrno>
#include <cstdlib>
#include <mutex>
#include <string_view>
#include <utility>

#include "base/error.hpp"

#define NEXT(name) FARSIDE_NEXT_IN(nullptr, name)

namespace farside::check {
namespace {

using Kind = model::Event::Kind;

/// Numbers are given again once their thread has been joined, to keep the analyser's clocks short. A state is never
/// freed: its thread's last destructors may still move its cursors.
struct Roster {
  std::mutex mutex;
  pthread_key_t at_exit{};
  std::uint32_t numbers = 0;
  std::vector<std::uint32_t> free_numbers;
  std::map<pthread_t, std::uint32_t> ended;
  std::vector<ThreadState*> free_states;
};

constinit thread_local ThreadState* own_state = nullptr;

const void* exit_of(pthread_t thread) { return reinterpret_cast<const void*>(thread); }

void end_thread(void* state);

Roster& roster() {
  static Roster* const instance = [] {
    auto* made = new Roster;
    pthread_key_create(&made->at_exit, end_thread);
    return made;
  }();
  return *instance;
}

void end_thread(void* /*state*/) {
  release(exit_of(pthread_self()));
  ++depth;
  record_for_thread({.kind = Kind::thread_end});
  const std::lock_guard lock(roster().mutex);
  roster().ended[pthread_self()] = own_state->number;
  roster().free_states.push_back(std::exchange(own_state, nullptr));
}

int note_joined(int error, pthread_t thread) {
  if (error != 0 || !follows_threads()) return error;
  acquire(exit_of(thread));
  const Nested nested;
  const std::lock_guard lock(roster().mutex);
  if (const auto ended = roster().ended.extract(thread)) roster().free_numbers.push_back(ended.mapped());
  return error;
}

Author author_of_call(const void* caller) {
  const Nested nested;
  return author_of(reinterpret_cast<std::uintptr_t>(caller));
}

/// The locks inside MPI and OpenMP runtimes promise the user nothing.
bool is_users(const void* caller) { return follows_threads() && author_of_call(caller) == Author::user; }

template <class Object, class... Rest>
int acquiring(const void* caller, int (*take)(Object*, Rest...), Object* object, Rest... rest) {
  const int error = take(object, rest...);
  if (error == 0 && is_users(caller)) acquire(object);
  return error;
}

template <class Object>
int releasing(const void* caller, int (*give)(Object*), Object* object) {
  if (is_users(caller)) release(object);
  return give(object);
}

/// For a wait that gives up `object` and has it again when it returns.
template <class... Parameters>
int waiting(const void* caller, const void* object, int (*wait)(Parameters...), Parameters... arguments) {
  const bool follows = is_users(caller);
  if (follows) release(object);
  const int result = wait(arguments...);
  if (follows) acquire(object);
  return result;
}

void note_event(Kind kind, const volatile void* object, std::uint16_t flags = 0) {
  if (!follows_threads()) return;
  const Nested nested;
  record_for_thread({.kind = kind, .flags = flags, .object = reinterpret_cast<std::uintptr_t>(object)});
}

template <class Result>
struct Start {
  Result (*routine)(void*);
  void* argument;
  bool users;
};

template <class Result>
Result run_thread(void* start) {
  const auto copy = *static_cast<Start<Result>*>(start);
  if (!copy.users) ++depth;
  acquire(start);
  delete static_cast<Start<Result>*>(start);
  return copy.routine(copy.argument);
}

/// `create` takes a routine and its argument, and returns 0 if it has started a thread.
template <class Result, class Create>
int creating(const void* caller, Result (*routine)(void*), void* argument, int out_of_memory, Create create) {
  // An OpenMP runtime's threads work for the user; those of other runtimes do not.
  const bool users = depth == 0 && author_of_call(caller) != Author::runtime;
  auto* start = new (std::nothrow) Start<Result>{routine, argument, users};
  if (start == nullptr) return out_of_memory;
  if (users) {
    threaded = true;
    note_event(Kind::release, start, model::Event::forks);
  }
  const int error = create(run_thread<Result>, start);
  if (error == 0) return 0;
  if (users) acquire(start);  // The analyser need not expect the thread.
  delete start;
  return error;
}

/// `call` takes a routine and runs it, unless `flag` says that some thread has. The routine may throw.
template <class Call>
void calling_once(const void* caller, const void* flag, void (*routine)(), Call call) {
  if (!is_users(caller)) return call(routine);
  static constinit thread_local std::pair<void (*)(), const void*> asked;
  asked = {routine, flag};
  call([] {
    const auto [first, done] = asked;
    first();
    release(done);
  });
  acquire(flag);
}

/// Before glibc 2.36, `dlsym(RTLD_NEXT)` gives a function's oldest version. Those of these take other structures than
/// programs now have.
const char* current_version_of(std::string_view name) {
  if (name == "pthread_cond_wait" || name == "pthread_cond_timedwait") return "GLIBC_2.3.2";
  return name.starts_with("omp_") && name.find("_lock") != std::string_view::npos ? "OMP_3.0" : nullptr;
}

}  // namespace

ThreadState::KnownCode& ThreadState::code_at(std::uintptr_t address) {
  const auto found = code.find(address);
  return found != code.end() ? found->second : code[address] = {find_code(address), {}};
}

ThreadState& this_thread() {
  if (own_state != nullptr) return *own_state;
  Roster& all = roster();
  const std::lock_guard lock(all.mutex);
  if (all.free_states.empty()) all.free_states.push_back(new ThreadState);
  if (all.free_numbers.empty()) all.free_numbers.push_back(all.numbers++);
  own_state = all.free_states.back();
  own_state->number = all.free_numbers.back();
  all.free_states.pop_back();
  all.free_numbers.pop_back();
  pthread_setspecific(all.at_exit, own_state);
  return *own_state;
}

void release(const volatile void* object) { note_event(Kind::release, object); }
void acquire(const volatile void* object) { note_event(Kind::acquire, object); }

void* find_next(const char* name, const char* library) {
  const Nested nested;
  const char* version = current_version_of(name);
  void* next = version != nullptr ? dlvsym(RTLD_NEXT, name, version) : nullptr;
  if (next == nullptr) next = dlsym(RTLD_NEXT, name);
  if (void* handle = next == nullptr && library != nullptr ? dlopen(library, RTLD_LAZY | RTLD_NOLOAD) : nullptr) {
    next = dlsym(handle, name);
  }
  if (next == nullptr) die(compose("the checker cannot find {} in the program's libraries", {name}));
  return next;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, bugprone-macro-parentheses)
#define CALLER __builtin_return_address(0)
#define ACQUIRING(name, Object)                                                   \
  FARSIDE_INTERPOSE int name(Object* object) noexcept(noexcept(::name(object))) { \
    return acquiring(CALLER, NEXT(name), object);                                 \
  }
#define ACQUIRING_UNTIL(name, Object)                                                                         \
  FARSIDE_INTERPOSE int name(Object* object, const timespec* time) noexcept(noexcept(::name(object, time))) { \
    return acquiring(CALLER, NEXT(name), object, time);                                                       \
  }
#define ACQUIRING_BY_CLOCK(name, Object)                                                             \
  FARSIDE_INTERPOSE int name(Object* object, clockid_t clock,                                        \
                             const timespec* time) noexcept(noexcept(::name(object, clock, time))) { \
    return acquiring(CALLER, NEXT(name), object, clock, time);                                       \
  }
#define RELEASING(name, Object)                                                   \
  FARSIDE_INTERPOSE int name(Object* object) noexcept(noexcept(::name(object))) { \
    return releasing(CALLER, NEXT(name), object);                                 \
  }

ACQUIRING(pthread_mutex_lock, pthread_mutex_t)
ACQUIRING(pthread_mutex_trylock, pthread_mutex_t)
ACQUIRING_UNTIL(pthread_mutex_timedlock, pthread_mutex_t)
ACQUIRING_BY_CLOCK(pthread_mutex_clocklock, pthread_mutex_t)
RELEASING(pthread_mutex_unlock, pthread_mutex_t)
ACQUIRING(pthread_rwlock_rdlock, pthread_rwlock_t)
ACQUIRING(pthread_rwlock_wrlock, pthread_rwlock_t)
ACQUIRING(pthread_rwlock_tryrdlock, pthread_rwlock_t)
ACQUIRING(pthread_rwlock_trywrlock, pthread_rwlock_t)
ACQUIRING_UNTIL(pthread_rwlock_timedrdlock, pthread_rwlock_t)
ACQUIRING_UNTIL(pthread_rwlock_timedwrlock, pthread_rwlock_t)
ACQUIRING_BY_CLOCK(pthread_rwlock_clockrdlock, pthread_rwlock_t)
ACQUIRING_BY_CLOCK(pthread_rwlock_clockwrlock, pthread_rwlock_t)
RELEASING(pthread_rwlock_unlock, pthread_rwlock_t)
ACQUIRING(pthread_spin_lock, pthread_spinlock_t)
ACQUIRING(pthread_spin_trylock, pthread_spinlock_t)
RELEASING(pthread_spin_unlock, pthread_spinlock_t)
ACQUIRING(sem_wait, sem_t)
ACQUIRING(sem_trywait, sem_t)
ACQUIRING_UNTIL(sem_timedwait, sem_t)
ACQUIRING_BY_CLOCK(sem_clockwait, sem_t)
RELEASING(sem_post, sem_t)
static_assert(thrd_success == 0);
ACQUIRING(mtx_lock, mtx_t)
ACQUIRING(mtx_trylock, mtx_t)
ACQUIRING_UNTIL(mtx_timedlock, mtx_t)
RELEASING(mtx_unlock, mtx_t)

FARSIDE_INTERPOSE int cnd_wait(cnd_t* condition, mtx_t* mutex) {
  return waiting(CALLER, mutex, NEXT(cnd_wait), condition, mutex);
}

FARSIDE_INTERPOSE int cnd_timedwait(cnd_t* condition, mtx_t* mutex, const timespec* time) {
  return waiting(CALLER, mutex, NEXT(cnd_timedwait), condition, mutex, time);
}

FARSIDE_INTERPOSE int pthread_cond_wait(pthread_cond_t* condition, pthread_mutex_t* mutex) {
  return waiting(CALLER, mutex, NEXT(pthread_cond_wait), condition, mutex);
}

FARSIDE_INTERPOSE int pthread_cond_timedwait(pthread_cond_t* condition, pthread_mutex_t* mutex, const timespec* time) {
  return waiting(CALLER, mutex, NEXT(pthread_cond_timedwait), condition, mutex, time);
}

FARSIDE_INTERPOSE int pthread_cond_clockwait(pthread_cond_t* condition, pthread_mutex_t* mutex, clockid_t clock,
                                             const timespec* time) {
  return waiting(CALLER, mutex, NEXT(pthread_cond_clockwait), condition, mutex, clock, time);
}

FARSIDE_INTERPOSE int pthread_barrier_wait(pthread_barrier_t* barrier) noexcept {
  return waiting(CALLER, barrier, NEXT(pthread_barrier_wait), barrier);
}

FARSIDE_INTERPOSE int pthread_create(pthread_t* thread, const pthread_attr_t* attributes, void* (*routine)(void*),
                                     void* argument) noexcept {
  return creating(CALLER, routine, argument, EAGAIN,
                  [&](auto* run, void* start) { return NEXT(pthread_create)(thread, attributes, run, start); });
}

FARSIDE_INTERPOSE int thrd_create(thrd_t* thread, thrd_start_t routine, void* argument) {
  return creating(CALLER, routine, argument, thrd_nomem,
                  [&](auto* run, void* start) { return NEXT(thrd_create)(thread, run, start); });
}

FARSIDE_INTERPOSE int pthread_join(pthread_t thread, void** result) {
  return note_joined(NEXT(pthread_join)(thread, result), thread);
}

FARSIDE_INTERPOSE int pthread_tryjoin_np(pthread_t thread, void** result) noexcept {
  return note_joined(NEXT(pthread_tryjoin_np)(thread, result), thread);
}

FARSIDE_INTERPOSE int pthread_timedjoin_np(pthread_t thread, void** result, const timespec* time) {
  return note_joined(NEXT(pthread_timedjoin_np)(thread, result, time), thread);
}

FARSIDE_INTERPOSE int thrd_join(thrd_t thread, int* result) {
  return note_joined(NEXT(thrd_join)(thread, result), thread);
}

FARSIDE_INTERPOSE int pthread_once(pthread_once_t* flag, void (*routine)()) {
  int error = 0;
  calling_once(CALLER, flag, routine, [&](void (*run)()) { error = NEXT(pthread_once)(flag, run); });
  return error;
}

FARSIDE_INTERPOSE void call_once(once_flag* flag, void (*routine)()) {
  calling_once(CALLER, flag, routine, [&](void (*run)()) { NEXT(call_once)(flag, run); });
}

/// Another thread may be given the block next, with no synchronisation that the checker could see.
FARSIDE_INTERPOSE void free(void* block) noexcept {
  // Looking the real one up may itself free something, which is then left be.
  static constinit thread_local bool looking = false;
  if (block == nullptr || looking) return;
  looking = true;
  const auto next = NEXT(free);
  looking = false;
  if (follows_threads() && author_of_call(CALLER) != Author::runtime) {
    const Nested nested;
    const auto begin = reinterpret_cast<std::uintptr_t>(block);
    const model::Range bytes{begin, begin + malloc_usable_size(block)};
    record_for_thread({.kind = Kind::forget}, &bytes);
  }
  next(block);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name, bugprone-macro-parentheses)

}  // namespace farside::check
