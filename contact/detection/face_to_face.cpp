#include "contact/detection/face_to_face.h"

#include <cmath>

#include "contact/detection/thresholds.h"
#include "geometry/calculus/rotation.h"

namespace slipstick {
namespace {

/// Faces that differ by more than this meet in a crease.
constexpr double crease_angle = 40 * degree;

/// At this tilt, the mean gaps let an edge sink into a flat face by under a hundredth of an element.
constexpr double flat_tilt = 1 * degree;

/// Mortar contact fades out not far beyond this tilt.
constexpr double greatest_tilt = 20 * degree;

/// The vertex, the edge or the face on which one side's point lies.
struct Feature {
  Feature(const CollisionMesh& surfaces, const Points& positions, std::span<const int> vertices,
          std::span<const double> weights) {
    std::vector<int> corners;
    for (std::size_t k = 0; k < vertices.size(); ++k) {
      if (std::abs(weights[k]) > zero_weight) corners.push_back(vertices[k]);
    }
    for (const int corner : corners) {
      for (const int number : surfaces.edges_around[corner]) {
        // Each face around the corner has one edge that leaves it.
        const Edge& edge = surfaces.topology.edges[number];
        const Triangle& face = surfaces.faces[edge.faces[edge.ends[0] == corner || edge.is_border() ? 0 : 1]];
        around.push_back(area_vector(positions, face).normalized());
        if (std::ranges::all_of(corners, [&](int one) { return std::ranges::count(face, one) > 0; }))
          adjoining.push_back(around.back());
      }
    }
  }

  bool is_on_crease() const {
    return std::ranges::any_of(adjoining, [&](const Vector3& normal) {
      return std::ranges::any_of(
          adjoining, [&](const Vector3& other) { return angle_between(normal, other) >= crease_angle; });
    });
  }

  /// How far the surface curves there, or is dented, rad. Creases do not count.
  double bend() const {
    double greatest = 0;
    for (const Vector3& normal : adjoining) {
      for (const Vector3& other : around) {
        if (const double angle = angle_between(normal, other); angle < crease_angle)
          greatest = std::max(greatest, angle);
      }
    }
    return greatest;
  }

  std::vector<Vector3> adjoining;  ///< The unit normals of the faces that contain it.
  std::vector<Vector3> around;     ///< Those of all faces at its corners.
};

}  // namespace

bool lie_face_to_face(const CollisionMesh& surfaces, const Points& positions, const FeaturePair& pair,
                      const PairWeights& weights) {
  const std::span<const int> vertices = pair.vertices;
  const std::span shares(weights.data(), vertices.size());
  const int split = first_size(pair.kind);
  const Feature one(surfaces, positions, vertices.first(split), shares.first(split));
  const Feature other(surfaces, positions, vertices.subspan(split), shares.subspan(split));
  if (!one.is_on_crease() && !other.is_on_crease()) return true;
  // The facets of curved surfaces are tilted against each other, and so are those under the rim of a flat
  // punch.
  const double allowed = std::min(flat_tilt + one.bend() + other.bend(), greatest_tilt);
  return std::ranges::any_of(one.adjoining, [&](const Vector3& own) {
    return std::ranges::any_of(
        other.adjoining, [&](const Vector3& opposite) { return angle_between(own, -opposite) < allowed; });
  });
}

}  // namespace slipstick
