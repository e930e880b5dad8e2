#include "src/step/rigid_unknowns.h"

#include <Eigen/Cholesky>

#include "geometry/calculus/rotation.h"

namespace slipstick {
namespace {

/// A pinned node's velocity by the unknowns of the rigid body that carries it.
struct PinnedRows {
  int first;
  Eigen::Matrix<double, 3, Eigen::Dynamic, 0, 3, 6> by_unknown;
};

void add_lower_block(int row, int column, const Matrix& block, std::vector<Eigen::Triplet<double>>& entries) {
  for (int j = 0; j < block.cols(); ++j) {
    for (int i = std::max(0, column + j - row); i < block.rows(); ++i)
      entries.emplace_back(row + i, column + j, block(i, j));
  }
}

void add_pinned_blocks(const std::map<int, PinnedRows>& pinned, const FreeCoordinates& coordinates,
                       const NodeMatrix& matrix, std::vector<Eigen::Triplet<double>>& entries) {
  matrix.for_each_block([&](int row, int column, const Matrix3& block) {
    const auto own = pinned.find(row);
    if (own == pinned.end()) return;
    const Matrix pulled = own->second.by_unknown.transpose() * block;
    if (const auto other = pinned.find(column); other != pinned.end())
      return add_lower_block(own->second.first, other->second.first, pulled * other->second.by_unknown,
                             entries);
    for (int axis = 0; axis < 3; ++axis) {
      if (const int unknown = coordinates.of(column, axis); unknown != FreeCoordinates::held)
        add_lower_block(own->second.first, unknown, pulled.col(axis), entries);
    }
  });
}

}  // namespace

RigidBasis RigidUnknowns::basis(const RigidPose& pose) const {
  RigidBasis axes = RigidBasis::Zero(6, count);
  Index turns = 0;
  for (int k = 0, column = 0; k < 6; ++k) {
    if (!is_free[k]) continue;
    axes(k, column++) = 1;
    turns += k / 3;
  }
  if (turns == 0) return axes;
  // Axes that turn with the body change smoothly from step to step.
  auto spins = axes.bottomRightCorner(3, turns);
  if (turns == 3) spins = pose.rotation;
  using Small = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, 0, 3, 3>;
  const Eigen::LLT<Small> inertia(Small(spins.transpose().lazyProduct(pose.inertia.lazyProduct(spins))));
  spins = inertia.matrixL().solve(Small(spins.transpose())).transpose();
  return axes;
}

Twist RigidUnknowns::free_part(const Twist& twist) const {
  const Eigen::Array<bool, 6, 1>::ConstMapType frees(is_free.data());
  return {frees.head<3>().select(twist.linear, 0), frees.tail<3>().select(twist.angular, 0)};
}

std::vector<RigidUnknowns> rigid_unknowns(const Model& model, const State& state,
                                          const std::vector<int>& anchored) {
  std::vector<RigidUnknowns> rigids;
  int first = 0;
  for (const RigidBody* body : state.mesh->rigids) {
    const bool is_anchored = std::ranges::count(anchored, body->first_node) > 0 ||
                             std::ranges::count(state.controls.dragged_nodes, body->first_node) > 0;
    RigidUnknowns& own = rigids.emplace_back(RigidUnknowns{
        body, is_anchored ? std::array<bool, 6>() : body->spec_in(model).is_free, is_anchored, first});
    own.count = static_cast<int>(std::ranges::count(own.is_free, true));
    first += own.count;
    for (int node = frame_size; node < body->node_count; ++node)
      own.followers.push_back(body->first_node + node);
    for (std::size_t p = 0; p < state.pin_holds.size(); ++p) {
      if (!state.pin_holds[p] || model.pins[p].carrier != body->number) continue;
      std::ranges::copy(state.mesh->pins[p].vertices.nodes, std::back_inserter(own.followers));
      own.pinned_bodies.push_back(model.pins[p].body);
    }
  }
  return rigids;
}

SparseMatrix rigid_inertia(std::span<const RigidUnknowns> rigids, Index size, double span) {
  // Eigen 3.4 cannot convert an empty diagonal.
  if (size == 0) return {};
  Vector diagonal = Vector::Zero(size);
  for (const RigidUnknowns& own : rigids)
    own.part(diagonal).setConstant(own.body->mass * (1 + span * own.body->mass_damping) / (span * span));
  return SparseMatrix(diagonal.asDiagonal());
}

SparseMatrix carried_rows(std::span<const RigidUnknowns> rigids, const FreeCoordinates& coordinates,
                          const Discretisation& mesh, const Linearisation& at, const NodeMatrix& matrix) {
  std::vector<Eigen::Triplet<double>> entries;
  std::map<int, PinnedRows> pinned;
  for (Index r = 0; r < std::ssize(rigids); ++r) {
    const RigidUnknowns& own = rigids[r];
    const RigidBody& body = *own.body;
    if (own.pinned_bodies.empty()) continue;
    const RigidPose start = body.pose(at.displacement);
    const RigidBasis basis = own.basis(start);
    const Matrix3 rotation =
        rotation_by(at.rigid_turns.size() > 0 ? Vector3(at.rigid_turns.col(r)) : Vector3::Zero()) *
        start.rotation;
    for (const int node : std::span(own.followers).subspan(body.node_count - frame_size))
      pinned[node] = {own.first, velocity_at(basis, rotation * (mesh.rest.col(node) - body.centre))};
  }
  if (!pinned.empty()) add_pinned_blocks(pinned, coordinates, matrix, entries);
  SparseMatrix lower(coordinates.size(), coordinates.size());
  lower.setFromTriplets(entries.begin(), entries.end());
  return lower;
}

}  // namespace slipstick
