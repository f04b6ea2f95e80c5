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
  shapes_[index] = {static_cast<std::uint8_t>(size), touch};
}

void RunLog::end_run(std::size_t index) {
  const Cursor& cursor = cursors_[index];
  Run run{cursor.site, shapes_[index].touch, cursor.first, shapes_[index].size};
  if (const auto stride = static_cast<std::intptr_t>(cursor.stride); stride != 0) {
    run.count = static_cast<std::size_t>(static_cast<std::intptr_t>(cursor.next - cursor.first) / stride);
    run.stride = stride < 0 ? -cursor.stride : cursor.stride;
    if (stride < 0) run.first = cursor.next - cursor.stride;
  }
  if (run.stride <= run.size) run = {run.site, run.touch, run.first, run.hull().end - run.first};
  add(run);
}

void RunLog::add(const Run& run) {
  if (!runs_.empty()) {
    // The columns of a matrix, or the elements of a loop around memset, grow into one block.
    Run& last = runs_.back();
    const bool alike =
        last.site == run.site && last.touch == run.touch && last.count == run.count && last.stride == run.stride;
    if (alike && run.first == last.first + last.size) {
      last.size += run.size;
      return;
    }
  }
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
