#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "base/descriptor.hpp"
#include "check/trace.hpp"

namespace farside::check {

/// Writes one rank's events; see check/trace.hpp. It ends the process if it cannot. One thread at a time may use it.
class TraceWriter {
 public:
  TraceWriter(std::string folder, int rank);
  TraceWriter(const TraceWriter&) = delete;
  TraceWriter& operator=(const TraceWriter&) = delete;
  ~TraceWriter() { seal(); }

  void write(model::Event event, std::span<const std::byte> extra);

 private:
  void open_chunk();
  void seal();
  [[noreturn]] void give_up(int error) const;

  std::string folder_;
  int rank_;
  std::int64_t number_ = 0;
  Descriptor file_;
  std::byte* chunk_ = nullptr;
  Written written_;
  std::int64_t opened_at_ms_ = 0;
};

}  // namespace farside::check
