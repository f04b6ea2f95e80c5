#include "random_type.hpp"

#include <array>
#include <numeric>

namespace {

using Type = std::unique_ptr<MappedType>;

template <class To, class From>
std::vector<To> as(const std::vector<From>& numbers) {
  return {numbers.begin(), numbers.end()};
}

/// Calls a constructor, or if the host has it and the dice say so, its large-count form. In the arguments, `Count`
/// and `Address` are that form's types.
#if MPI_VERSION >= 4
#define LARGE(constructor) constructor##_c
using LargeCount = MPI_Count;
using LargeAddress = MPI_Count;
#else
#define LARGE(constructor) constructor
using LargeCount = int;
using LargeAddress = MPI_Aint;
#endif
#define CONSTRUCT(constructor, ...)                      \
  if (type.recipe += #constructor, between(0, 1) == 0) { \
    using Count [[maybe_unused]] = int;                  \
    using Address [[maybe_unused]] = MPI_Aint;           \
    constructor(__VA_ARGS__, &type.handle);              \
  } else {                                               \
    using Count [[maybe_unused]] = LargeCount;           \
    using Address [[maybe_unused]] = LargeAddress;       \
    LARGE(constructor)(__VA_ARGS__, &type.handle);       \
  }

class Maker {
 public:
  explicit Maker(std::mt19937& dice) : dice_(dice) {}

  Type any(int depth) {
    auto type = std::make_unique<MappedType>();
    if (depth == 0) return predefined(*type), std::move(type);
    const Type item = any(depth - 1);
    using Way = void (Maker::*)(MappedType&, const MappedType&);
    constexpr std::array<Way, 7> ways{&Maker::contiguous, &Maker::vector,   &Maker::indexed, &Maker::structure,
                                      &Maker::resized,    &Maker::subarray, &Maker::darray};
    // Arrays of items that have no extent, or a negative one, are beyond the hosts.
    (this->*ways[between(0, item->extent() > 0 && !item->bytes.empty() ? 6 : 4)])(*type, *item);
    type->recipe += "(" + item->recipe + ")";
    return type;
  }

 private:
  int between(int low, int high) { return low + static_cast<int>(dice_() % static_cast<unsigned>(high - low + 1)); }
  int length() { return between(0, 14) == 0 ? 0 : between(1, 4); }

  void predefined(MappedType& type) {
    const std::array handles{MPI_CHAR,       MPI_SHORT,     MPI_INT,   MPI_DOUBLE,          MPI_C_DOUBLE_COMPLEX,
                             MPI_DOUBLE_INT, MPI_SHORT_INT, MPI_2REAL, MPI_LONG_DOUBLE_INT, MPI_INTEGER8};
    const int choice = between(0, handles.size());
    type.predefined = true;
    type.recipe = "predefined " + std::to_string(choice);
    if (choice == handles.size()) {
      MPI_Type_create_f90_real(10, MPI_UNDEFINED, &type.handle);
    } else {
      type.handle = handles[choice];
    }
    int size = 0;
    MPI_Type_size(type.handle, &size);
    type.bytes.resize(size);
    std::iota(type.bytes.begin(), type.bytes.end(), 0);
    if (type.handle == MPI_SHORT_INT) type.bytes = {0, 1, 4, 5, 6, 7};
  }

  void contiguous(MappedType& type, const MappedType& item) {
    const int count = length();
    type.add(item, 0, count);
    if (count == 1) return void(MPI_Type_dup(item.handle, &type.handle));
    CONSTRUCT(MPI_Type_contiguous, count, item.handle)
  }

  void vector(MappedType& type, const MappedType& item) {
    const int count = length() * between(1, 8);
    const int block = length();
    const bool in_bytes = between(0, 1) == 0;
    const int stride = in_bytes ? between(-100, 200) : between(-5, 9);
    for (int i = 0; i < count; ++i) type.add(item, MPI_Aint{i} * stride * (in_bytes ? 1 : item.extent()), block);
    if (in_bytes) {
      CONSTRUCT(MPI_Type_create_hvector, count, block, stride, item.handle)
    } else {
      CONSTRUCT(MPI_Type_vector, count, block, stride, item.handle)
    }
  }

  void indexed(MappedType& type, const MappedType& item) {
    const bool in_bytes = between(0, 1) == 0;
    const bool one_length = between(0, 1) == 0;
    const int count = between(1, 9);
    std::vector<int> lengths(count, length());
    std::vector<int> offsets(count);
    for (int i = 0; i < count; ++i) {
      if (!one_length) lengths[i] = length();
      offsets[i] = (5 * i + between(-6, 3)) * (in_bytes ? 11 : 1);
      type.add(item, offsets[i] * (in_bytes ? 1 : item.extent()), lengths[i]);
    }
    if (one_length && in_bytes) {
      CONSTRUCT(MPI_Type_create_hindexed_block, count, lengths[0], as<Address>(offsets).data(), item.handle)
    } else if (one_length) {
      CONSTRUCT(MPI_Type_create_indexed_block, count, lengths[0], as<Count>(offsets).data(), item.handle)
    } else if (in_bytes) {
      CONSTRUCT(MPI_Type_create_hindexed, count, as<Count>(lengths).data(), as<Address>(offsets).data(), item.handle)
    } else {
      CONSTRUCT(MPI_Type_indexed, count, as<Count>(lengths).data(), as<Count>(offsets).data(), item.handle)
    }
  }

  void structure(MappedType& type, const MappedType& item) {
    const Type other = any(between(0, 1));
    std::vector<int> lengths;
    std::vector<int> offsets;
    std::vector<MPI_Datatype> handles;
    const int count = between(1, 4);
    for (int i = 0; i < count; ++i) {
      const MappedType& part = between(0, 1) == 0 ? item : *other;
      lengths.push_back(length()), offsets.push_back(between(-40, 300)), handles.push_back(part.handle);
      type.add(part, offsets.back(), lengths.back());
    }
    CONSTRUCT(MPI_Type_create_struct, count, as<Count>(lengths).data(), as<Address>(offsets).data(), handles.data())
    type.recipe += "(" + other->recipe + ")";
  }

  void resized(MappedType& type, const MappedType& item) {
    type.add(item, 0, 1);
    CONSTRUCT(MPI_Type_create_resized, item.handle, between(-16, 16), between(-20, 90))
  }

  /// Adds the elements of an array, in memory order, for which `owns(dimension, index)` holds in every dimension.
  template <class Owns>
  static void select(MappedType& type, const MappedType& item, const std::vector<int>& sizes, int order, Owns owns) {
    const int dimensions = static_cast<int>(sizes.size());
    for (int element = 0; element < std::reduce(sizes.begin(), sizes.end(), 1, std::multiplies()); ++element) {
      bool owned = true;
      for (int level = 0, rest = element; level < dimensions; ++level) {
        const int d = order == MPI_ORDER_C ? dimensions - 1 - level : level;
        owned = owned && owns(d, rest % sizes[d]);
        rest /= sizes[d];
      }
      if (owned) type.add(item, element * item.extent(), 1);
    }
  }

  void subarray(MappedType& type, const MappedType& item) {
    const int dimensions = between(1, 3);
    const int order = between(0, 1) == 0 ? MPI_ORDER_C : MPI_ORDER_FORTRAN;
    std::vector<int> sizes;
    std::vector<int> parts;
    std::vector<int> starts;
    for (int d = 0; d < dimensions; ++d) {
      sizes.push_back(between(1, 5)), parts.push_back(between(1, sizes[d])),
          starts.push_back(between(0, sizes[d] - parts[d]));
    }
    select(type, item, sizes, order,
           [&](int d, int index) { return index >= starts[d] && index < starts[d] + parts[d]; });
    CONSTRUCT(MPI_Type_create_subarray, dimensions, as<Count>(sizes).data(), as<Count>(parts).data(),
              as<Count>(starts).data(), order, item.handle)
  }

  void darray(MappedType& type, const MappedType& item) {
    const int dimensions = between(1, 3);
    const int order = between(0, 1) == 0 ? MPI_ORDER_C : MPI_ORDER_FORTRAN;
    std::vector<int> sizes;
    std::vector<int> ways;
    std::vector<int> arguments;
    std::vector<int> blocks;
    std::vector<int> grid;
    std::vector<int> position;
    int processes = 1;
    int rank = 0;
    for (int d = 0; d < dimensions; ++d) {
      sizes.push_back(between(1, 18 / dimensions));
      ways.push_back(std::array{MPI_DISTRIBUTE_NONE, MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_CYCLIC}[between(0, 2)]);
      grid.push_back(ways[d] == MPI_DISTRIBUTE_NONE ? 1 : between(1, 3));
      const int usual = ways[d] == MPI_DISTRIBUTE_CYCLIC ? 1 : (sizes[d] + grid[d] - 1) / grid[d];
      blocks.push_back(usual + between(0, 2));
      arguments.push_back(blocks[d] == usual ? MPI_DISTRIBUTE_DFLT_DARG : blocks[d]);
      position.push_back(between(0, grid[d] - 1));
      processes *= grid[d], rank = rank * grid[d] + position[d];
    }
    select(type, item, sizes, order, [&](int d, int index) { return index / blocks[d] % grid[d] == position[d]; });
    CONSTRUCT(MPI_Type_create_darray, processes, rank, dimensions, as<Count>(sizes).data(), ways.data(),
              arguments.data(), grid.data(), order, item.handle)
  }

  std::mt19937& dice_;
};

}  // namespace

MappedType::~MappedType() {
  if (!predefined && handle != MPI_DATATYPE_NULL) MPI_Type_free(&handle);
}

MPI_Aint MappedType::extent() const {
  MPI_Aint lower = 0;
  MPI_Aint extent = 0;
  MPI_Type_get_extent(handle, &lower, &extent);
  return extent;
}

void MappedType::add(const MappedType& part, MPI_Aint offset, long count) {
  const MPI_Aint stride = part.extent();
  for (long i = 0; i < count; ++i) {
    for (const MPI_Aint at : part.bytes) bytes.push_back(offset + i * stride + at);
  }
}

std::unique_ptr<MappedType> random_type(std::mt19937& dice, int depth) { return Maker(dice).any(depth); }
