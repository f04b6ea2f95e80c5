#include "rma/local_access.hpp"

#include <vector>

#include "layout/transfer.hpp"
#include "packet/handlers.hpp"

namespace farside::rma {
namespace {

using packet::Kind;

constexpr Bytes largest_unstaged_copy = Bytes{1} << 30;

/// The kernel pins each run by itself, which takes as long as waking the target does for this many.
constexpr std::size_t runs_per_call = 256;
constexpr Bytes shortest_worthwhile_run = 2048;

std::span<std::byte> bytes_at(std::byte* first, Bytes size) { return {first, static_cast<std::size_t>(size)}; }

/// Programs do pass one variable as both the operand and the result, so the operand is read first.
void fetch_and_update_one(const Target& target, const Operation& operation, std::byte* there) noexcept {
  std::array<std::byte, 2 * packet::largest_swap> operand;
  std::array<std::byte, packet::largest_swap> fetched;
  const auto payload = bytes_at(operand.data(), operation.payload_size(0, operation.size));
  layout::pack(operation.origin, 0, payload);
  {
    const auto guard = exclude_others(target, operation.target, operation.start, 0, operation.size);
    packet::apply({operation.header(operation.size), {}, payload}, {there, operation.target}, fetched.data());
  }
  layout::unpack(bytes_at(fetched.data(), operation.size), operation.result, 0);
}

/// The addresses of a piece of an operation in the target.
class RemoteRuns {
 public:
  /// Lists up to `limit` bytes; fewer if they take too many runs.
  RemoteRuns(const Target& target, const Operation& operation, Bytes offset, Bytes limit) noexcept {
    std::array<layout::Run, runs_per_call> room;
    for (const layout::Run& run : layout::list_runs(operation.target, offset, limit, room)) {
      const Bytes address = target.address + operation.start + run.offset;
      runs_[count_++] = {reinterpret_cast<void*>(address), static_cast<std::size_t>(run.length)};
      size_ += run.length;
    }
  }

  [[nodiscard]] Bytes size() const noexcept { return size_; }
  /// The kernel stops at the end of the local buffer, so these also serve a shorter piece.
  [[nodiscard]] std::span<const iovec> get() const noexcept { return {runs_.data(), count_}; }

 private:
  std::array<iovec, runs_per_call> runs_;
  std::size_t count_ = 0;
  Bytes size_ = 0;
};

bool copy_unstaged(const Target& target, const Operation& operation, const RemoteRuns& runs, Bytes offset) noexcept {
  const auto size = static_cast<std::size_t>(runs.size());
  const fabric::Visit visit = target.neighbour->visit();
  return operation.kind == Kind::put
             ? target.neighbour->write(visit, {operation.origin.first_byte() + offset, size}, runs.get())
             : target.neighbour->read(visit, {operation.result.first_byte() + offset, size}, runs.get());
}

/// Reads the piece, runs its handler on the copy, and writes that back. `staging` has room for four such pieces.
bool copy_staged(const Target& target, const Operation& operation, const RemoteRuns& runs, Bytes offset, Bytes size,
                 std::byte* staging) noexcept {
  const auto copy = bytes_at(staging, size);
  const auto fetched = bytes_at(staging + size, size);
  const auto payload = bytes_at(staging + 2 * size, operation.payload_size(offset, size));
  if (!payload.empty()) layout::pack(operation.origin, offset, payload);
  const fabric::Visit visit = target.neighbour->visit();
  if (operation.kind == Kind::put) return target.neighbour->write(visit, payload, runs.get());
  if (operation.kind == Kind::get) {
    if (!target.neighbour->read(visit, fetched, runs.get())) return false;
  } else {
    const auto guard = exclude_others(target, operation.target, operation.start, offset, size);
    if (!target.neighbour->read(visit, copy, runs.get())) return false;
    packet::apply({operation.header(size), {}, payload}, {copy.data(), layout::byte_array(size)}, fetched.data());
    const auto changed = copy.first(std::min(copy.size(), payload.size()));
    if (!changed.empty() && !target.neighbour->write(visit, changed, runs.get())) return false;
  }
  if (packet::is_fetch(operation.kind)) layout::unpack(fetched, operation.result, offset);
  return true;
}

void update_slice(const Target& target, const Operation& operation, const layout::Destination& array, Bytes offset,
                  Bytes size) noexcept {
  const auto guard = exclude_others(target, operation.target, operation.start, offset, size);
  if (operation.kind == Kind::get_accumulate) layout::copy(array, operation.result, offset, size);
  if (const Bytes combined = operation.payload_size(offset, size); combined > 0) {
    layout::reduce(operation.reduction.op, operation.reduction.element, operation.origin, array, offset, combined);
  }
}

}  // namespace

void access_mapped(const Target& target, const Operation& operation, std::byte* there, Bytes first,
                   Bytes end) noexcept {
  const layout::Destination array{there, operation.target};
  if (operation.kind == Kind::put) return layout::copy(operation.origin, array, first, end - first);
  if (operation.kind == Kind::get) return layout::copy(array, operation.result, first, end - first);
  if (packet::is_fetch(operation.kind) && operation.size <= packet::largest_swap) {
    return fetch_and_update_one(target, operation, there);
  }
  for (Bytes offset = first, size = 0; offset < end; offset += size) {
    size = std::min(operation.piece_size(offset, longest_exclusion), end - offset);
    update_slice(target, operation, array, offset, size);
  }
}

Bytes access_by_single_copy(const Target& target, const Operation& operation, Bytes offset) {
  const bool staged = packet::is_atomic(operation.kind) ||
                      !(operation.kind == Kind::put ? operation.origin.array : operation.result.array).dense();
  std::unique_ptr<std::byte[]> staging;  // NOLINT(modernize-avoid-c-arrays): a vector would clear it
  if (staged) staging.reset(new std::byte[static_cast<std::size_t>(4 * std::min(operation.size, longest_exclusion))]);

  while (offset < operation.size) {
    const Bytes wanted = operation.piece_size(offset, staged ? longest_exclusion : largest_unstaged_copy);
    const RemoteRuns runs(target, operation, offset, wanted);
    if (runs.size() < std::min(wanted, shortest_worthwhile_run * Bytes{runs_per_call})) break;
    if (staged ? !copy_staged(target, operation, runs, offset, wanted, staging.get())
               : !copy_unstaged(target, operation, runs, offset)) {
      break;
    }
    offset += runs.size();
  }
  return offset;
}

}  // namespace farside::rma
