#include "contact/detection/solid_shape_detector.h"

#include <algorithm>
#include <cmath>

#include "contact/detection/thresholds.h"
#include "fem/loads/surface_loads.h"

namespace slipstick {

namespace {

/// A flat face of a shape still supports a node that is this far beyond its edge, as a fraction of the
/// element size. The edge then lies under the solid's surface, and close enough to the node that nearly all
/// of its force would go there.
constexpr double overhang = 0.05;

/// A node may start this far behind a face, as a fraction of the element size, and still be supported by it.
/// That allows for what earlier solves left. A node that is farther behind came from another side.
constexpr double start_depth_limit = 1e-4;

/// A node may end this deep, as a fraction of the element size, without a warning. Loose solves leave less.
constexpr double harmless_depth = 1e-3;

/// A face supports a node only if the solid's outward normal opposes the face's by at least this cosine (96°
/// between them). A surface at a right angle to the face slides past it, and round-off must not decide that.
constexpr double facing_cosine = 0.1;

/// The quick rejection allows this multiple of a node's move and of its tolerance. It exceeds the reach of
/// the exact test, which is the move, its margin and one tolerance, so no contact is lost.
constexpr double far_safety = 2;

/// Against a plane only the normal part of the move counts. This fraction of the whole move is added, so that
/// a node that moves almost along the plane and close to it still gets the exact test.
constexpr double tangential_safety = 1e-5;

/// The sine of the angle within which a side of a shape lies flat against a solid's surface.
constexpr double flush_sine = 0.02;

/// The outward normals of the flat and curved sides of a box or a cylinder that pass within `reach` (m) of a
/// point. There are several near a sharp edge.
std::vector<Vector3> sides_near(const Shape& shape, const Vector3& point, double reach) {
  std::vector<Vector3> normals;
  for (const Face& face : edged_faces(shape)) {
    if (std::abs(face.gap(point)) <= reach) normals.push_back(face.normal);
  }
  const Vector3 radial(point.x(), 0, point.z());
  if (const auto* cylinder = std::get_if<Cylinder>(&shape);
      cylinder != nullptr && std::abs(radial.norm() - cylinder->radius) <= reach)
    normals.push_back(radial.normalized());
  return normals;
}

}  // namespace

/// A node's straight path through the step, in an obstacle's frame.
struct SolidShapeDetector::Path {
  const Shape& shape;
  NodePlane pair;  ///< All but the plane.
  Vector3 from;
  Vector3 to;
  Distance at_start;
  Distance at_end;
  double margin_share;  ///< Of the distance closed: how far short of the shape the node counts as near.
  double least_margin;  ///< The same for a node that does not close in, m.

  /// The flat faces that could support the node, sorted by its gap at the end, the greatest first.
  std::vector<Face> faces;

  /// The node only grazes a sharp edge, which its edges and faces ride on. It needs no plane.
  bool rides_on_edge = false;

  NodePlane on(const Face& plane, double time = 1) const {
    NodePlane near = pair;
    near.plane = plane;
    near.derivation.time = time;
    return near;
  }
  static Face plane_at(const Vector3& point, const Distance& there) {
    return {there.normal, there.normal.dot(point) - there.value};
  }

  /// The fraction of the path at which the node first comes within `margin` (m) of the shape. A negative
  /// margin is a depth.
  std::optional<double> time_of_impact(double margin) const {
    // The distance is convex along the path, so it lies above its tangent at the start.
    if (at_start.value + std::min(0.0, at_start.normal.dot(to - from)) > margin) return std::nullopt;
    return first_approach(shape, from, to, margin);
  }

  bool enters() const {
    if (!faces.empty()) return faces.front().gap(to) < -pair.tolerance;
    return at_end.value < -pair.tolerance ||
           (at_start.value > pair.tolerance && time_of_impact(-pair.tolerance));
  }

  /// The plane for a node that touches the shape or comes within the margin.
  std::optional<NodePlane> nearby_plane() const {
    if (rides_on_edge) return std::nullopt;
    if (!faces.empty()) {
      const Face& face = faces.front();
      if (face.gap(to) > least_margin + margin_share * std::abs(face.gap(from) - face.gap(to)))
        return std::nullopt;
      return on(face);
    }
    const std::optional<double> impact = time_of_impact(0);
    std::optional<double> met = impact;
    if (!met) met = time_of_impact(least_margin + margin_share * std::abs(at_start.value - at_end.value));
    if (!met) return std::nullopt;
    // The plane under the end of the path saves a solve, unless that is on another side of the shape.
    if (distance(shape, from + *met * (to - from)).normal.dot(at_end.normal) > same_side_cosine)
      return on(plane_at(to, at_end));
    // A path that only passes the shape would cross any tangent plane but the one where it comes nearest.
    const double time = impact ? *impact : closest_approach(shape, from, to);
    const Vector3 place = from + time * (to - from);
    return on(plane_at(place, distance(shape, place)), time);
  }

  /// Adds a plane for a node that had none, if it is near. Returns false if the solve moved it into the
  /// shape.
  bool add_plane(std::vector<NodePlane>& found) const {
    const auto plane = nearby_plane();
    if (plane) found.push_back(*plane);
    return !plane || !enters();
  }

  /// Passes a known plane on. Returns false if the solve pressed the node against one that proves wrong.
  bool keep_plane(const NodePlane& known, std::vector<NodePlane>& found) const {
    // Only a plane from the predicted path is dropped. One that a solve has missed would be missed again.
    if (rides_on_edge && known.derivation.search == 0) return !known.pressed;
    return revise(found.emplace_back(known));
  }

  /// Updates a known plane. Returns false if the solve pressed the node against a plane that proves wrong.
  bool revise(NodePlane& known) const {
    if (std::ranges::count(faces, known.plane) > 0) {
      // A node that one face stops, but that ends outside another, only grazes their common edge. This
      // happens at the seam between two boxes of a floor, and the other face must then take over.
      const auto cleared = std::ranges::find_if(
          faces, [&](const Face& face) { return face != known.plane && face.gap(to) >= -pair.tolerance; });
      if (!known.pressed || known.switched || cleared == faces.end()) return true;
      known.plane = *cleared;
      known.switched = true;
      return false;
    }
    // A node ends behind its plane only if the solve did not converge. The closest side of the shape may then
    // be the wrong one, so the plane stays.
    const double gap = known.plane.gap(to);
    if (gap < -pair.tolerance && known.plane.normal.dot(at_end.normal) <= same_side_cosine) return true;
    known.plane = plane_at(to, at_end);
    known.derivation = pair.derivation;
    return !known.pressed || at_end.value - gap <= pair.tolerance;
  }
};

SolidShapeDetector::SolidShapeDetector(std::span<const Obstacle> obstacles,
                                       std::span<const SurfaceNode> surface, const Points& rest,
                                       const Points& start, double start_time, double end_time, double lead,
                                       ExtraReach reach)
    : obstacles_(obstacles),
      surface_(surface),
      rest_(rest),
      start_(start),
      lead_(lead),
      reach_(reach),
      clearances_(surface.size(), obstacles.size()) {
  for (Index o = 0; o < clearances_.cols(); ++o) {
    const Obstacle& obstacle = obstacles[o];
    const Pose& pose = start_poses_.emplace_back(obstacle.pose(start_time));
    end_poses_.push_back(obstacle.pose(end_time));
    for (Index i = 0; i < clearances_.rows() && obstacle.shape; ++i) {
      const int node = surface[i].node;
      clearances_(i, o) = distance(*obstacle.shape, pose.to_local(rest.col(node), start.col(node))).value;
    }
  }
}

double SolidShapeDetector::extra_reach(const SurfaceNode& node, const Vector3& move) const {
  return reach_.skins > 0 ? reach_.of(move.norm(), CollisionMesh::skin_ratio * node.element_size) : 0;
}

/// A quick rejection, which spares most nodes the cost of `path`.
bool SolidShapeDetector::is_far(int obstacle, const SurfaceNode& node, const Points& end) const {
  if (obstacles_[obstacle].motion.turn) return false;
  const Vector3 move = end.col(node.node) - start_.col(node.node) -
                       (end_poses_[obstacle].shift - start_poses_[obstacle].shift);
  const double clearance = clearances_(&node - surface_.data(), obstacle) - overhang * node.element_size -
                           far_safety * node.tolerance - extra_reach(node, move);
  if (const auto* plane = std::get_if<Plane>(&*obstacles_[obstacle].shape))
    return clearance > far_safety * std::abs(move.dot(end_poses_[obstacle].rotation * plane->normal)) +
                           tangential_safety * move.norm();
  return clearance > far_safety * move.norm();
}

SolidShapeDetector::Path SolidShapeDetector::path(int obstacle, const SurfaceNode& node, const Points& end,
                                                  int search) const {
  const Shape& shape = *obstacles_[obstacle].shape;
  const Pose& before = start_poses_[obstacle];
  const Pose& after = end_poses_[obstacle];
  Vector3 from = before.to_local(rest_.col(node.node), start_.col(node.node));
  Distance at_start = distance(shape, from);
  Derivation derivation{.search = static_cast<std::uint8_t>(search)};
  if (obstacles_[obstacle].motion.turn) {
    // In the frame of a spinning shape the node moves on an arc, whose chord would cut into the shape. If the
    // spin does not change the node's distance, as with a roller, it is left out of the path.
    const Vector3 unspun = after.rotation.transpose() * (before.rotation * from);
    if (const Distance there = distance(shape, unspun);
        std::abs(there.value - at_start.value) <= node.tolerance) {
      from = unspun;
      at_start = there;
      derivation.is_swept = false;
    }
  }
  const Vector3 to = after.to_local(rest_.col(node.node), end.col(node.node));
  Path result{shape,
              {obstacle, node.node, {}, node.tolerance, derivation},
              from,
              to,
              at_start,
              distance(shape, to),
              approach_margin + lead_,
              node.tolerance + extra_reach(node, to - from)};

  // Near a sharp edge, the closest point gives no reliable normal, so the flat faces are tried instead. A
  // face can support the node if the node starts in front of it, and if the solid's surface around the node
  // faces it and extends over it.
  const double reach = overhang * node.element_size;
  if (result.at_end.value > reach + (to - from).norm()) return result;
  result.rides_on_edge = rides_on_edge(result, node, before.rotation);
  const auto reaches_over = [&](const Face& face) {
    const auto is_over = [&](const Vector3& point) {
      return distance(shape, point - face.gap(point) * face.normal).value <= node.tolerance;
    };
    const auto neighbour_is_over = [&](int other) {
      return is_over(before.to_local(rest_.col(other), start_.col(other)));
    };
    return is_over(to) || std::ranges::any_of(node.faces, [&](const Triangle& around) {
             return std::ranges::any_of(around, neighbour_is_over);
           });
  };
  // A node that runs along the rim may pass a thin shape whole, and so end far from it.
  const auto passes_through = [&](const Face& face) {
    const Vector3 crossing = from + face.gap(from) / (face.gap(from) - face.gap(to)) * (to - from);
    return face.gap(to) < -2 * face.level &&
           distance(shape, crossing).value <= start_depth_limit * node.element_size;
  };
  result.faces = edged_faces(shape);
  std::erase_if(result.faces, [&](const Face& face) {
    return face.gap(from) < -start_depth_limit * node.element_size ||
           (result.at_end.value - std::max(face.gap(to), 0.0) > reach && !passes_through(face)) ||
           (before.rotation * face.normal).dot(outward(node)) > -facing_cosine || !reaches_over(face);
  });
  std::ranges::stable_sort(result.faces, std::greater(), [&](const Face& face) { return face.gap(to); });
  return result;
}

/// A side can push a node only along a normal of the solid's surface there. If the node passes an edge whose
/// sides all slant away from that surface, a plane would catch it on a face that is in fact flat.
bool SolidShapeDetector::rides_on_edge(const Path& path, const SurfaceNode& node,
                                       const Matrix3& rotation) const {
  const double reach = overhang * node.element_size;
  if (sides_near(path.shape, path.to, reach + (path.to - path.from).norm()).size() < 2) return false;
  const Vector3 nearest =
      path.from + closest_approach(path.shape, path.from, path.to) * (path.to - path.from);
  const std::vector<Vector3> sides = sides_near(path.shape, nearest, reach);
  if (sides.size() < 2 || distance(path.shape, nearest).value < -harmless_depth * node.element_size)
    return false;

  return std::ranges::none_of(sides, [&](const Vector3& side) {
    const Vector3 normal = rotation * side;
    const auto lies_flat = [&](const Triangle& face) {
      return (deformed_area(rest_, start_, face).normalized() + normal).norm() < flush_sine;
    };
    const auto stays_clear = [&](const Triangle& face) {
      return std::ranges::all_of(face, [&](int other) {
        const Vector3 edge =
            (rest_.col(other) - rest_.col(node.node)) + (start_.col(other) - start_.col(node.node));
        return edge.dot(normal) >= -flush_sine * edge.norm();
      });
    };
    return std::ranges::any_of(node.faces, lies_flat) || std::ranges::all_of(node.faces, stays_clear);
  });
}

Vector3 SolidShapeDetector::outward(const SurfaceNode& node) const {
  Vector3 sum = Vector3::Zero();
  for (const Triangle& face : node.faces) sum += deformed_area(rest_, start_, face);
  return sum.normalized();
}

std::vector<NodePlane> SolidShapeDetector::look_ahead(const Points& end) const {
  std::vector<NodePlane> found;
  for (int obstacle = 0; obstacle < std::ssize(obstacles_); ++obstacle) {
    if (!obstacles_[obstacle].shape) continue;
    for (const SurfaceNode& node : surface_) {
      if (is_far(obstacle, node, end)) continue;
      if (const auto plane = path(obstacle, node, end, 0).nearby_plane()) found.push_back(*plane);
    }
  }
  return found;
}

bool SolidShapeDetector::confirm(const Points& end, int search, std::vector<NodePlane>& found) const {
  bool holds = true;
  std::vector<NodePlane> updated;
  auto known = found.begin();
  for (int obstacle = 0; obstacle < std::ssize(obstacles_); ++obstacle) {
    if (!obstacles_[obstacle].shape) continue;
    for (const SurfaceNode& node : surface_) {
      if (known != found.end() && known->obstacle == obstacle && known->node == node.node) {
        holds = path(obstacle, node, end, search).keep_plane(*known++, updated) && holds;
      } else if (!is_far(obstacle, node, end)) {
        holds = path(obstacle, node, end, search).add_plane(updated) && holds;
      }
    }
  }
  found = std::move(updated);
  return holds;
}

Candidate SolidShapeDetector::candidate(const NodePlane& near) const {
  const Shape& shape = *obstacles_[near.obstacle].shape;
  const Pose& after = end_poses_[near.obstacle];
  const Vector3 local = start_poses_[near.obstacle].to_local(rest_.col(near.node), start_.col(near.node));
  const bool is_on_face = std::ranges::count(edged_faces(shape), near.plane) > 0;
  return {.site = {.key = key(near), .nodes = {near.node}, .weights = {1}},
          .normal = after.rotation * near.plane.normal,
          .start_gap = is_on_face ? near.plane.gap(local) : distance(shape, local).value,
          .still_gap = near.plane.gap(after.to_local(rest_.col(near.node), start_.col(near.node))),
          .thickness = 0,
          .tolerance = near.tolerance,
          .slack = near.tolerance,
          .last_slack = relaxed_slacks * near.tolerance,
          .derivation = near.derivation};
}

Penetration SolidShapeDetector::penetration(const Points& end) const {
  Penetration deepest;
  for (int obstacle = 0; obstacle < std::ssize(obstacles_); ++obstacle) {
    if (!obstacles_[obstacle].shape) continue;
    for (const SurfaceNode& node : surface_) {
      if (is_far(obstacle, node, end)) continue;
      const Vector3 local = end_poses_[obstacle].to_local(rest_.col(node.node), end.col(node.node));
      if (const double depth = -distance(*obstacles_[obstacle].shape, local).value; depth > 0) {
        deepest.add(depth, harmless_depth * node.element_size,
                    {.key = key({obstacle, node.node}), .nodes = {node.node}, .weights = {1}});
      }
    }
  }
  return deepest;
}

}  // namespace slipstick
