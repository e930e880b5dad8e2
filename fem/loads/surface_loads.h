#pragma once

#include <span>

#include "fem/assembly/node_matrix.h"
#include "geometry/mesh/quadratic.h"

namespace slipstick {

/// The surface triangles whose three corners are all among `nodes`, which ascend.
std::vector<Triangle> faces_within(std::span<const Triangle> surface, std::span<const int> nodes);

/// What a force on `nodes` spreads over: the faces of the surface that they cover, or else its edges, or else
/// the nodes themselves.
std::vector<Cell> cells_under(std::span<const Triangle> surface, std::span<const int> nodes);

/// The fraction of a total force that each node takes, if cells of one dimension share it by their volumes,
/// areas or lengths. Within a cell all nodes take the same, those of its `edges` included.
std::map<int, double> load_shares(const Points& rest, std::span<const Cell> cells,
                                  const EdgeNodes& edges = {});

/// Triangles under a pressure, and for each a factor on it. Without `weights` those are 1.
struct PressedFaces {
  std::span<const Triangle> triangles;
  std::span<const double> weights;

  double weight(std::size_t face) const { return weights.empty() ? 1 : weights[face]; }
};

/// A triangle's outward area vector in the deformed state. Rest positions are subtracted first, so that it
/// is as accurate far from the origin.
Vector3 deformed_area(const Points& rest, const Points& displacement, const Triangle& face);

/// A pressure (Pa) that pushes inwards on faces and follows them as they turn and stretch.
void add_pressure_force(const Points& rest, const Points& displacement, const PressedFaces& faces,
                        double pressure, Points& force);

/// The symmetric part of −∂force/∂x. On a closed surface, or one with a held rim, that is all of it.
void add_pressure_stiffness(const Points& rest, const Points& displacement, const PressedFaces& faces,
                            double pressure, NodeMatrix& stiffness);

/// Air that presses on both sides of faces with `coefficient` |wₙ| wₙ, where wₙ is its velocity along a
/// face's normal, relative to the face.
struct Airflow {
  Vector3 velocity;
  double coefficient;  ///< Half the density times the drag coefficient, kg/m³.
};

void add_wind_force(const Points& rest, const Points& displacement, const Points& velocity,
                    std::span<const Triangle> faces, const Airflow& air, Points& force);

/// Adds `weight` times −∂force/∂velocity.
void add_wind_damping(const Points& rest, const Points& displacement, const Points& velocity,
                      std::span<const Triangle> faces, const Airflow& air, double weight, NodeMatrix& matrix);

/// The derivatives of the force that a pressure or the wind puts on each of a face's corners.
struct FaceSlopes {
  Triangle face;
  Matrix3 by_area;                    ///< By the face's area vector.
  Matrix3 by_wind = Matrix3::Zero();  ///< By the wind relative to the face.
};

inline FaceSlopes pressure_slopes(const Triangle& face, double pressure) {
  return {face, -pressure / 3 * Matrix3::Identity()};
}
FaceSlopes wind_slopes(const Points& rest, const Points& displacement, const Points& velocity,
                       const Triangle& face, const Airflow& air);

/// The area vector changes by the cross product of column k with the move of corner k.
Matrix3 area_levers(const Points& rest, const Points& displacement, const Triangle& face);

}  // namespace slipstick
