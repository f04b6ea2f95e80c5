#include "shmem/segments.hpp"

#include "base/error.hpp"
#include "collective/team.hpp"
#include "shmem/checking.hpp"

namespace farside::shmem {
namespace {

constexpr int address_bits = 56;

std::optional<std::size_t> offset_in(std::span<const std::byte> memory, const void* address, std::size_t size) {
  const std::size_t offset =
      reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(memory.data());
  return offset < memory.size() && size <= memory.size() - offset ? std::optional(offset) : std::nullopt;
}

}  // namespace

Segment::Segment(runtime::Job& job, Team& world, std::span<std::byte> memory, std::byte* backing)
    : memory_(memory),
      backing_(backing),
      bases_(static_cast<std::size_t>(world.group().size())),
      window_(job.windows(), world.communicator.group(), world.communicator.next_identity(),
              job.team_of(world.communicator),
              {.flavour = rma::Flavour::create, .base = backing, .size = std::ssize(memory), .refused = !backing}) {
  window_.lock_all({.no_check = true});
  for (const int pe : world.group().near_ranks()) bases_[pe] = window_.part(pe).base;
  bases_[world.group().self()] = memory.data();
}

Segment& Segments::add(std::span<std::byte> memory, std::byte* backing) {
  const std::size_t index = all().size();
  if (index == segments_.size()) fail(Fault::no_memory, "symmetric memory has {} segments already", index);
  Segment& segment = *(segments_[index] = std::make_unique<Segment>(job_, world_, memory, backing));
  count_.store(index + 1, std::memory_order_release);

  Shortcuts::Segment& shortcut = shortcuts.segments[index];
  shortcut.start = reinterpret_cast<std::uintptr_t>(memory.data());
  shortcut.bases = segment.bases().data();
  shortcut.cpu_atomics = segment.cpu_atomics();
  shortcut.size.store(memory.size(), std::memory_order_release);
  if (const auto start = find(memory.data())) checked::expose(world_, *start);
  return segment;
}

void Segments::close() {
  for (Shortcuts::Segment& shortcut : shortcuts.segments) shortcut.size = 0;
  for (const auto& segment : all()) {
    if (const auto start = find(segment->memory().data())) checked::close(*start);
    segment->window().unlock_all();
    segment->window().close();
  }
}

std::optional<Place> Segments::find(const void* address, std::size_t size) const noexcept {
  std::uint64_t number = 0;
  for (const auto& segment : all()) {
    ++number;
    if (const auto offset = offset_in(segment->memory(), address, size)) {
      return Place{segment.get(), static_cast<Bytes>(*offset), number << address_bits | *offset};
    }
  }
  for (const std::span<std::byte> constants : constants_) {
    if (offset_in(constants, address, size)) return Place{nullptr, 0, 0};
  }
  return std::nullopt;
}

Place Segments::locate(const char* parameter, const void* address, std::size_t size, Use use) const {
  const std::optional<Place> place = find(address, size);
  if (!place && find(address)) {
    fail(Fault::range, "the {} bytes at {} ({}) run past the end of symmetric memory", size, parameter, address);
  }
  if (!place) {
    fail(Fault::range, "{} ({}) is not symmetric: it is neither on the symmetric heap nor {}", parameter, address,
         constants_.empty() ? "a variable of an executable that all PEs run" : "a global or static variable");
  }
  if (place->segment == nullptr && use == Use::write) fail(Fault::range, "{} ({}) is constant", parameter, address);
  return *place;
}

Place Segments::locate_words(const char* parameter, const void* address, std::size_t width, std::size_t count,
                             Use use) const {
  const Place place = locate(parameter, address, static_cast<std::size_t>(bytes_in(count, width)), use);
  if ((reinterpret_cast<std::uintptr_t>(address) & (width - 1)) != 0) {
    fail(Fault::argument, "{} ({}) is not aligned to {} bytes", parameter, address, width);
  }
  return place;
}

Bytes bytes_in(std::size_t count, std::size_t size) {
  std::size_t bytes = 0;
  if (__builtin_mul_overflow(count, size, &bytes) || bytes >> address_bits != 0) {
    fail(Fault::count, "{} times {} bytes are more than any memory holds", static_cast<std::int64_t>(count), size);
  }
  return static_cast<Bytes>(bytes);
}

}  // namespace farside::shmem
