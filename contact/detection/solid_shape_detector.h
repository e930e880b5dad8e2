#pragma once

#include <span>
#include <vector>

#include "contact/detection/candidate.h"
#include "contact/detection/collision_mesh.h"
#include "contact/detection/extra_reach.h"
#include "contact/detection/obstacle.h"
#include "contact/detection/penetration.h"

namespace slipstick {

/// A node of a solid near a shape, and a supporting plane of the shape there. All shapes are convex, so a
/// node that stays in front of the plane stays outside the shape.
struct NodePlane {
  int obstacle;
  int node;
  Face plane;        ///< In the obstacle's frame.
  double tolerance;  ///< A smaller gap counts as zero, m.
  Derivation derivation;
  bool pressed = false;  ///< Set by the caller: the latest solve put a normal impulse here.

  /// The plane has moved from one face of a sharp edge to the other. It may do so once in a step, so that the
  /// passes cannot cycle.
  bool switched = false;
};

/// Finds where the surface nodes of solids meet analytic shapes during one step. It follows each node's path,
/// so no node tunnels through a shape. `find_solids_on_shapes` tests the edges and faces.
class SolidShapeDetector {
 public:
  /// `rest` holds the nodes' positions in the world's frame, and `start` their displacement at `start_time`.
  /// `lead` and `reach` are as in `SweptMotion`.
  SolidShapeDetector(std::span<const Obstacle> obstacles, std::span<const SurfaceNode> surface,
                     const Points& rest, const Points& start, double start_time, double end_time,
                     double lead = 0, ExtraReach reach = {});

  /// The nodes that touch or come near on their way to the displacement `end`, sorted by obstacle and node.
  std::vector<NodePlane> look_ahead(const Points& end) const;

  /// Checks a solved step. Returns false if a node without a plane entered a shape, or if a pressed node's
  /// plane no longer matches the shape under it. `found` is updated for another solve, and its new planes
  /// get `search` as their `Derivation::search`.
  bool confirm(const Points& end, int search, std::vector<NodePlane>& found) const;

  static ContactKey key(const NodePlane& near) { return {near.obstacle, near.node, nobody, nobody, nobody}; }

  /// The candidate for a plane. The caller fills in `site.body`.
  Candidate candidate(const NodePlane& near) const;

  /// Of the nodes at the displacement `end`. The caller fills in `site.body`.
  Penetration penetration(const Points& end) const;

 private:
  struct Path;
  bool is_far(int obstacle, const SurfaceNode& node, const Points& end) const;
  double extra_reach(const SurfaceNode& node, const Vector3& move) const;
  Path path(int obstacle, const SurfaceNode& node, const Points& end, int search) const;

  /// The solid's unit normal at a node at the start of the step, weighted by area.
  Vector3 outward(const SurfaceNode& node) const;
  bool rides_on_edge(const Path& path, const SurfaceNode& node, const Matrix3& rotation) const;

  std::span<const Obstacle> obstacles_;
  std::span<const SurfaceNode> surface_;
  const Points& rest_;
  const Points& start_;
  double lead_;
  ExtraReach reach_;
  Matrix clearances_;  ///< The signed distances at the start, by surface node and obstacle, m.
  std::vector<Pose> start_poses_;
  std::vector<Pose> end_poses_;
};

}  // namespace slipstick
