#pragma once

#include "fem/assembly/free_coordinates.h"
#include "src/step/state.h"

namespace slipstick {

/// By unknown: the twist that it stands for, the linear part first.
using RigidBasis = Eigen::Matrix<double, 6, Eigen::Dynamic, 0, 6, 6>;

/// A rigid body has one unknown for each free axis. Those of its rotation are scaled to a speed, so that its
/// mass matrix is its mass times the identity in every pose.
struct RigidUnknowns {
  RigidBasis basis(const RigidPose& pose) const;

  /// The part along its free axes, or along the others.
  Twist free_part(const Twist& twist) const;
  Twist held_part(const Twist& twist) const { return twist + free_part(twist) * -1; }

  template <class Values>
  auto part(Values& values) const {
    return values.segment(first, count);
  }

  const RigidBody* body;
  std::array<bool, 6> is_free;  ///< Along x, y and z, and then about them.
  bool is_anchored;             ///< It keeps the velocity that it has, and ignores its motion.
  int first = 0;
  int count = 0;

  /// The nodes that it carries beside its frame: its mesh's vertices, and then those pinned to it.
  std::vector<int> followers;
  std::vector<int> pinned_bodies;
};

/// Their unknowns count from 0. `anchored` lists nodes.
std::vector<RigidUnknowns> rigid_unknowns(const Model& model, const State& state,
                                          const std::vector<int>& anchored);

/// The velocity of the point at `arm` from the centre, by unknown.
inline Eigen::Matrix<double, 3, Eigen::Dynamic, 0, 3, 6> velocity_at(const RigidBasis& basis,
                                                                     const Vector3& arm) {
  return basis.topRows<3>() - cross_matrix(arm).lazyProduct(basis.bottomRows<3>());
}

/// The rigid bodies' mass and its damping, over the span squared, N/m. The gyroscopic terms are left out,
/// since they are not symmetric.
SparseMatrix rigid_inertia(std::span<const RigidUnknowns> rigids, Index size, double span);

/// What pinned nodes give to the rows of the rigid bodies in the lower triangle of Pᵀ A P, where A is
/// `matrix` at this linearisation.
SparseMatrix carried_rows(std::span<const RigidUnknowns> rigids, const FreeCoordinates& coordinates,
                          const Discretisation& mesh, const Linearisation& at, const NodeMatrix& matrix);

}  // namespace slipstick
