#include "check/record/run_log.hpp"

namespace farside::check {

void RunLog::begin_run(std::uintptr_t address, std::size_t size, Touch touch, std::uintptr_t site) {
  const std::size_t index = cursor_index(site);
  Cursor& cursor = cursors_[index];
  if (cursor.site == site && cursor.stride == size && cursor.next == cursor.first + size) {
    // A run's second access tells its stride.
    cursor.stride = address - cursor.first;
    cursor.next = address + cursor.stride;
    return;
  }
  if (cursor.site == 0) {
    open_.push_back(static_cast<std::uint16_t>(index));
  } else {
    end_run(index);
  }
  cursor = {address + size, size, site, address};
  shapes_[index].size = static_cast<std::uint8_t>(size);
  shapes_[index].touch = touch;
}

void RunLog::end_run(std::size_t index) {
  const Cursor& cursor = cursors_[index];
  model::Blocks blocks{cursor.first, shapes_[index].size};
  if (cursor.stride == blocks.size) {
    blocks.size = cursor.next - cursor.first;
  } else if (const auto stride = static_cast<std::intptr_t>(cursor.stride); stride != 0) {
    blocks.count = static_cast<std::size_t>(static_cast<std::intptr_t>(cursor.next - cursor.first) / stride);
    blocks.stride = stride < 0 ? -cursor.stride : cursor.stride;
    if (stride < 0) blocks.first = cursor.next - cursor.stride;
    if (blocks.stride <= blocks.size) blocks = {blocks.first, blocks.hull().end - blocks.first};
  }
  add({cursor.site, shapes_[index].touch, blocks});
}

void RunLog::add(const Run& run) {
  // The rows or the columns of a matrix grow into one run.
  std::uint32_t& latest = shapes_[cursor_index(run.site)].latest;
  if (latest < runs_.size() && runs_[latest].absorb(run)) return;
  latest = static_cast<std::uint32_t>(runs_.size());
  runs_.push_back(run);
}

std::vector<Run>& RunLog::close() {
  for (const std::size_t index : open_) {
    end_run(index);
    cursors_[index] = {};
  }
  open_.clear();
  return runs_;
}

}  // namespace farside::check
