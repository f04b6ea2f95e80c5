#include "simulate/workloads.hpp"

#include <cmath>
#include <random>

namespace farside::simulate {
namespace {

using layout::Layout;

Layout strided(Bytes length, std::int64_t count, Bytes stride) {
  return Layout::repeated(Layout::run(length), count, stride);
}

/// The side of a square of cells that holds about `size` bytes.
std::int64_t side_for(Bytes size, Bytes cell) { return std::lround(std::floor(std::sqrt(size / cell))); }

/// One face of a cube with a halo, `depth` cells deep along the axis that is contiguous.
Layout face(Bytes size, Bytes cell, std::int64_t depth) {
  const std::int64_t side = side_for(size, cell * depth);
  const Bytes row = 32 * cell;
  return Layout::repeated(strided(depth * cell, side, row), side, (side + 2) * row);
}

Layout transpose(Bytes size) {
  constexpr Bytes complex = 16;
  const std::int64_t side = side_for(size, complex);
  return Layout::repeated(strided(complex, side, side * complex), side, complex);
}

/// Ascending blocks of 1 to `longest` items, with random gaps, that hold up to `items` items.
Layout scattered(Bytes item, std::int64_t items, std::int64_t longest) {
  std::minstd_rand dice;
  const auto up_to = [&](std::int64_t most) { return 1 + static_cast<std::int64_t>(dice()) % most; };
  std::vector<Layout::Block> blocks;
  for (std::int64_t next = 0; items > 0;) {
    const std::int64_t count = std::min(items, up_to(longest));
    blocks.push_back({next * item, count});
    next += count + up_to(5);
    items -= count;
  }
  return Layout::indexed(Layout::run(item), item, blocks);
}

/// The same atoms' positions and charges, from two arrays.
Layout particles(Bytes size) {
  const Layout positions = scattered(24, size / 32, 1);
  return Layout::sequence(std::array{positions, scattered(8, size / 32, 1).shifted(positions.end() + 4096)});
}

Layout records(Bytes size) {
  const Layout fields =
      Layout::sequence(std::array{Layout::run(24), Layout::run(4).shifted(32), Layout::run(1).shifted(44)});
  return Layout::repeated(fields, size / fields.size(), 56);
}

/// The halos of several fields of a weather model: a few rows of each level of each.
Layout fields(Bytes size) {
  constexpr std::int64_t count = 4;
  constexpr Bytes row = 256;
  std::vector<Layout> parts;
  for (std::int64_t i = 0; i < count; ++i) {
    const std::int64_t rows = 1 + i;
    const Layout level = strided(row, rows, row + 64);
    parts.push_back(Layout::repeated(level, size / count / level.size(), 8 * row).shifted(i * 8 * size));
  }
  return Layout::sequence(parts);
}

}  // namespace

std::vector<Workload> built_in_workloads(Bytes size) {
  std::vector<Workload> all;
  for (Bytes block = 4; block <= 2048; block *= 2)
    all.push_back({"vector", block, strided(block, size / block, 2 * block)});
  all.push_back({"contiguous", 0, Layout::run(size)});
  all.push_back({"grid-face", 0, face(size, 8, 1)});
  all.push_back({"cell-face", 0, face(size, 40, 2)});
  all.push_back({"transpose", 0, transpose(size)});
  all.push_back({"fields", 0, fields(size)});
  all.push_back({"records", 0, records(size)});
  all.push_back({"particles", 0, particles(size)});
  all.push_back({"ragged-rows", 0, scattered(8, size / 8, 32)});
  all.push_back({"mesh-points", 0, scattered(12, size / 12, 1)});
  return all;
}

}  // namespace farside::simulate
