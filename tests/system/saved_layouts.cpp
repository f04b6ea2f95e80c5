// Moves one layout of each kind of form, for `farside run --save-layouts`.
#include <array>
#include <vector>

#include "harness/check.hpp"

namespace {

/// Packs `count` of the type, which it frees, and returns the bytes that this took.
int pack(MPI_Datatype type, int count) {
  std::vector<char> source(1 << 16);
  std::vector<char> packed(source.size());
  int position = 0;
  MPI_Type_commit(&type);
  MPI_Pack(source.data(), count, type, packed.data(), static_cast<int>(packed.size()), &position, MPI_COMM_WORLD);
  MPI_Type_free(&type);
  return position;
}

}  // namespace

CASE(layouts) {
  MPI_Datatype type{};
  MPI_Type_vector(1000, 1, 3, MPI_DOUBLE, &type);
  CHECK_EQ(pack(type, 1), 8000);

  const std::array lengths{30, 1, 2};
  const std::array starts{0, 35, 39};
  MPI_Type_indexed(3, lengths.data(), starts.data(), MPI_DOUBLE, &type);
  CHECK_EQ(pack(type, 1), 264);
  MPI_Type_create_indexed_block(3, 1, starts.data(), MPI_DOUBLE, &type);
  CHECK_EQ(pack(type, 1), 24);

  std::array<MPI_Datatype, 2> fields{MPI_DATATYPE_NULL, MPI_CHAR};
  MPI_Type_vector(3, 1, 2, MPI_DOUBLE, fields.data());
  MPI_Type_create_struct(2, std::array{1, 5}.data(), std::array<MPI_Aint, 2>{0, 56}.data(), fields.data(), &type);
  CHECK_EQ(pack(type, 10), 290);
  MPI_Type_free(fields.data());

  MPI_Type_contiguous(100, MPI_INT, &type);
  CHECK_EQ(pack(type, 2), 800);
}
