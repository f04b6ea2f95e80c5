#include "shmem/collectives.hpp"

#include <numeric>

#include "shmem/checking.hpp"
#include "shmem/strided.hpp"
#include "shmem/world.hpp"

namespace farside::shmem {
namespace {

using collective::Kind;

Team& team_of(World& world, const ActiveSet& set) {
  constexpr int widest_stride = 30;
  const bool has_stride = set.log_stride >= 0 && set.log_stride <= widest_stride;
  const Progression members{set.start, has_stride ? 1 << set.log_stride : 0, set.size};
  if (!members.fits_in(world.pes())) {
    fail(Fault::group, "PE_start {}, logPE_stride {} and PE_size {} make no active set among {} PEs", set.start,
         set.log_stride, set.size, world.pes());
  }
  if (!members.contains(world.pe())) fail(Fault::group, "this PE is not in the active set");
  const Place sync = world.segments().locate("pSync", set.sync, sizeof(long), Use::write);
  // Threads may run collectives on one set at the same time, each with a pSync of its own.
  return world.teams().active_set(members, world.threaded() ? sync.identity : 0);
}

/// One PE's part in a call.
class Collective {
 public:
  Collective(World& world, Members members)
      : world_(world),
        team_(members.set != nullptr ? team_of(world, *members.set) : world.teams().find(members.team)) {}

  [[nodiscard]] const Team& team() const noexcept { return team_; }
  [[nodiscard]] int self() const noexcept { return team_.group().self(); }
  [[nodiscard]] std::size_t size() const noexcept { return static_cast<std::size_t>(team_.group().size()); }

  /// The first use enters the call.
  collective::Team& core() {
    if (!meeting_) {
      if (root_ < 0 || root_ == self()) checked::touch(read_, false);
      meeting_.emplace(team_);
    }
    return world_.collectives(team_);
  }

  layout::Source input(const void* source, const layout::Array& array) {
    read_ = {static_cast<const std::byte*>(source), array};
    return {backing_of("source", source, array, Use::read), array};
  }
  layout::Destination output(void* dest, const layout::Array& array) {
    written_ = {static_cast<const std::byte*>(dest), array};
    return {backing_of("dest", dest, array, Use::write), array};
  }

  /// Data flows only from this member.
  void set_root(int root) noexcept { root_ = root; }
  /// Shows the checker that the call has ended.
  void leave(bool has_written) {
    if (!meeting_) return;
    std::exchange(meeting_, std::nullopt)->leave(root_ < 0 ? model::every_peer : team_.world_pe(root_));
    if (has_written) checked::touch(written_, true);
  }

 private:
  /// Checks a buffer, and names it by its address in the fabric's heap, where neighbours can use it in place.
  std::byte* backing_of(const char* parameter, const void* address, const layout::Array& array, Use use) const {
    if (array.size() > 0) {
      const Place place = world_.segments().locate(parameter, address, static_cast<std::size_t>(array.end()), use);
      if (place.segment != nullptr) return place.segment->backing() + place.offset;
    }
    return static_cast<std::byte*>(const_cast<void*>(address));
  }

  World& world_;
  Team& team_;
  int root_ = -1;
  layout::Source read_{};
  layout::Source written_{};
  std::optional<checked::Meeting> meeting_;
};

template <class Body>
int collectively(Members members, Body&& body) noexcept {
  in_world([&](World& world) {
    Collective collective(world, members);
    body(collective);
    collective.leave(true);
  });
  return 0;
}

layout::Array array_of(const Buffers& buffers) { return layout::byte_array(bytes_in(buffers.count, buffers.size)); }

bool overlap(const layout::Source& input, const layout::Destination& output) noexcept {
  return input.array.size() > 0 && std::less()(input.base, output.base + output.array.end()) &&
         std::less<const std::byte*>()(output.base, input.base + input.array.end());
}

/// The standard forbids a source inside the destination. But programs do gather in place, and other libraries let them.
layout::Source set_aside(const layout::Source& input, const layout::Destination& output, std::vector<std::byte>& room) {
  if (!overlap(input, output)) return input;
  room.resize(static_cast<std::size_t>(input.array.size()));
  layout::pack(input, 0, room);
  return {room.data(), layout::byte_array(input.array.size())};
}

}  // namespace

int do_sync(Members members) noexcept {
  if (caller.stops_job) return 0;
  return collectively(members, [](Collective& collective) { collective.core().barrier(); });
}

int do_barrier(Members members) noexcept {
  if (caller.stops_job) return 0;
  return collectively(members, [](Collective& collective) {
    // On one host, the barrier's own release and acquire complete what came before it.
    if (World::current->spans_hosts()) World::current->quiet();
    checked::complete_for_barrier();
    collective.core().barrier();
  });
}

int broadcast(Members members, const Buffers& buffers, int root) noexcept {
  return collectively(members, [&](Collective& collective) {
    if (root < 0 || static_cast<std::size_t>(root) >= collective.size()) {
      fail(Fault::root, "PE_root is {}, but {} PEs take part", root, collective.size());
    }
    const layout::Source input = collective.input(buffers.source, array_of(buffers));
    const layout::Destination output = collective.output(buffers.dest, input.array);
    if (buffers.count == 0) return;
    collective.set_root(root);
    if (collective.self() != root) {
      return collective.core().perform({.kind = Kind::broadcast, .root = root, .output = output});
    }
    collective.core().perform({.kind = Kind::broadcast, .root = root, .input = input});
    // Only a team's root gets a copy too.
    collective.leave(members.set == nullptr && output.base != input.base);
    if (members.set == nullptr && output.base != input.base) std::memmove(output.base, input.base, input.array.size());
  });
}

int collect(Members members, const Buffers& buffers, bool equal_counts) noexcept {
  return collectively(members, [&](Collective& collective) {
    const layout::Source input = collective.input(buffers.source, array_of(buffers));
    std::vector<std::byte> room;
    if (equal_counts) {
      const auto output =
          collective.output(buffers.dest, layout::byte_array(bytes_in(collective.size(), input.array.size())));
      if (buffers.count == 0) return;
      return collective.core().perform(
          {.kind = Kind::allgather, .input = set_aside(input, output, room), .output = output});
    }

    const std::vector<Bytes> sizes =
        collective.core().gather_from(collective.team().group().size(), input.array.size());
    const auto output = collective.output(buffers.dest, layout::byte_array(std::reduce(sizes.begin(), sizes.end())));
    std::vector<layout::Destination> blocks;
    for (std::byte* next = output.base; const Bytes size : sizes) {
      blocks.push_back({std::exchange(next, next + size), layout::byte_array(size)});
    }
    collective.core().perform({.kind = Kind::allgatherv, .input = set_aside(input, output, room), .outputs = blocks});
  });
}

int alltoall(Members members, const Buffers& buffers, std::ptrdiff_t dest_stride,
             std::ptrdiff_t source_stride) noexcept {
  return collectively(members, [&](Collective& collective) {
    const layout::Layout element = layout::Layout::run(static_cast<Bytes>(buffers.size));
    const auto count = static_cast<std::size_t>(bytes_in(buffers.count, collective.size()));
    const auto input = collective.input(buffers.source, strided(element, count, source_stride, buffers.size, "sst"));
    const auto output = collective.output(buffers.dest, strided(element, count, dest_stride, buffers.size, "dst"));
    if (count == 0) return;
    std::vector<std::byte> room;
    collective.core().perform({.kind = Kind::alltoall, .input = set_aside(input, output, room), .output = output});
    collective.leave(true);  // while `element` lives
  });
}

int combine(Members members, const Buffers& buffers, Combination how, layout::Op op, layout::Element element) noexcept {
  return collectively(members, [&](Collective& collective) {
    const layout::Source input = collective.input(buffers.source, array_of(buffers));
    const layout::Destination output = collective.output(buffers.dest, input.array);
    if (buffers.count == 0) return;
    const bool in_place = input.base == output.base;
    if (!in_place && overlap(input, output)) fail(Fault::buffer, "dest and source overlap, but are not the same");

    constexpr std::array kinds{Kind::allreduce, Kind::scan, Kind::exscan};
    const Kind kind = kinds[static_cast<std::size_t>(how)];
    collective.core().perform({.kind = kind,
                               .in_place = in_place,
                               .op = op,
                               .element = element,
                               .input = in_place ? layout::Source{} : input,
                               .output = output});
    if (kind == Kind::exscan && collective.self() == 0) std::memset(output.base, 0, output.array.size());
  });
}

}  // namespace farside::shmem
