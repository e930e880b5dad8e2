#pragma once

#include "geometry/mesh/mesh.h"

namespace slipstick {

/// Values on a grid, one column for each point or cell.
struct Field {
  std::string name;
  Matrix values;
  bool whole = false;  ///< Stored as integers.
};

/// Points with cells of several kinds. Cell fields run over the kinds in the order of the members.
struct Grid {
  Points points;
  std::vector<Eigen::MatrixXi> volumes;  ///< Each has a column of four or of ten nodes for each tetrahedron.
  std::vector<Triangle> triangles;
  std::vector<std::array<int, 2>> lines;
  std::vector<std::array<int, 1>> dots;
  std::vector<Field> point_fields;
  std::vector<Field> cell_fields;

  /// Appends cells of one kind, from a column of nodes for each.
  void add_cells(const Eigen::Map<const Eigen::MatrixXi>& nodes) {
    if (nodes.rows() != std::tuple_size_v<Triangle>) {
      volumes.emplace_back(nodes);
      return;
    }
    for (const auto& cell : nodes.colwise()) triangles.push_back({cell[0], cell[1], cell[2]});
  }

  Index cell_count() const {
    Index count = std::ssize(triangles) + std::ssize(lines) + std::ssize(dots);
    for (const Eigen::MatrixXi& block : volumes) count += block.cols();
    return count;
  }
};

}  // namespace slipstick
