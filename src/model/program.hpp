// Litmus programs, and their text format (docs/litmus.md).
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/rules.hpp"

namespace farside::model {

using Value = std::int64_t;

inline constexpr int format_version = 1;
inline constexpr int max_ranks = 8;
inline constexpr int max_steps = 64;
inline constexpr int max_cells = 64;
inline constexpr std::size_t max_text_bytes = 1 << 20;

enum class Api : std::uint8_t { mpi, openshmem };

// clang-format off
enum class Verb : std::uint8_t {
  load, store, put, get, rget, get_nbi, put_signal,
  replace, add, fetch, swap, fetch_add, cas, await, await_cas, wait_until,
  lock, lock_shared, unlock, lock_all, unlock_all, flush, flush_local, waitall, sync,
  fence, post, start, complete, wait, send, recv, barrier,
  quiet, shmem_fence, barrier_all, sync_all, set_lock, clear_lock,
};
// clang-format on

/// One 64-bit integer: a variable in the window, or a register in a rank's private memory.
struct Cell {
  std::string name;
  int owner = 0;
  bool in_window = false;
  Value initial = 0;
};

/// A constant, or a register plus a constant.
struct Operand {
  int cell = -1;
  Value constant = 0;

  /// A bare register serves as the call's buffer. A sum is loaded and worked out first.
  [[nodiscard]] bool is_buffer() const { return cell >= 0 && constant == 0; }
};

struct Step {
  Verb verb{};
  int rank = 0;
  int result = -1;    ///< a register
  int variable = -1;  ///< the cell that is accessed
  int signal = -1;    ///< put_signal's second variable
  std::vector<Operand> operands;
  std::vector<int> peers;  ///< for a flush, none means all
  int line = 0;
  int column = 0;
  std::string text;

  /// Whether this synchronisation call applies to accesses to that rank.
  [[nodiscard]] bool covers(int target) const;
};

/// The final value of each cell.
using Outcome = std::vector<Value>;

/// What the file's author expects of the program.
struct Claim {
  enum class Kind : std::uint8_t { race, no_race, allow, forbid, always };

  Kind kind{};
  std::vector<std::pair<int, Value>> values;  ///< cells and their final values
  int line = 0;
  std::string text;

  [[nodiscard]] bool matches(const Outcome& outcome) const;
};

struct Program {
  std::string file;
  Api api = Api::mpi;
  bool separate = false;
  AccumulateOrdering ordering;
  int ranks = 0;
  std::vector<Cell> cells;
  std::vector<Step> steps;  ///< rank by rank, in program order
  std::vector<Claim> claims;

  /// Such as "a=1 x=2".
  [[nodiscard]] std::string describe(const Outcome& outcome) const;
  /// Throws an Error that reads "file:line:column: cause".
  [[noreturn]] void reject(int line, int column, const std::string& cause) const;
};

/// The access that a step makes to its variable, if it has one.
std::optional<Access> access_of(Verb verb);
/// How a step synchronises memory, if it does.
std::optional<Sync> sync_of(Verb verb);

/// Both throw an Error that gives line, column and cause, also for a program that breaks the rules of epochs.
Program parse_program(std::string_view text, const std::string& file);
Program read_program(const std::string& file);

}  // namespace farside::model
