// Every collective of MPI: how its arguments are read, and the table of entry points.
#include "mpi/collective_forms.hpp"

namespace farside::mpi {
namespace {

void read_barrier(CollectiveArguments& /*to*/) {}

template <class Count, class Displacement>
struct Readers {
  static void bcast(CollectiveArguments& to, void* buffer, Count count, MPI_Datatype type, int root) {
    if (to.set_root(root)) {
      to.set_input(buffer, count, type);
    } else {
      to.set_output(buffer, count, type);
    }
  }

  static void gather(CollectiveArguments& to, const void* input, Count input_count, MPI_Datatype input_type,
                     void* output, Count output_count, MPI_Datatype output_type, int root) {
    if (!to.set_root(root)) return to.set_input(input, input_count, input_type);
    allgather(to, input, input_count, input_type, output, output_count, output_type);
  }

  static void gatherv(CollectiveArguments& to, const void* input, Count input_count, MPI_Datatype input_type,
                      void* output, const Count* counts, const Displacement* displacements, MPI_Datatype output_type,
                      int root) {
    if (!to.set_root(root)) return to.set_input(input, input_count, input_type);
    allgatherv(to, input, input_count, input_type, output, counts, displacements, output_type);
  }

  static void scatter(CollectiveArguments& to, const void* input, Count input_count, MPI_Datatype input_type,
                      void* output, Count output_count, MPI_Datatype output_type, int root) {
    if (to.set_root(root)) {
      to.set_input(input, input_count, input_type, to.ranks());
      if (to.in_place(output)) return;
    }
    to.set_output(output, output_count, output_type);
  }

  static void scatterv(CollectiveArguments& to, const void* input, const Count* counts,
                       const Displacement* displacements, MPI_Datatype input_type, void* output, Count output_count,
                       MPI_Datatype output_type, int root) {
    if (to.set_root(root)) {
      to.set_inputs(VariedBlocks{input, counts, displacements, input_type});
      if (to.in_place(output)) return;
    }
    to.set_output(output, output_count, output_type);
  }

  static void allgather(CollectiveArguments& to, const void* input, Count input_count, MPI_Datatype input_type,
                        void* output, Count output_count, MPI_Datatype output_type) {
    if (!to.in_place(input)) to.set_input(input, input_count, input_type);
    to.set_output(output, output_count, output_type, to.ranks());
  }

  static void allgatherv(CollectiveArguments& to, const void* input, Count input_count, MPI_Datatype input_type,
                         void* output, const Count* counts, const Displacement* displacements,
                         MPI_Datatype output_type) {
    if (!to.in_place(input)) to.set_input(input, input_count, input_type);
    to.set_outputs(VariedBlocks{output, counts, displacements, output_type});
  }

  static void alltoall(CollectiveArguments& to, const void* input, Count input_count, MPI_Datatype input_type,
                       void* output, Count output_count, MPI_Datatype output_type) {
    if (!to.in_place(input)) to.set_input(input, input_count, input_type, to.ranks());
    to.set_output(output, output_count, output_type, to.ranks());
  }

  /// `Types` is one datatype for Alltoallv, and a list of them for Alltoallw.
  template <class Blocks, class Types>
  static void alltoall_of(CollectiveArguments& to, const void* input, const Count* input_counts,
                          const Displacement* input_displacements, Types input_types, void* output,
                          const Count* output_counts, const Displacement* output_displacements, Types output_types) {
    if (!to.in_place(input)) to.set_inputs(Blocks{input, input_counts, input_displacements, input_types});
    to.set_outputs(Blocks{output, output_counts, output_displacements, output_types});
  }
  static constexpr auto alltoallv = alltoall_of<VariedBlocks, MPI_Datatype>;
  static constexpr auto alltoallw = alltoall_of<TypedBlocks, const MPI_Datatype*>;

  static void neighbor_allgather(CollectiveArguments& to, const void* input, Count input_count, MPI_Datatype input_type,
                                 void* output, Count output_count, MPI_Datatype output_type) {
    to.set_neighbours(OneBlock{input, input_count, input_type}, EvenBlocks{output, output_count, output_type});
  }

  static void neighbor_allgatherv(CollectiveArguments& to, const void* input, Count input_count,
                                  MPI_Datatype input_type, void* output, const Count* counts,
                                  const Displacement* displacements, MPI_Datatype output_type) {
    to.set_neighbours(OneBlock{input, input_count, input_type},
                      VariedBlocks{output, counts, displacements, output_type});
  }

  static void neighbor_alltoall(CollectiveArguments& to, const void* input, Count input_count, MPI_Datatype input_type,
                                void* output, Count output_count, MPI_Datatype output_type) {
    to.set_neighbours(EvenBlocks{input, input_count, input_type}, EvenBlocks{output, output_count, output_type});
  }

  template <class Blocks, class Offset, class Types>
  static void neighbor_alltoall_of(CollectiveArguments& to, const void* input, const Count* input_counts,
                                   const Offset* input_displacements, Types input_types, void* output,
                                   const Count* output_counts, const Offset* output_displacements, Types output_types) {
    to.set_neighbours(Blocks{input, input_counts, input_displacements, input_types},
                      Blocks{output, output_counts, output_displacements, output_types});
  }
  static constexpr auto neighbor_alltoallv = neighbor_alltoall_of<VariedBlocks, Displacement, MPI_Datatype>;
  static constexpr auto neighbor_alltoallw = neighbor_alltoall_of<TypedBlocks, MPI_Aint, const MPI_Datatype*>;

  static void reduce(CollectiveArguments& to, const void* input, void* output, Count count, MPI_Datatype type,
                     MPI_Op op, int root) {
    if (to.set_root(root)) return allreduce(to, input, output, count, type, op);
    if (to.set_operation(op, type)) to.set_input(input, count, type);
  }

  /// A scan has the same arguments.
  static void allreduce(CollectiveArguments& to, const void* input, void* output, Count count, MPI_Datatype type,
                        MPI_Op op) {
    if (to.set_operation(op, type)) to.set_vectors(input, count, output, count, type);
  }

  static void exscan(CollectiveArguments& to, const void* input, void* output, Count count, MPI_Datatype type,
                     MPI_Op op) {
    if (to.set_operation(op, type)) to.set_vectors(input, count, output, to.rank() == 0 ? 0 : count, type);
  }

  static void reduce_scatter_block(CollectiveArguments& to, const void* input, void* output, Count count,
                                   MPI_Datatype type, MPI_Op op) {
    if (to.set_operation(op, type)) to.set_vectors(input, total_of(count, to.ranks()), output, count, type);
  }

  static void reduce_scatter(CollectiveArguments& to, const void* input, void* output, const Count* counts,
                             MPI_Datatype type, MPI_Op op) {
    if (!to.set_operation(op, type)) return;
    const std::int64_t total = to.set_shares(counts, type);
    to.set_vectors(input, total, output, counts[to.rank()], type);
  }
};

}  // namespace

FARSIDE_COLLECTIVE(Barrier, Ibarrier, , 1, 2, 3, barrier, read_barrier)
FARSIDE_COUNTED_COLLECTIVE(Bcast, Ibcast, 5, 6, 7, broadcast, bcast)
FARSIDE_COUNTED_COLLECTIVE(Gather, Igather, 8, 9, 10, gather, gather)
FARSIDE_COUNTED_COLLECTIVE(Gatherv, Igatherv, 9, 10, 11, gatherv, gatherv)
FARSIDE_COUNTED_COLLECTIVE(Scatter, Iscatter, 8, 9, 10, scatter, scatter)
FARSIDE_COUNTED_COLLECTIVE(Scatterv, Iscatterv, 9, 10, 11, scatterv, scatterv)
FARSIDE_COUNTED_COLLECTIVE(Allgather, Iallgather, 7, 8, 9, allgather, allgather)
FARSIDE_COUNTED_COLLECTIVE(Allgatherv, Iallgatherv, 8, 9, 10, allgatherv, allgatherv)
FARSIDE_COUNTED_COLLECTIVE(Alltoall, Ialltoall, 7, 8, 9, alltoall, alltoall)
FARSIDE_COUNTED_COLLECTIVE(Alltoallv, Ialltoallv, 9, 10, 11, alltoallv, alltoallv)
FARSIDE_COUNTED_COLLECTIVE(Alltoallw, Ialltoallw, 9, 10, 11, alltoallv, alltoallw)
FARSIDE_COUNTED_COLLECTIVE(Reduce, Ireduce, 7, 8, 9, reduce, reduce)
FARSIDE_COUNTED_COLLECTIVE(Allreduce, Iallreduce, 6, 7, 8, allreduce, allreduce)
FARSIDE_COUNTED_COLLECTIVE(Reduce_scatter_block, Ireduce_scatter_block, 6, 7, 8, reduce_scatter, reduce_scatter_block)
FARSIDE_COUNTED_COLLECTIVE(Reduce_scatter, Ireduce_scatter, 6, 7, 8, reduce_scatterv, reduce_scatter)
FARSIDE_COUNTED_COLLECTIVE(Scan, Iscan, 6, 7, 8, scan, allreduce)
FARSIDE_COUNTED_COLLECTIVE(Exscan, Iexscan, 6, 7, 8, exscan, exscan)
FARSIDE_COUNTED_COLLECTIVE(Neighbor_allgather, Ineighbor_allgather, 7, 8, 9, neighbours, neighbor_allgather)
FARSIDE_COUNTED_COLLECTIVE(Neighbor_allgatherv, Ineighbor_allgatherv, 8, 9, 10, neighbours, neighbor_allgatherv)
FARSIDE_COUNTED_COLLECTIVE(Neighbor_alltoall, Ineighbor_alltoall, 7, 8, 9, neighbours, neighbor_alltoall)
FARSIDE_COUNTED_COLLECTIVE(Neighbor_alltoallv, Ineighbor_alltoallv, 9, 10, 11, neighbours, neighbor_alltoallv)
FARSIDE_COUNTED_COLLECTIVE(Neighbor_alltoallw, Ineighbor_alltoallw, 9, 10, 11, neighbours, neighbor_alltoallw)

}  // namespace farside::mpi
