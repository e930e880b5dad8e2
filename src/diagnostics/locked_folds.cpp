#include "src/diagnostics/locked_folds.h"

#include <Eigen/Eigenvalues>
#include <numbers>

#include "geometry/calculus/rotation.h"

namespace slipstick {
namespace {

/// An edge that has folded by this angle is more than a bend of the mesh.
constexpr double fold_angle = 30 * degree;

/// Every drape compresses some triangles with a part of its own weight. A fold counts from this multiple of
/// the loads on its cloth, which takes a press or a pin.
constexpr double least_loads = 10;

void search_cloth(const State& state, const ClothBody& cloth, LockedFold& worst) {
  const Discretisation& mesh = *state.mesh;
  // A load on a pinned node does not reach the cloth.
  const auto is_free = cloth.part(state.pin_force).colwise().squaredNorm().array() == 0;
  const double loads = is_free.select(cloth.part(state.applied_force).colwise().norm(), 0).sum();
  double reactions = cloth.part(state.pin_force).colwise().norm().sum();
  for (const ActiveContact& contact : state.contacts)
    reactions += contact.site.involves(cloth.number) ? contact.force.norm() : 0;
  if (reactions <= least_loads * loads) return;
  const Points positions = mesh.rest + state.displacement;
  std::vector<ElementStress> stresses;
  const CollisionMesh::Part& part = mesh.surfaces.parts[cloth.number];
  for (const Edge& edge : std::span(mesh.surfaces.topology.edges).subspan(part.first_edge, part.edge_count)) {
    const auto angle = [&](const Points& x) {
      return angle_between(area_vector(x, mesh.surfaces.faces[edge.faces[0]]),
                           area_vector(x, mesh.surfaces.faces[edge.faces[1]]));
    };
    if (edge.is_border() || angle(positions) - angle(mesh.rest) < fold_angle) continue;
    if (stresses.empty()) stresses = cloth.elements->stresses(state.displacement);
    for (const int face : edge.faces) {
      const SheetMaterial& material = cloth.spec.shell_of(cloth.regions[face - part.first_face]);
      const Eigen::SelfAdjointEigenSolver<Matrix3> principal(stresses[face - part.first_face].cauchy);
      const double compression = -principal.eigenvalues()[0] * material.thickness;
      const Triangle& corners = mesh.surfaces.faces[face];
      const Eigen::RowVector3d along =
          principal.eigenvectors().col(0).transpose() * positions(Eigen::indexing::all, corners);
      const double length = along.maxCoeff() - along.minCoeff();
      const double force = compression * area_vector(positions, corners).norm() / length;
      const double excess =
          compression * std::pow(length / std::numbers::pi, 2) / material.bending.maxCoeff();
      if (force > least_loads * loads && excess > std::max(1.0, worst.excess))
        worst = {cloth.number, excess, middle_of(positions, corners)};
    }
  }
}

}  // namespace

LockedFold find_locked_fold(const State& state) {
  LockedFold worst;
  for (const ClothBody* cloth : state.mesh->cloths) {
    if (cloth->shell) search_cloth(state, *cloth, worst);
  }
  return worst;
}

}  // namespace slipstick
