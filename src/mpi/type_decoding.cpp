#include "mpi/type_decoding.hpp"

#include <cstring>
#include <map>
#include <memory_resource>
#include <mutex>
#include <vector>

#include "base/error.hpp"
#include "base/spin_lock.hpp"
#include "mpi/type_contents.hpp"

namespace farside::mpi {
namespace {

using layout::Bytes;
using layout::Layout;

/// Hosts take extents and offsets whose products overflow; the builders refuse the saturated value.
Bytes saturating_times(Bytes a, Bytes b) {
  Bytes product = 0;
  return __builtin_mul_overflow(a, b, &product) ? INT64_MAX : product;
}

/// The part of one dimension of a distributed array that a process owns: every `processes`th block.
Layout distribute(const Layout& item, Bytes stride, std::int64_t length, std::int64_t block, int processes,
                  int process) {
  const std::int64_t first = saturating_times(process, block);
  if (first >= length) return {};
  const std::int64_t period = saturating_times(processes, block);
  const std::int64_t cycles = (length - first) / period;
  const std::int64_t rest = std::min(block, (length - first) % period);
  const Layout whole =
      cycles == 0 ? Layout()
                  : Layout::repeated(Layout::repeated(item, block, stride), cycles, saturating_times(period, stride));
  const Layout last = Layout::repeated(item, rest, stride).shifted(saturating_times(cycles * period, stride));
  return Layout::sequence(std::array{whole, last}).shifted(saturating_times(first, stride));
}

Layout subarray(Arguments& arguments, const Datatype& item) {
  const int dimensions = *arguments.integers(1);
  const Numbers sizes = arguments.counts(dimensions);
  const Numbers parts = arguments.counts(dimensions);
  const Numbers starts = arguments.counts(dimensions);
  const bool c_order = *arguments.integers(1) == MPI_ORDER_C;
  Layout layout = item.layout;
  Bytes stride = item.extent;
  for (int level = 0; level < dimensions; ++level) {
    const int d = c_order ? dimensions - 1 - level : level;
    layout = Layout::repeated(layout, parts[d], stride).shifted(saturating_times(starts[d], stride));
    stride = saturating_times(stride, sizes[d]);
  }
  return layout;
}

Layout darray(Arguments& arguments, const Datatype& item) {
  const int rank = arguments.integers(2)[1];
  const int dimensions = *arguments.integers(1);
  const Numbers sizes = arguments.counts(dimensions);
  const int* distributions = arguments.integers(dimensions);
  const int* blocks = arguments.integers(dimensions);
  const int* grid = arguments.integers(dimensions);
  const bool c_order = *arguments.integers(1) == MPI_ORDER_C;
  Layout layout = item.layout;
  Bytes stride = item.extent;
  for (int level = 0; level < dimensions; ++level) {
    const int d = c_order ? dimensions - 1 - level : level;
    int position = rank;  // The grid of processes is in C order, whatever the array's.
    for (int later = d + 1; later < dimensions; ++later) position /= grid[later];
    std::int64_t block = blocks[d];
    if (distributions[d] == MPI_DISTRIBUTE_NONE || block == MPI_DISTRIBUTE_DFLT_DARG) {
      block = distributions[d] == MPI_DISTRIBUTE_CYCLIC ? 1 : (sizes[d] + grid[d] - 1) / grid[d];
    }
    layout = distribute(layout, stride, sizes[d], block, grid[d], position % grid[d]);
    stride = saturating_times(stride, sizes[d]);
  }
  return layout;
}

/// Programs make the same few small types over and over, each for one call. This remembers some, of those that are
/// made directly of predefined types, by their arguments.
class Memo {
 public:
  bool recall(std::span<const std::byte> arguments, Datatype& type) {
    if (arguments.size() > longest) return false;
    const Slot& slot = slot_for(arguments);
    const std::lock_guard lock(lock_);
    if (slot.size != arguments.size() || std::memcmp(slot.arguments.data(), arguments.data(), slot.size) != 0)
      return false;
    type = slot.type;
    return true;
  }

  void remember(std::span<const std::byte> arguments, const Datatype& type) {
    if (arguments.size() > longest) return;
    Slot& slot = slot_for(arguments);
    const std::lock_guard lock(lock_);
    slot.size = arguments.size();
    std::memcpy(slot.arguments.data(), arguments.data(), slot.size);
    slot.type = type;
  }

 private:
  static constexpr std::size_t longest = 160;
  struct Slot {
    std::size_t size = 0;
    std::array<std::byte, longest> arguments{};
    Datatype type;
  };

  Slot& slot_for(std::span<const std::byte> arguments) {
    const std::string_view text(reinterpret_cast<const char*>(arguments.data()), arguments.size());
    return slots_[std::hash<std::string_view>()(text) % slots_.size()];
  }

  SpinLock lock_;
  std::array<Slot, 256> slots_;
};

/// Never destroyed: a program may use types in an exit handler.
Memo& memo() {
  static Memo& memo = *new Memo;
  return memo;
}

/// Decodes one type and those that it is made of, each once.
class Decoder {
 public:
  Decoder() = default;
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;
  ~Decoder() {
    for (MPI_Datatype& handle : borrowed_) HOST(Type_free)(&handle);
  }

  Datatype decode(MPI_Datatype handle, int depth) {
    const Envelope envelope(handle);
    if (envelope.predefined()) return decode_predefined(handle, envelope);
    Datatype type;
    Arguments arguments(handle, envelope, memory_);
    if (memo().recall(arguments.bytes(), type)) return type;
    const std::size_t borrowed_before = borrowed_.size();
    for (MPI_Datatype part : arguments.types()) {
      if (!Envelope(part).predefined()) borrowed_.push_back(part);
    }
    const bool memorable = borrowed_.size() == borrowed_before;
    const auto [size, extent] = measure(handle);
    type.extent = extent;
    type.ops = UINT16_MAX;  // Nothing stands against any operation until there is an element.
    if (size == 0) return type;
    if (depth == max_type_nesting) fail(Fault::type, "the datatype nests too deeply");
    type.layout = envelope.combiner == MPI_COMBINER_STRUCT
                      ? structure(arguments, type, depth)
                      : copies(envelope.combiner, arguments, part_of(type, arguments.types(), 0, depth));
    if (type.layout.size() != size) type.refusal = "the datatype has a constructor that Farside does not know";
    if (memorable) memo().remember(arguments.bytes(), type);
    return type;
  }

 private:
  Datatype decode_predefined(MPI_Datatype handle, const Envelope& envelope) {
    const auto [size, extent] = measure(handle);
    if (!envelope.f90()) return named_type(handle, size, extent);
    Arguments arguments(handle, envelope, memory_);
    return f90_type(handle, size, envelope.combiner, std::span(arguments.integers(0), envelope.integers));
  }

  /// Decodes one of the types that `whole` is made of, and adds its elements to those of `whole`.
  const Datatype& part_of(Datatype& whole, std::span<const MPI_Datatype> parts, std::int64_t index, int depth) {
    static constinit const Datatype nothing;
    if (index >= std::ssize(parts)) return nothing;
    const Datatype& part = find(parts[index], depth + 1);
    if (!part.representable()) whole.refusal = part.refusal;
    if (part.layout.size() == 0) return part;
    if (whole.ops == UINT16_MAX) {
      whole.basic = part.basic, whole.element = part.element, whole.ops = part.ops;
    } else if (whole.element == part.element && whole.basic != MPI_Datatype{} && part.basic != MPI_Datatype{}) {
      whole.ops &= part.ops;
    } else {
      whole.basic = {}, whole.element = layout::Element::uint8, whole.ops = moving_ops;
    }
    return part;
  }

  const Datatype& find(MPI_Datatype handle, int depth) {
    // Another thread may be freeing its own handle to a derived part, and with it the compiled type.
    if (Envelope(handle).predefined()) return find_datatype(handle);
    auto known = parts_.find(handle);
    if (known == parts_.end()) known = parts_.emplace(handle, decode(handle, depth)).first;
    return known->second;
  }

  Layout structure(Arguments& arguments, Datatype& whole, int depth) {
    const std::int64_t count = arguments.count();
    const Numbers lengths = arguments.counts(count);
    const Numbers offsets = arguments.addresses(count);
    std::pmr::vector<Layout> parts(&memory_);
    parts.reserve(count);
    for (std::int64_t i = 0; i < count; ++i) {
      if (lengths[i] == 0) continue;
      const Datatype& part = part_of(whole, arguments.types(), i, depth);
      parts.push_back(Layout::repeated(part.layout, lengths[i], part.extent).shifted(offsets[i]));
    }
    return Layout::sequence(parts);
  }

  Layout indexed(Arguments& arguments, const Datatype& item, bool one_length, bool in_bytes) {
    const std::int64_t count = arguments.count();
    const Numbers lengths = arguments.counts(one_length ? 1 : count);
    const Numbers offsets = in_bytes ? arguments.addresses(count) : arguments.counts(count);
    std::pmr::vector<Layout::Block> blocks(count, &memory_);
    for (std::int64_t i = 0; i < count; ++i) {
      blocks[i] = {saturating_times(offsets[i], in_bytes ? 1 : item.extent), lengths[one_length ? 0 : i]};
    }
    return Layout::indexed(item.layout, item.extent, blocks);
  }

  /// The constructors that take one type. The result is empty for any other.
  Layout copies(int combiner, Arguments& arguments, const Datatype& item) {
    switch (combiner) {
      case MPI_COMBINER_DUP:
      case MPI_COMBINER_RESIZED:
        return item.layout;
      case MPI_COMBINER_CONTIGUOUS:
        return Layout::repeated(item.layout, arguments.count(), item.extent);
      case MPI_COMBINER_VECTOR:
      case MPI_COMBINER_HVECTOR: {
        const std::int64_t count = arguments.count();
        const Layout block = Layout::repeated(item.layout, arguments.count(), item.extent);
        const bool in_bytes = combiner == MPI_COMBINER_HVECTOR;
        return Layout::repeated(
            block, count, in_bytes ? arguments.addresses(1)[0] : saturating_times(arguments.count(), item.extent));
      }
      case MPI_COMBINER_INDEXED:
      case MPI_COMBINER_HINDEXED:
        return indexed(arguments, item, false, combiner == MPI_COMBINER_HINDEXED);
      case MPI_COMBINER_INDEXED_BLOCK:
      case MPI_COMBINER_HINDEXED_BLOCK:
        return indexed(arguments, item, true, combiner == MPI_COMBINER_HINDEXED_BLOCK);
      case MPI_COMBINER_SUBARRAY:
        return subarray(arguments, item);
      case MPI_COMBINER_DARRAY:
        return darray(arguments, item);
      default:
        return {};
    }
  }

  std::array<std::byte, 2048> room_;  // Left as it is found: most types need a few dozen bytes.
  std::pmr::monotonic_buffer_resource memory_{room_.data(), room_.size(), std::pmr::new_delete_resource()};
  std::pmr::map<MPI_Datatype, Datatype> parts_{&memory_};
  /// Handles from MPI_Type_get_contents. They are freed last, so that none is reused while `parts_` knows it.
  std::pmr::vector<MPI_Datatype> borrowed_{&memory_};
};

}  // namespace

Datatype decode_datatype(MPI_Datatype handle) {
  try {
    Decoder decoder;
    return decoder.decode(handle, 0);
  } catch (const Error& error) {
    if (error.fault() != Fault::type) throw;
    Datatype type;
    type.refusal = "the datatype is past Farside's limits of size or nesting";
    return type;
  }
}

}  // namespace farside::mpi
