// The orderings of an OpenMP parallel region, whichever runtime runs it.
#pragma once

#include <array>
#include <utility>

#include "check/record/threads.hpp"

namespace farside::check {

/// The members are only addresses to release and acquire.
struct Team {
  char forked;
  char joined;
  char ordered;
  char tasks_done;
  /// Used in turn, so that a thread which is slow to leave one barrier learns nothing from the next.
  std::array<char, 2> barriers;
};

/// One thread's part in a team.
class Member {
 public:
  explicit Member(Team& team) : team_(team), outer_(std::exchange(current, this)) { acquire(&team.forked); }
  Member(const Member&) = delete;
  Member& operator=(const Member&) = delete;
  ~Member() { current = outer_; }

  [[nodiscard]] Team& team() const { return team_; }
  void enter_barrier() { release(next_barrier()); }
  void leave_barrier() {
    acquire(next_barrier());
    ++barriers_passed_;
  }
  /// The next barrier waits for a task that this thread has run.
  void finish_task() { release(next_barrier()); }

  /// Of the innermost region, or null outside all.
  static inline constinit thread_local Member* current = nullptr;

 private:
  [[nodiscard]] const char* next_barrier() const { return &team_.barriers[barriers_passed_ % 2]; }

  Team& team_;
  Member* outer_;
  unsigned barriers_passed_ = 0;
};

}  // namespace farside::check
