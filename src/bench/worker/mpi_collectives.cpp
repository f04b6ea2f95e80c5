#include <array>

#include "bench/worker/mpi.hpp"

namespace farside::bench::mpi {
namespace {

enum class Kind : std::uint8_t { bcast, allreduce, reduce, allgather, alltoall };
constexpr std::array<const char*, 5> names{"bcast", "allreduce", "reduce", "allgather", "alltoall"};

/// One collective with its buffers. Each rank gives its number plus one, in blocks of `bytes`.
class Collective {
 public:
  Collective(const Team& team, Kind kind, std::int64_t bytes)
      : team_(team),
        kind_(kind),
        words_(static_cast<int>(bytes / 8)),
        in_(std::int64_t{words_} * (kind == Kind::alltoall ? team.size : 1), team.rank + 1),
        out_(std::int64_t{words_} * (kind == Kind::alltoall || kind == Kind::allgather ? team.size : 1)) {}

  /// As a program would, so that no copy is served from a cache that still holds the last round's data.
  void write_input() { std::fill_n(in_.begin(), words_, team_.rank + 1); }

  /// The nonblocking form, given a request.
  template <class... Request>
  void call(Request*... request) {
    const auto either = [=](auto blocking, auto nonblocking, auto... arguments) {
      if constexpr (sizeof...(request) == 0) {
        blocking(arguments..., MPI_COMM_WORLD);
      } else {
        nonblocking(arguments..., MPI_COMM_WORLD, request...);
      }
    };
    double* in = in_.data();
    double* out = out_.data();
    const int last = team_.size - 1;
    switch (kind_) {
      case Kind::bcast:
        return either(MPI_Bcast, MPI_Ibcast, team_.rank == last ? in : out, words_, MPI_DOUBLE, last);
      case Kind::allreduce:
        return either(MPI_Allreduce, MPI_Iallreduce, in, out, words_, MPI_DOUBLE, MPI_SUM);
      case Kind::reduce:
        return either(MPI_Reduce, MPI_Ireduce, in, out, words_, MPI_DOUBLE, MPI_MAX, 0);
      case Kind::allgather:
        return either(MPI_Allgather, MPI_Iallgather, in, words_, MPI_DOUBLE, out, words_, MPI_DOUBLE);
      case Kind::alltoall:
        return either(MPI_Alltoall, MPI_Ialltoall, in, words_, MPI_DOUBLE, out, words_, MPI_DOUBLE);
    }
  }

  [[nodiscard]] bool right() const {
    if (kind_ == Kind::reduce && team_.rank != 0) return true;
    for (std::int64_t i = 0; i < std::ssize(out_); ++i) {
      if (out_[i] != static_cast<double>(expected(i / words_))) return false;
    }
    return true;
  }

 private:
  [[nodiscard]] std::int64_t expected(std::int64_t block) const {
    const std::int64_t ranks = team_.size;
    if (kind_ == Kind::bcast) return team_.rank == ranks - 1 ? 0 : ranks;
    if (kind_ == Kind::allreduce) return ranks * (ranks + 1) / 2;
    return kind_ == Kind::reduce ? ranks : block + 1;
  }

  Team team_;
  Kind kind_;
  int words_;
  std::vector<double> in_;
  std::vector<double> out_;
};

void sweep(Harness& harness, const std::string& prefix, const std::vector<std::int64_t>& sizes,
           const std::function<Samples(Collective&)>& time) {
  for (std::size_t kind = 0; kind < names.size(); ++kind) {
    for (const std::int64_t bytes : sizes) {
      harness.run(prefix + names.at(kind), bytes, [&] {
        Collective collective(harness.team, static_cast<Kind>(kind), bytes);
        return Result{time(collective), collective.right()};
      });
    }
  }
}

}  // namespace

void collective(Harness& harness) {
  MPI_Request request{};
  harness.run("ibarrier", 0, [&] {
    const auto step = [&] {
      MPI_Ibarrier(MPI_COMM_WORLD, &request);
      MPI_Wait(&request, MPI_STATUS_IGNORE);
    };
    return Result{harness.time_of(true, step), request == MPI_REQUEST_NULL};
  });
  sweep(harness, "i", harness.part.sizes, [&](Collective& collective) {
    return harness.time_of(true, [&] {
      collective.write_input();
      collective.call(&request);
      MPI_Wait(&request, MPI_STATUS_IGNORE);
    });
  });
}

void blocking(Harness& harness) {
  harness.run("barrier", 0, [&] { return Result{harness.time_of(true, [] { MPI_Barrier(MPI_COMM_WORLD); }), true}; });
  sweep(harness, "", harness.part.sizes, [&](Collective& collective) {
    return harness.time_of(true, [&] {
      collective.write_input();
      collective.call();
    });
  });
}

void overlap(Harness& harness) {
  sweep(harness, "i", {1 << 20}, [&](Collective& collective) {
    return harness.time_of_rounds([&] {
      MPI_Request request{};
      const double start = now();
      collective.call(&request);
      const double left = now();
      idle_for(4e6);
      const double back = now();
      MPI_Wait(&request, MPI_STATUS_IGNORE);
      return left - start + now() - back;
    });
  });
}

}  // namespace farside::bench::mpi
