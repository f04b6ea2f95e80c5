#include "mpi/groups.hpp"

#include <numeric>

#include "base/error.hpp"
#include "mpi/entry.hpp"

namespace farside::mpi {
namespace {

/// A handle means the same group until some group is freed.
constinit std::atomic<std::uint64_t> era{1};

Outcome group_free(MPI_Group* /*group*/) {
  ++era;
  return forward("the host keeps groups");
}

}  // namespace

std::vector<int> translate_group(MPI_Group from, MPI_Group to) {
  int size = 0;
  expect_success(HOST(Group_size)(from, &size), "read a group");
  std::vector<int> ranks(size);
  std::vector<int> translated(size);
  std::iota(ranks.begin(), ranks.end(), 0);
  if (size > 0) HOST(Group_translate_ranks)(from, size, ranks.data(), to, translated.data());
  return translated;
}

std::span<const int> SubgroupRanks::of(MPI_Group part, const HostGroup& whole) {
  const std::uint64_t now = era;
  if (part == part_ && era_ == now) return ranks_;
  if (part == MPI_GROUP_NULL) fail(Fault::group, "the group is null");
  std::vector<int> ranks = translate_group(part, whole.handle());
  if (const auto stranger = std::find(ranks.begin(), ranks.end(), MPI_UNDEFINED); stranger != ranks.end()) {
    fail(Fault::group, "member {} of the group does not belong to the window", stranger - ranks.begin());
  }
  part_ = part;
  era_ = now;
  return ranks_ = std::move(ranks);
}

FARSIDE_ENTRY(Group_free, 1, OnProcess, group_free)

}  // namespace farside::mpi
