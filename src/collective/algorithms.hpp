// The algorithms. Where a collective works in place, its input and its output are at the same place.
#pragma once

#include "collective/builder.hpp"

namespace farside::collective {

// rooted.cpp
/// Passes `data` from the top of the tree to all below.
void send_down(Builder& builder, const Tree& tree, Block data);
void broadcast(Builder& builder, Block data, int root);
void gather(Builder& builder, Block mine, const Blocks& all, int root);
void scatter(Builder& builder, const Blocks& all, Block mine, int root);
/// Only the root knows the sizes, so it deals with each rank itself.
void gather_directly(Builder& builder, Block mine, const Blocks& all, int root);
void scatter_directly(Builder& builder, const Blocks& all, Block mine, int root);

// exchanges.cpp
void allgather(Builder& builder, Block mine, const Blocks& all);
void alltoall(Builder& builder, const Blocks& inputs, const Blocks& outputs, bool in_place);
void alltoall_directly(Builder& builder, const Blocks& inputs, const Blocks& outputs, bool in_place);
void exchange_with_neighbours(Builder& builder, const Blocks& inputs, std::span<const int> targets,
                              const Blocks& outputs, std::span<const int> sources);

// reductions.cpp
struct Vector {
  Place input;
  Place output;
  Bytes size;
  Bytes element_size;
};
void barrier(Builder& builder);
void reduce(Builder& builder, const Vector& vector, int root);
void allreduce(Builder& builder, const Vector& vector);
/// `shares` are the parts of the input, one after another, whose results go to each rank.
void reduce_scatter(Builder& builder, const Vector& vector, const Blocks& shares);
void scan(Builder& builder, const Vector& vector, bool inclusive);

}  // namespace farside::collective
