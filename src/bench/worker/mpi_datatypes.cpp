// Application-shaped datatypes. Each also lists its bytes by plain loops, against which the library is checked.
#include <array>
#include <cstring>
#include <random>

#include "bench/worker/mpi.hpp"

namespace farside::bench::mpi {
namespace {

using Buffer = std::vector<char>;

struct Shape {
  MPI_Datatype type{};
  int count = 1;
  std::vector<std::pair<int, int>> runs;  ///< offset and length, in the order of packing
  int bytes = 0;
  int span = 0;

  void add(int offset, int length) {
    runs.emplace_back(offset, length);
    bytes += length;
    span = std::max(span, offset + length);
  }

  /// Memory with no zero in it.
  [[nodiscard]] Buffer source() const {
    Buffer memory(span);
    for (int i = 0; i < span; ++i) memory[i] = static_cast<char>(1 + (i * 2654435761U >> 13) % 250);
    return memory;
  }

  [[nodiscard]] Buffer packed(const Buffer& memory) const {
    Buffer stream;
    for (const auto& [offset, length] : runs) stream.insert(stream.end(), &memory[offset], &memory[offset] + length);
    return stream;
  }

  /// Whether memory that was zero now has the source's runs, and nothing else.
  [[nodiscard]] bool arrived(const Buffer& source, const void* memory) const {
    Buffer expected(span);
    for (const auto& [offset, length] : runs) std::memcpy(&expected[offset], &source[offset], length);
    return std::memcmp(expected.data(), memory, span) == 0;
  }
};

int size_of(MPI_Datatype element) {
  int size = 0;
  MPI_Type_size(element, &size);
  return size;
}

Shape strided(int blocks, int length, int stride, MPI_Datatype element) {
  Shape shape;
  MPI_Type_vector(blocks, length, stride, element, &shape.type);
  const int size = size_of(element);
  for (int i = 0; i < blocks; ++i) shape.add(i * stride * size, length * size);
  return shape;
}

/// Part of the inside of a cube of 64 cells a side, which has a halo of one.
Shape box(int planes, int rows, int columns, MPI_Datatype element) {
  constexpr int side = 66;
  Shape shape;
  MPI_Type_create_subarray(3, std::array{side, side, side}.data(), std::array{planes, rows, columns}.data(),
                           std::array{1, 1, 1}.data(), MPI_ORDER_C, element, &shape.type);
  const int size = size_of(element);
  for (int plane = 1; plane <= planes; ++plane) {
    for (int row = 1; row <= rows; ++row) shape.add(((plane * side + row) * side + 1) * size, columns * size);
  }
  return shape;
}

/// A square of complex numbers, column by column.
Shape transpose() {
  constexpr int side = 200;
  Shape shape;
  MPI_Datatype column{};
  MPI_Type_vector(side, 2, 2 * side, MPI_DOUBLE, &column);
  MPI_Type_create_resized(column, 0, 16, &shape.type);
  MPI_Type_free(&column);
  shape.count = side;
  for (int i = 0; i < side * side; ++i) shape.add((i % side * side + i / side) * 16, 16);
  return shape;
}

/// Items of `length` elements, picked at random from an array that starts at `start`.
MPI_Datatype picked(Shape& shape, int items, int length, MPI_Datatype element, int start) {
  std::mt19937 dice;
  std::vector<int> places(items);
  const int size = size_of(element);
  int next = 0;
  for (int& place : places) {
    next += 1 + static_cast<int>(dice() % 6);
    place = next * length;
    shape.add(start + place * size, length * size);
  }
  MPI_Datatype type{};
  MPI_Type_create_indexed_block(items, length, places.data(), element, &type);
  return type;
}

Shape mesh_points() {
  Shape shape;
  shape.type = picked(shape, 8192, 1, MPI_FLOAT, 0);
  return shape;
}

/// The positions and charges of the atoms that leave a domain.
Shape particles() {
  Shape shape;
  MPI_Datatype positions = picked(shape, 2048, 3, MPI_DOUBLE, 0);
  const std::array<MPI_Aint, 2> starts{0, shape.span};
  MPI_Datatype charges = picked(shape, 2048, 1, MPI_DOUBLE, shape.span);
  MPI_Type_create_struct(2, std::array{1, 1}.data(), starts.data(), std::array{positions, charges}.data(), &shape.type);
  MPI_Type_free(&positions);
  MPI_Type_free(&charges);
  return shape;
}

Shape ragged_rows() {
  constexpr int rows = 4096;
  Shape shape;
  std::mt19937 dice;
  std::vector<int> starts(rows);
  std::vector<int> lengths(rows);
  for (int i = 0, next = 0; i < rows; ++i) {
    starts[i] = next;
    lengths[i] = 1 + static_cast<int>(dice() % 7);
    shape.add(next * 8, lengths[i] * 8);
    next += lengths[i] + 1 + static_cast<int>(dice() % 5);
  }
  MPI_Type_indexed(rows, lengths.data(), starts.data(), MPI_DOUBLE, &shape.type);
  return shape;
}

/// Three fields of an array of structs.
Shape records() {
  constexpr int size = 56;
  Shape shape;
  MPI_Datatype fields{};
  MPI_Type_create_struct(3, std::array{3, 1, 1}.data(), std::array<MPI_Aint, 3>{0, 32, 44}.data(),
                         std::array{MPI_DOUBLE, MPI_INT, MPI_CHAR}.data(), &fields);
  MPI_Type_create_resized(fields, 0, size, &shape.type);
  MPI_Type_free(&fields);
  shape.count = 4096;
  for (int start = 0; start < shape.count * size; start += size) {
    shape.add(start, 24);
    shape.add(start + 32, 4);
    shape.add(start + 44, 1);
  }
  return shape;
}

void for_each_shape(Harness& harness, const std::string& prefix,
                    const std::function<Result(const Shape&, const Buffer&)>& measure) {
  const std::pair<const char*, Shape (*)()> shapes[] = {
      {"column-small", [] { return strided(16, 1, 24, MPI_DOUBLE); }},
      {"every-other-int", [] { return strided(16384, 1, 2, MPI_INT); }},
      {"one-colour-of-rgb", [] { return strided(65536, 1, 3, MPI_CHAR); }},
      {"five-of-a-cell", [] { return strided(2048, 5, 40, MPI_DOUBLE); }},
      {"face-x", [] { return box(64, 64, 1, MPI_DOUBLE); }},
      {"face-y", [] { return box(64, 1, 64, MPI_DOUBLE); }},
      {"halo-3-deep", [] { return box(64, 64, 3, MPI_FLOAT); }},
      {"transpose", transpose},
      {"mesh-points", mesh_points},
      {"ragged-rows", ragged_rows},
      {"particles", particles},
      {"records", records},
  };
  for (const auto& named : shapes) {
    harness.run(prefix + named.first, 0, [&] {
      Shape shape = named.second();
      MPI_Type_commit(&shape.type);
      Result result = measure(shape, shape.source());
      MPI_Type_free(&shape.type);
      return result;
    });
  }
}

}  // namespace

void pack(Harness& harness) {
  const bool active = harness.is_origin();
  for_each_shape(harness, "pack-", [&](const Shape& shape, const Buffer& source) {
    Buffer stream(shape.bytes);
    const auto step = [&] {
      int position = 0;
      MPI_Pack(source.data(), shape.count, shape.type, stream.data(), shape.bytes, &position, MPI_COMM_WORLD);
    };
    return Result{harness.time_of(active, step), !active || stream == shape.packed(source)};
  });
  for_each_shape(harness, "unpack-", [&](const Shape& shape, const Buffer& source) {
    const Buffer stream = shape.packed(source);
    Buffer memory(shape.span);
    const auto step = [&] {
      int position = 0;
      MPI_Unpack(stream.data(), shape.bytes, &position, memory.data(), shape.count, shape.type, MPI_COMM_WORLD);
    };
    return Result{harness.time_of(active, step), !active || shape.arrived(source, memory.data())};
  });
}

void typed_put(Harness& harness) {
  Window window(harness);
  const int target = harness.part.target;
  for_each_shape(harness, "", [&](const Shape& shape, const Buffer& source) {
    window.fill(shape.span / 8 + 1, 0);
    const auto step = [&] {
      MPI_Put(source.data(), shape.count, shape.type, target, window.at(target), shape.count, shape.type,
              window.handle);
      MPI_Win_flush(target, window.handle);
    };
    Result result{window.time_of(harness, harness.is_origin(), step), true};
    window.visit([&](const double* words) { result.right = !harness.is_target() || shape.arrived(source, words); });
    return result;
  });
}

void typed_send(Harness& harness) {
  const int partner = harness.partner();
  for_each_shape(harness, "", [&](const Shape& shape, const Buffer& source) {
    Buffer memory(shape.span);
    const auto step = [&] {
      std::array<MPI_Request, 2> requests{};
      std::array<MPI_Status, 2> statuses;
      MPI_Irecv(memory.data(), shape.count, shape.type, partner, 0, MPI_COMM_WORLD, &requests.front());
      MPI_Isend(source.data(), shape.count, shape.type, partner, 0, MPI_COMM_WORLD, &requests.back());
      MPI_Waitall(2, requests.data(), statuses.data());
    };
    return Result{harness.time_of(harness.in_pair(), step), !harness.in_pair() || shape.arrived(source, memory.data())};
  });
}

}  // namespace farside::bench::mpi
