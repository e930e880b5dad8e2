#pragma once

#include <optional>

#include "geometry/io/mesh_builder.h"

namespace slipstick {

/// A grid as both of VTK's formats store it.
struct VtkPiece {
  /// An array of whole numbers, with one for each point or cell.
  struct Labels {
    std::string name;
    bool of_cells;
    std::vector<double> values;
  };

  std::vector<double> points;
  std::vector<double> connectivity;
  std::vector<double> ends;  ///< Of each cell in the connectivity.
  std::vector<double> types;
  std::vector<Labels> labels;

  /// Each value of a label becomes a group, such as "material 2".
  void add_to(MeshBuilder& mesh, const Scanner& in) const;
};

/// By its name in either format.
std::optional<NumberType> vtk_number_type(std::string_view name);

}  // namespace slipstick
