#include "contact/detection/crease_examiner.h"

#include <cmath>
#include <numbers>

#include "contact/detection/thresholds.h"
#include "geometry/calculus/rotation.h"
#include "geometry/mesh/quadratic.h"

namespace slipstick {
namespace {

/// Faces that differ by more than this meet in a crease.
constexpr double crease_angle = 40 * degree;

/// At this tilt, the mean gaps let an edge sink into a flat face by under a hundredth of an element.
constexpr double flat_tilt = 1 * degree;

/// Mortar contact fades out not far beyond this tilt.
constexpr double greatest_tilt = 20 * degree;

/// A face's area vectors.
struct FaceAreas {
  Vector3 now;
  Vector3 rest;
};

/// The faces at the vertex, the edge or the face on which one side's point lies.
class Feature {
 public:
  Feature(const CollisionMesh& surfaces, const Points& rest, const Points& positions,
          std::span<const int> vertices, std::span<const double> weights) {
    std::vector<int> corners;
    for (std::size_t k = 0; k < vertices.size(); ++k) {
      if (std::abs(weights[k]) > zero_weight) corners.push_back(vertices[k]);
    }
    for (const int corner : corners) {
      for (const int number : surfaces.edges_around[corner]) {
        // Each face around the corner has one edge that leaves it.
        const Edge& edge = surfaces.topology.edges[number];
        const Triangle& face = surfaces.faces[edge.faces[edge.ends[0] == corner || edge.is_border() ? 0 : 1]];
        around_.push_back({area_vector(positions, face), area_vector(rest, face)});
        if (std::ranges::all_of(corners, [&](int one) { return std::ranges::count(face, one) > 0; }))
          adjoining_.push_back(around_.back());
      }
    }
  }

  bool is_on_crease() const {
    return greatest(adjoining_, [](const FaceAreas& one, const FaceAreas& other) {
             return angle_between(one.now, other.now);
           }) >= crease_angle;
  }

  /// How far it may tilt the facets against those of a conforming surface, rad. A curved crease has such a
  /// surface opposite, as the rim of a bush does. A smooth side counts only with its dent.
  double leeway() const {
    const bool is_crease = is_on_crease();
    return greatest(around_, [&](const FaceAreas& one, const FaceAreas& other) {
      const double angle = angle_between(one.now, other.now);
      if (!is_crease) return std::abs(angle - angle_between(one.rest, other.rest));
      return angle < crease_angle ? 2 * angle : 0;
    });
  }

  /// The least angle by which two of their faces fail to oppose each other, rad.
  double tilt_against(const Feature& opposite) const {
    return std::numbers::pi - greatest(opposite.adjoining_, [](const FaceAreas& one, const FaceAreas& other) {
             return angle_between(one.now, other.now);
           });
  }

 private:
  /// Over the pairs of an adjoining face and one of the `others`.
  template <class Measure>
  double greatest(const std::vector<FaceAreas>& others, const Measure& measure) const {
    double most = 0;
    for (const FaceAreas& one : adjoining_) {
      for (const FaceAreas& other : others) most = std::max(most, measure(one, other));
    }
    return most;
  }

  std::vector<FaceAreas> adjoining_;  ///< Those that contain the feature.
  std::vector<FaceAreas> around_;     ///< All at its corners.
};

/// Whether the surfaces are smooth or nearly parallel at the points with these `weights`, so that mortar
/// contact holds them.
bool lie_face_to_face(const CollisionMesh& surfaces, const Points& rest, const Points& positions,
                      const FeaturePair& pair, const PairWeights& weights) {
  const std::span<const int> vertices = pair.vertices;
  const std::span shares(weights.data(), vertices.size());
  const int split = first_size(pair.kind);
  const Feature one(surfaces, rest, positions, vertices.first(split), shares.first(split));
  const Feature other(surfaces, rest, positions, vertices.subspan(split), shares.subspan(split));
  if (!one.is_on_crease() && !other.is_on_crease()) return true;
  return one.tilt_against(other) < std::min(flat_tilt + one.leeway() + other.leeway(), greatest_tilt);
}

/// Moves the control points of quadratic faces onto the true surface, where the facets of mortar contact have
/// their corners.
Points on_true_surfaces(const CollisionMesh& surfaces, const Points& net) {
  Points positions = net;
  for (const CollisionMesh::Part& part : surfaces.parts) {
    for (int f = 0; part.mortar.is_quadratic && f < part.face_count; f += 4) {
      const auto nodes = face_of_net(std::span(surfaces.faces).subspan(part.first_face + f).first<4>());
      for (std::size_t k = 0; k < 3; ++k)
        positions.col(nodes[k + 3]) =
            net.col(nodes[k + 3]) / 2 + (net.col(nodes[k]) + net.col(nodes[(k + 1) % 3])) / 4;
    }
  }
  return positions;
}

}  // namespace

CreaseExaminer::CreaseExaminer(const SweptMotion& swept, const Points& start, const Points& end)
    : surfaces_(swept.surfaces),
      rest_(on_true_surfaces(surfaces_, surfaces_.rest)),
      start_(on_true_surfaces(surfaces_, start)),
      end_(on_true_surfaces(surfaces_, end)),
      lag_((end_ - start_) - (end - start)),
      examiner_(swept, start_, end_, CollisionMesh::skin_ratio / CollisionMesh::mortar_skin_ratio) {}

void CreaseExaminer::examine(const FeaturePair& pair, std::vector<PairResult>& found) const {
  if (!surfaces_.part_of(pair.vertices[0]).meets_by_mortar(surfaces_.part_of(pair.vertices[3]))) return;
  std::vector<PairResult> results;
  examiner_.examine(pair, results);
  const SweptSurfaces& thin = examiner_.positions();
  for (PairResult& result : results) {
    const PairVertices x =
        (1 - result.time) * pair.in(thin.start_inset) + result.time * pair.in(thin.end_inset);
    if (!result.candidate ||
        lie_face_to_face(surfaces_, rest_, start_, pair, closest_points(pair.kind, x).weights))
      continue;
    result.candidate->still_gap += result.candidate->normal.dot(result.candidate->site.sum(lag_));
    result.crosses = false;
    found.push_back(std::move(result));
  }
}

}  // namespace slipstick
