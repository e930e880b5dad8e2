#include "src/step/forces.h"

#include "src/step/loads.h"

namespace slipstick {
namespace {

void add_inertia(const Discretisation& mesh, const Body& body, double span, NodeMatrix& matrix) {
  const double inertia = (1 + span * body.mass_damping) / (span * span);
  for (int node = body.first_node; node < body.first_node + body.node_count; ++node) {
    matrix.diagonal_block(node).diagonal().array() += inertia * mesh.mass[node];
  }
}

}  // namespace

void add_internal_gradient(const Discretisation& mesh, const Points& displacement,
                           const SceneHistory& history, Points& gradient) {
  for (const Body& body : mesh.bodies) body.elements->add_gradient(displacement, history.of(body), gradient);
}

void add_mass_damping(const Discretisation& mesh, const Points& velocity, Points& gradient) {
  for (const Body& body : mesh.bodies) {
    if (body.mass_damping == 0) continue;
    body.part(gradient) += body.mass_damping * body.part(velocity) * body.part(mesh.mass).asDiagonal();
  }
}

Potentials measure_potentials(const Discretisation& mesh, const Points& displacement,
                              const SceneHistory& history, Vector& strain) {
  Potentials total;
  for (const Body& body : mesh.bodies)
    total = total + body.elements->measure(displacement, history.of(body), body.strain_part(strain));
  return total;
}

NodeMatrix stiffness_pattern(const Discretisation& mesh) {
  Couplings couplings(mesh.node_count());
  for (const Body& body : mesh.bodies) body.elements->couple(couplings);
  return NodeMatrix(couplings);
}

void assemble_tangent(const Model& model, const Discretisation& mesh, const Linearisation& at,
                      Curvature curvature, NodeMatrix& matrix) {
  matrix.set_zero();
  const SceneHistory history{&at.strain_base, at.span, &at.internal};
  for (const Body& body : mesh.bodies) {
    body.elements->add_hessian(at.displacement, history.of(body), curvature, matrix);
    add_inertia(mesh, body, at.span, matrix);
  }
  Loads(model, mesh, at.time).add_tangent(at, curvature, matrix);
}

void assemble_projective(const Discretisation& mesh, double span, NodeMatrix& matrix) {
  matrix.set_zero();
  for (const Body& body : mesh.bodies) {
    body.elements->add_projective_matrix(span, matrix);
    add_inertia(mesh, body, span, matrix);
  }
}

}  // namespace slipstick
