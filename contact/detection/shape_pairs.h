#pragma once

#include "contact/detection/levers.h"
#include "contact/detection/normal_cones.h"

// Rigid shapes against each other, rigid meshes and obstacles. Each pair is convex, and gives the corners of
// its contact manifold as candidates with one normal.
namespace slipstick {

/// What a rigid shape meets: another one, an obstacle's shape, or one face of a hard mesh.
struct ShapePartner {
  const RigidSweep* rigid = nullptr;
  const ShapePath* path = nullptr;  ///< Of either kind of shape.
  int obstacle = nobody;
  int face = nobody;  ///< In the collision mesh.
};

/// The obstacles along a swept motion.
struct ObstaclePaths {
  explicit ObstaclePaths(const SweptMotion& swept);

  std::vector<ShapePath> shapes;  ///< By obstacle.
  Points start;                   ///< The positions of all vertices. Empty without a hard mesh.
  Points end;
};

/// Adds the candidates of one pair.
void find_between(const SweptMotion& swept, const ObstaclePaths& obstacles, const RigidRules& rules,
                  const RigidSweep& rigid, const ShapePartner& partner, Detection& found);

/// Adds those of all pairs.
void find_between_shapes(const SweptMotion& swept, std::span<const RigidSweep> rigids,
                         const RigidRules& rules, Detection& found);

}  // namespace slipstick
