// Times MPI_Pack and MPI_Unpack over many shapes and sizes, and a datatype that is made for one call. A plain MPI
// program for one rank: run it with and without Farside.
//
//   datatypes [SHAPE-PATTERN [PACKED-BYTES...]]
//
// Each line has the shape, the packed bytes, and the nanoseconds to pack and to unpack.
#include <fnmatch.h>
#include <mpi.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <functional>
#include <random>
#include <string>
#include <vector>

namespace {

struct Data {
  MPI_Datatype type;
  int count;
};

struct Shape {
  std::string name;
  std::function<Data(long bytes)> make;  ///< of about that many packed bytes
};

int at_least_one(long n) { return static_cast<int>(std::max(n, 1L)); }

MPI_Datatype resized(MPI_Datatype inner, MPI_Aint extent) {
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_create_resized(inner, 0, extent, &type);
  MPI_Type_free(&inner);
  return type;
}

/// `bytes` as the widest elements that it is made of.
Data block_of(int bytes) {
  if (bytes % 8 == 0) return {MPI_DOUBLE, bytes / 8};
  return bytes % 4 == 0 ? Data{MPI_INT, bytes / 4} : Data{MPI_CHAR, bytes};
}

MPI_Datatype blocks_apart(int count, int length, MPI_Aint stride) {
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_create_hvector(count, block_of(length).count, stride, block_of(length).type, &type);
  return type;
}

Shape vector(int length, int stride) {
  return {"vector-" + std::to_string(length) + "-of-" + std::to_string(stride), [=](long bytes) {
            return Data{blocks_apart(at_least_one(bytes / length), length, stride), 1};
          }};
}

Shape transpose(int length) {
  return {"transpose-" + std::to_string(length), [=](long bytes) {
            const int side = at_least_one(std::lround(std::sqrt(bytes / length)));
            return Data{resized(blocks_apart(side, length, MPI_Aint{side} * length), length), side};
          }};
}

/// Blocks of 1 to `longest` doubles, with gaps of 1 to `widest_gap`.
Shape list(const std::string& name, int longest, int widest_gap, bool shuffled) {
  return {name, [=](long bytes) {
            std::mt19937 dice;
            std::vector<int> lengths;
            std::vector<int> offsets;
            for (long size = 0, next = 0; size < bytes; size += 8L * lengths.back()) {
              lengths.push_back(1 + static_cast<int>(dice() % longest));
              offsets.push_back(static_cast<int>(next));
              next += lengths.back() + 1 + static_cast<int>(dice() % widest_gap);
            }
            if (shuffled) std::shuffle(offsets.begin(), offsets.end(), dice);
            Data data{MPI_DATATYPE_NULL, 1};
            MPI_Type_indexed(static_cast<int>(lengths.size()), lengths.data(), offsets.data(), MPI_DOUBLE, &data.type);
            return data;
          }};
}

Shape records(const std::string& name, std::array<MPI_Aint, 3> offsets, MPI_Aint extent) {
  return {name, [=](long bytes) {
            MPI_Datatype record = MPI_DATATYPE_NULL;
            MPI_Type_create_struct(3, std::array{3, 1, 2}.data(), offsets.data(),
                                   std::array{MPI_DOUBLE, MPI_INT, MPI_CHAR}.data(), &record);
            return Data{resized(record, extent), at_least_one(bytes / 30)};
          }};
}

/// A box with two elements a side in all but the slowest of four dimensions.
Data thin_box(long bytes) {
  const int length = at_least_one(bytes / 64);
  Data data{MPI_DATATYPE_NULL, 1};
  MPI_Type_create_subarray(4, std::array{length, 3, 3, 3}.data(), std::array{length, 2, 2, 2}.data(),
                           std::array{0, 1, 0, 1}.data(), MPI_ORDER_C, MPI_DOUBLE, &data.type);
  return data;
}

/// Small vectors at irregular places.
Data list_of_vectors(long bytes) {
  std::mt19937 dice;
  std::vector<int> offsets(at_least_one(bytes / 48));
  for (std::size_t i = 1; i < offsets.size(); ++i) offsets[i] = offsets[i - 1] + 1 + static_cast<int>(dice() % 3);
  MPI_Datatype item = blocks_apart(6, 8, 24);
  Data data{MPI_DATATYPE_NULL, 1};
  MPI_Type_create_indexed_block(static_cast<int>(offsets.size()), 1, offsets.data(), item, &data.type);
  MPI_Type_free(&item);
  return data;
}

Data dense(long bytes) {
  Data data{MPI_DATATYPE_NULL, 1};
  MPI_Type_contiguous(static_cast<int>(bytes), MPI_BYTE, &data.type);
  return data;
}

/// The least of three rounds of at least half a millisecond.
template <class Step>
double nanoseconds(Step step) {
  const auto round = [&](long calls) {
    const auto start = std::chrono::steady_clock::now();
    for (long i = 0; i < calls; ++i) step();
    return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count();
  };
  step();
  long calls = 1;
  double time = round(calls);
  while (time < 5e5) time = round(calls *= 2);
  return std::min({time, round(calls), round(calls)}) / static_cast<double>(calls);
}

void time_shape(const Shape& shape, long bytes) {
  Data data = shape.make(bytes);
  MPI_Type_commit(&data.type);
  int size = 0;
  std::array<MPI_Aint, 2> bounds{};
  std::array<MPI_Aint, 2> true_bounds{};
  MPI_Type_size(data.type, &size);
  MPI_Type_get_extent(data.type, bounds.data(), &bounds[1]);
  MPI_Type_get_true_extent(data.type, true_bounds.data(), &true_bounds[1]);
  const MPI_Aint span = true_bounds[1] + (data.count - 1) * bounds[1];
  if (span <= MPI_Aint{600} << 20) {
    size *= data.count;
    std::vector<char> memory(span, 1);
    std::vector<char> packed(size);
    char* base = memory.data() - true_bounds[0];
    const double pack = nanoseconds([&] {
      int position = 0;
      MPI_Pack(base, data.count, data.type, packed.data(), size, &position, MPI_COMM_WORLD);
    });
    const double unpack = nanoseconds([&] {
      int position = 0;
      MPI_Unpack(packed.data(), size, &position, base, data.count, data.type, MPI_COMM_WORLD);
    });
    std::printf("%-22s %10d %12.1f %12.1f\n", shape.name.c_str(), size, pack, unpack);
  }
  MPI_Type_free(&data.type);
}

/// Its two figures are for making, committing and freeing the type: with one MPI_Pack between, and without.
void time_fleeting(const char* name, const std::function<void(MPI_Datatype*)>& make) {
  std::array<double, 4000> memory{};
  std::array<double, 20> packed{};
  const auto life = [&](bool used) {
    return nanoseconds([&] {
      MPI_Datatype type = MPI_DATATYPE_NULL;
      int position = 0;
      make(&type);
      MPI_Type_commit(&type);
      if (used) MPI_Pack(memory.data(), 1, type, packed.data(), sizeof packed, &position, MPI_COMM_WORLD);
      MPI_Type_free(&type);
    });
  };
  std::printf("%-22s %10zu %12.1f %12.1f\n", name, sizeof packed, life(true), life(false));
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const auto wanted = [&](const std::string& name) { return argc < 2 || fnmatch(argv[1], name.c_str(), 0) == 0; };
  std::vector<long> sizes{1, 256, 16 << 10, 1 << 20};
  if (argc > 2) sizes.clear();
  for (int i = 2; i < argc; ++i) sizes.push_back(std::stol(argv[i]));

  for (const Shape& shape : {Shape{"dense", dense},
                             vector(1, 2),
                             vector(2, 40),
                             vector(3, 4),
                             vector(4, 12),
                             vector(8, 16),
                             vector(8, -8),
                             vector(8, 64),
                             vector(8, 4096),
                             vector(12, 16),
                             vector(24, 80),
                             vector(64, 128),
                             vector(200, 328),
                             vector(1000, 1024),
                             vector(5000, 8192),
                             transpose(1),
                             transpose(4),
                             transpose(8),
                             transpose(16),
                             transpose(24),
                             Shape{"thin-box", thin_box},
                             Shape{"list-of-vectors", list_of_vectors},
                             list("list-close", 1, 4, false),
                             list("list-shuffled", 1, 4, true),
                             list("list-ragged", 9, 40, false),
                             list("list-long", 200, 40, false),
                             records("records-narrow", {0, 28, 36}, 40),
                             records("records-wide", {80, 4, 150}, 168)}) {
    for (const long bytes : sizes) {
      if (wanted(shape.name)) time_shape(shape, bytes);
    }
  }
  if (wanted("fleeting")) {
    time_fleeting("fleeting-vector", [](MPI_Datatype* type) { MPI_Type_vector(4, 5, 20, MPI_DOUBLE, type); });
    time_fleeting("fleeting-ever-new", [stride = 0](MPI_Datatype* type) mutable {
      MPI_Type_create_hvector(4, 5, 41 + ++stride % 9000, MPI_DOUBLE, type);
    });
    time_fleeting("fleeting-subarray", [](MPI_Datatype* type) {
      MPI_Type_create_subarray(2, std::array{20, 20}.data(), std::array{4, 5}.data(), std::array{0, 0}.data(),
                               MPI_ORDER_C, MPI_DOUBLE, type);
    });
    time_fleeting("fleeting-indexed", [](MPI_Datatype* type) {
      MPI_Type_create_indexed_block(4, 5, std::array{0, 7, 90, 31}.data(), MPI_DOUBLE, type);
    });
  }
  MPI_Finalize();
}
