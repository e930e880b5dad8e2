#pragma once

#include <slipstick/batch.h>

#include <vector>

// The single-precision kernels of `Shell::nearby`. Each node has four numbers. Lengths are in units of a
// typical edge, and tensions are multiplied by that length, which gives N.
namespace slipstick {

template <std::size_t n>
using QuickBatch = std::array<std::array<float, batch_size>, n>;

/// As in TriangleBatch.
struct alignas(64) QuickTriangles {
  QuickBatch<6> stiffness;
  std::array<std::array<int, 3>, batch_size> nodes;
};

/// The shape that the changes start from.
struct alignas(64) QuickShape {
  QuickBatch<6> edges;
  QuickBatch<3> tension;
};

/// A sparse matrix that acts on each axis alike. Neighbouring rows have most of their columns in common, and
/// so are stored in groups, which read each node once.
struct QuickStencil {
  static constexpr std::size_t group_size = 4;

  struct Group {
    std::array<int, group_size> rows;  ///< Their nodes. A row without weights may repeat the first.
    int end;                           ///< Of its columns, whose number is even.
  };

  std::vector<Group> groups;
  std::vector<int> columns;                            ///< Their nodes.
  std::vector<std::array<float, group_size>> weights;  ///< By column.
};

struct QuickScales {
  float length;     ///< From the moves to the unit of length.
  float stiffness;  ///< For damping.
  float gain;
};

/// Adds the change of the membrane's gradient. It is exact but for rounding, however far the triangles turn.
void add_membrane_change(const QuickTriangles& triangles, const QuickShape& shape, const QuickScales& scales,
                         const float* moves, float* sums);

/// For the groups from `begin` to `end`.
void add_stencil_product(const QuickStencil& stencil, std::size_t begin, std::size_t end, float gain,
                         const float* moves, float* sums);

}  // namespace slipstick
