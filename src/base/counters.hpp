// Counting calls for `--report`.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <span>
#include <string>

namespace farside {

/// The calls of one function in this process. Declare it `constinit`; it joins the report when it first counts.
/// Safe from any thread.
class CallCounter {
 public:
  constexpr explicit CallCounter(const char* function) : function_(function) {}

  [[nodiscard]] const char* function() const noexcept { return function_; }
  void count_handled() noexcept;
  /// `reason` is a string literal.
  void count_forwarded(const char* reason) noexcept;

 private:
  struct Forwarded {
    std::atomic<const char*> reason{nullptr};
    std::atomic<std::uint64_t> calls{0};
  };

  void enlist() noexcept;
  friend std::string export_counts();

  const char* function_;
  std::atomic<std::uint64_t> handled_{0};
  std::array<Forwarded, 8> forwarded_{};
  std::atomic<bool> enlisted_{false};
  CallCounter* next_ = nullptr;
};

/// FARSIDE_REPORT: the report's file, "-" for a table on the standard output, or null if none is wanted.
const char* report_path() noexcept;

/// This process's counts, for `report_as_json` and `report_as_table`.
std::string export_counts();

/// Sum the counts of several processes.
std::string report_as_json(std::span<const std::string> exported);
std::string report_as_table(std::span<const std::string> exported);

}  // namespace farside
