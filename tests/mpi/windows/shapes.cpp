#include "shapes.hpp"

namespace test {

Shape::Shape(int kind, int elements) : cells(elements) {
  int* place = cells.data();
  const int groups = elements / 6;
  switch (kind) {
    case dense:
      count = elements;
      for (int i = 0; i < elements; ++i) place[i] = anchor + i;
      return;
    case strided:
      MPI_Type_vector(elements / 2, 2, 5, MPI_INT, &type);
      for (int i = 0; i < elements; ++i) place[i] = anchor + i / 2 * 5 + i % 2;
      break;
    case backwards:
      anchor += 2 * elements;
      count = elements;
      MPI_Type_create_resized(MPI_INT, 0, -2 * MPI_Aint{sizeof(int)}, &type);
      for (int i = 0; i < elements; ++i) place[i] = anchor - 2 * i;
      break;
    case irregular: {
      const int lengths[] = {2, 0, 1, 3};
      const int starts[] = {9, 4, 0, 3};
      const int within[] = {9, 10, 0, 3, 4, 5};
      count = groups;
      MPI_Type_indexed(4, lengths, starts, MPI_INT, &type);
      for (int i = 0; i < elements; ++i) place[i] = anchor + i / 6 * 11 + within[i % 6];
      break;
    }
    default: {
      const int whole[] = {groups, 3, 5};
      const int part[] = {groups, 2, 3};
      const int corner[] = {0, 1, 1};
      MPI_Type_create_subarray(3, whole, part, corner, MPI_ORDER_C, MPI_INT, &type);
      for (int i = 0; i < elements; ++i) place[i] = anchor + i / 6 * 15 + (1 + i % 6 / 3) * 5 + 1 + i % 3;
    }
  }
  MPI_Type_commit(&type);
}

Shape::~Shape() {
  if (type != MPI_INT) MPI_Type_free(&type);
}

}  // namespace test
