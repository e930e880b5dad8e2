// A sheet leaves a closed surface along its normals. Against a sheet or an open mesh, the crossings cut off a
// small part that is on the wrong side (Baraff, Witkin and Kass 2003). Where they cut nothing off, the curves
// of intersection are shortened (Volino and Magnenat-Thalmann 2006).

#include "contact/guard/untangling.h"

#include <Eigen/Geometry>
#include <set>

#include "contact/guard/tangles.h"
#include "geometry/collision/continuous.h"
#include "geometry/mesh/disjoint_sets.h"
#include "geometry/shapes/support.h"

namespace slipstick {
namespace {

constexpr int most_untangling_rounds = 400;

/// A node moves by at most this part of its reach in a round, so that it stops soon after it is clear.
constexpr double round_share = 0.1;

/// Shortening a curve knows no depth, and takes this part of such a move.
constexpr double shortening_share = 0.2;

/// A part is on the wrong side if it has less than this part of the nodes of the other.
constexpr double wrong_side_share = 0.25;

/// Piercings are found on the inset surfaces. Once there are any, the bodies swell by this many skins, so
/// that the sheets end outside the true ones.
constexpr double clearing_skins = 1.2;

/// The mean winding number on a mesh is 1/2 if it is closed, 0.3 for a bowl and 0 for a plane. Above this, an
/// open obstacle counts as a body, as a scan or an avatar with holes should.
constexpr double nearly_closed_winding = 0.34;

/// The mean is taken over this many faces.
constexpr int winding_samples = 32;

/// 1 or −1 if it is a body that is wound outwards or inwards, or else 0.
double sense_of_open(const CollisionMesh& surfaces, const CollisionMesh::Part& part) {
  const std::span faces = std::span(surfaces.faces).subspan(part.first_face, part.face_count);
  double mean = 0;
  for (std::size_t k = 0; k < winding_samples && !faces.empty(); ++k) {
    const Triangle& face = faces[k * faces.size() / winding_samples];
    const Vector3 aside =
        part.element_size * CollisionMesh::skin_ratio * area_vector(surfaces.rest, face).normalized();
    for (const double side : {-1.0, 1.0})
      mean += winding_number(surfaces.rest, faces, middle_of(surfaces.rest, face) + side * aside) /
              (2 * winding_samples);
  }
  return std::abs(mean) > nearly_closed_winding ? std::copysign(1.0, mean) : 0;
}

class Untangling {
 public:
  Untangling(const CollisionMesh& surfaces, std::span<const Obstacle> obstacles,
             std::span<const double> reaches, std::vector<double> senses)
      : surfaces_(surfaces),
        senses_(std::move(senses)),
        obstacles_(obstacles),
        reaches_(Vector::Zero(surfaces.rest.cols())),
        positions_(surfaces.rest) {
    for (int node = 0; node < surfaces.node_count; ++node)
      reaches_[node] = reaches[surfaces.part_of(node).body];
    swelling_ = clearing_skins * (surfaces.rest - surfaces.inset(surfaces.rest));
  }

  std::optional<Points> run() {
    for (int round = 0; round < most_untangling_rounds; ++round) {
      pushes_.setZero(3, positions_.cols());
      std::vector<Tangle> tangles =
          find_piercings(surfaces_, round == 0 ? positions_ : Points(positions_ + swelling_));
      std::erase_if(tangles, [&](const Tangle& tangle) { return reaches_(tangle.vertices).isZero(0); });
      leave_shapes();
      if (tangles.empty() && pushes_.isZero(0) && !leave_enclosure())
        return Points(positions_ - surfaces_.rest).leftCols(surfaces_.node_count);
      // A body's edges pierce a sheet wherever the sheet's vertices are inside, and tell less well how deep.
      const bool has_inner_vertices =
          std::ranges::any_of(tangles, [&](const Tangle& tangle) { return is_solid(face_of(tangle)[0]); });
      std::erase_if(tangles, [&](const Tangle& tangle) {
        return (has_inner_vertices && is_solid(tangle.vertices[0])) || leave_closed(tangle);
      });
      if (!return_cut_off(tangles)) shorten_curves(tangles);
      positions_ += pushes_;
      if (((positions_ - surfaces_.rest).colwise().norm().transpose().array() > reaches_.array()).any())
        break;
    }
    return std::nullopt;
  }

 private:
  static Triangle face_of(const Tangle& tangle) {
    return {tangle.vertices[2], tangle.vertices[3], tangle.vertices[4]};
  }
  Vector3 normal_of(const Triangle& face) const { return area_vector(positions_, face).normalized(); }
  Vector3 outwards_at(const Triangle& face) const {
    return senses_[surfaces_.part_numbers[face[0]]] * normal_of(face);
  }
  bool is_solid(int vertex) const { return senses_[surfaces_.part_numbers[vertex]] != 0; }

  /// A piece that lies wholly inside a body pierces nothing. One vertex of it heads for the nearest face, and
  /// its piercings then bring the others. False if there is no such piece.
  bool leave_enclosure() {
    const std::optional<Tangle> tangle = find_tangle(surfaces_, positions_);
    if (!tangle || tangle->kind != Tangle::Kind::inside || reaches_[tangle->vertices[0]] == 0) return false;
    const int vertex = tangle->vertices[0];
    const CollisionMesh::Part& body = surfaces_.parts[tangle->parts[1]];
    const auto distance_to = [&](const Triangle& face) {
      return closest_points(PairKind::vertex_face,
                            positions_(Eigen::indexing::all, std::array{vertex, face[0], face[1], face[2]}))
          .distance;
    };
    const Triangle nearest = std::ranges::min(
        std::span(surfaces_.faces).subspan(body.first_face, body.face_count), {}, distance_to);
    push(vertex, outwards_at(nearest), distance_to(nearest));
    return true;
  }

  /// It ends with its whole thickness clear. Of the pushes on a node, the longest counts.
  void push(int vertex, const Vector3& way, double depth) {
    const double length = std::min(depth + surfaces_.part_of(vertex).radius, round_share * reaches_[vertex]);
    if (length > pushes_.col(vertex).norm()) pushes_.col(vertex) = length * way;
  }

  void leave_shapes() {
    for (const Obstacle& obstacle : obstacles_) {
      const Pose pose = obstacle.pose(0);
      for (std::size_t f = 0; f < surfaces_.faces.size() && obstacle.shape; ++f) {
        const Triangle& face = surfaces_.faces[f];
        if (reaches_[face[0]] == 0) continue;
        Simplex corners(3, 3);
        for (int k = 0; k < 3; ++k) corners.col(k) = pose.to_local(surfaces_.origin, positions_.col(face[k]));
        const Vector3 weights = nearest_point(*obstacle.shape, corners).weights.head<3>();
        const Distance deepest = distance(*obstacle.shape, corners * weights);
        if (deepest.value > -surfaces_.part_of(face[0]).tolerance) continue;
        for (int k = 0; k < 3; ++k) {
          if (weights[k] > 0) push(face[k], pose.rotation * deepest.normal, -deepest.value);
        }
      }
    }
  }

  const Edge& edge_of(const Tangle& tangle) const {
    const auto number = std::ranges::find_if(surfaces_.edges_around[tangle.vertices[0]], [&](int e) {
      return std::ranges::count(surfaces_.topology.edges[e].ends, tangle.vertices[1]) > 0;
    });
    return surfaces_.topology.edges[*number];
  }

  /// False if neither surface is a solid's or a closed obstacle's.
  bool leave_closed(const Tangle& tangle) {
    const Triangle face = face_of(tangle);
    const std::span ends = std::span(tangle.vertices).first(2);
    const auto depth_of = [&](int vertex, const Vector3& way) {
      return way.dot(positions_.col(face[0]) - positions_.col(vertex));
    };
    if (is_solid(face[0])) {
      const Vector3 normal = outwards_at(face);
      const int inner = std::ranges::max(ends, {}, [&](int end) { return depth_of(end, normal); });
      push(inner, normal, depth_of(inner, normal));
      return true;
    }
    if (!is_solid(ends[0])) return false;
    const auto [one, other] = edge_of(tangle).faces;
    const Vector3 outwards =
        (outwards_at(surfaces_.faces[one]) + outwards_at(surfaces_.faces[other == Edge::none ? one : other]))
            .normalized();
    const Vector3 across = std::copysign(1.0, outwards.dot(normal_of(face))) * normal_of(face);
    for (const int corner : face)
      push(corner, outwards, -std::min(depth_of(ends[0], across), depth_of(ends[1], across)));
    return true;
  }

  /// False if the crossings cut nothing off.
  bool return_cut_off(std::span<const Tangle> tangles) {
    if (tangles.empty()) return false;
    std::set<std::pair<int, int>> pierced;
    for (const Tangle& tangle : tangles) pierced.insert(std::minmax(tangle.vertices[0], tangle.vertices[1]));
    DisjointSets sides(positions_.cols());
    for (const Edge& edge : surfaces_.topology.edges) {
      if (!pierced.contains(std::minmax(edge.ends[0], edge.ends[1]))) sides.join(edge.ends[0], edge.ends[1]);
    }
    Vector sizes = Vector::Zero(positions_.cols());
    for (Index vertex = 0; vertex < sizes.size(); ++vertex) ++sizes[sides.root(vertex)];
    bool has_pushed = false;
    for (const Tangle& tangle : tangles) {
      const auto [wrong, right] = std::ranges::minmax({tangle.vertices[0], tangle.vertices[1]}, {},
                                                      [&](int end) { return sizes[sides.root(end)]; });
      if (sizes[sides.root(wrong)] >= wrong_side_share * sizes[sides.root(right)]) continue;
      const Triangle face = face_of(tangle);
      const double height = normal_of(face).dot(positions_.col(face[0]) - positions_.col(wrong));
      const Vector3 back = std::copysign(1.0, height) * normal_of(face);
      push(wrong, back, std::abs(height));
      for (int k = 0; k < 3 && reaches_[wrong] == 0; ++k) push(face[k], -back, std::abs(height));
      has_pushed = true;
    }
    return has_pushed;
  }

  void shorten_curves(std::span<const Tangle> tangles) {
    Points descent = Points::Zero(3, positions_.cols());
    for (const Tangle& tangle : tangles) {
      const Edge& edge = edge_of(tangle);
      const Vector3 normal = normal_of(face_of(tangle));
      const Vector3 along = positions_.col(edge.ends[1]) - positions_.col(edge.ends[0]);
      Vector3 way = Vector3::Zero();
      for (std::size_t k = 0; k < (edge.is_border() ? 1U : 2U); ++k) {
        const Triangle& wing = surfaces_.faces[edge.faces[k]];
        const Vector3 inwards =
            along.cross(positions_.col(wing[edge.sides[k]]) - positions_.col(edge.ends[0])).cross(along);
        Vector3 curve = normal.cross(normal_of(wing)).normalized();
        curve *= std::copysign(1.0, curve.dot(inwards));
        way += curve - curve.dot(along) / normal.dot(along) * normal;
      }
      way /= std::sqrt(1 + way.squaredNorm());
      for (std::size_t k = 0; k < tangle.vertices.size(); ++k)
        descent.col(tangle.vertices[k]) += (k < 2 ? 1.0 / 2 : -1.0 / 3) * way;
    }
    for (Index vertex = 0; vertex < descent.cols(); ++vertex)
      pushes_.col(vertex) +=
          shortening_share * round_share * reaches_[vertex] * descent.col(vertex).normalized();
  }

  const CollisionMesh& surfaces_;
  std::vector<double>
      senses_;  ///< By part: 1 if it is a body that is wound outwards, −1 if inwards, or else 0.
  std::span<const Obstacle> obstacles_;
  Vector reaches_;  ///< By vertex.
  Points positions_;
  Points swelling_;
  Points pushes_;  ///< Of this round.
};

}  // namespace

std::optional<Points> find_untangling(const CollisionMesh& surfaces, std::span<const Obstacle> obstacles,
                                      std::span<const double> reaches) {
  std::vector<double> closed;
  std::vector<double> nearly_closed;
  for (const CollisionMesh::Part& part : surfaces.parts) {
    closed.push_back(part.is_closed ? 1 : 0);
    nearly_closed.push_back(part.is_closed || part.is_sheet() ? closed.back()
                                                              : sense_of_open(surfaces, part));
  }
  // A mesh with a small opening may also be a container, with the cloth rightly inside.
  std::optional<Points> moves = Untangling(surfaces, obstacles, reaches, nearly_closed).run();
  return moves || closed == nearly_closed ? moves : Untangling(surfaces, obstacles, reaches, closed).run();
}

}  // namespace slipstick
