#include "src/diagnostics/vibration.h"

#include <fmt/format.h>
#include <slipstick/errors.h>

#include "fem/modes/modes.h"
#include "src/step/forces.h"
#include "src/step/unknowns.h"

namespace slipstick {

Vibration natural_modes(const Model& model, const State& start, Index count) {
  const Discretisation& mesh = *start.mesh;
  if (!model.rigids.empty()) {
    throw InputError(model.rigids.front().place, "`modes` does not take rigid bodies",
                     "Remove it, or make it a stiff solid.");
  }
  NodeMatrix stiffness = stiffness_pattern(mesh);
  const Unknowns unknowns(model, start);
  if (count > unknowns.coordinates.size()) {
    throw InputError(
        model.source,
        fmt::format("the scene has only {} modes, and {} were asked for", unknowns.coordinates.size(), count),
        "Lower --count, or refine the mesh.");
  }
  const Points at_rest = Points::Zero(3, mesh.node_count());
  for (const Body& body : mesh.bodies) body.elements->add_hessian(at_rest, {}, Curvature::exact, stiffness);
  const Modes modes = lowest_modes(unknowns.coordinates.reduce(stiffness), unknowns.mass, count);

  Vibration vibration{modes.frequencies, {}};
  for (Index i = 0; i < count; ++i) {
    Points shape = at_rest;
    unknowns.coordinates.spread(modes.shapes.col(i), shape);
    vibration.shapes.emplace_back(shape / shape.colwise().norm().maxCoeff());
  }
  return vibration;
}

}  // namespace slipstick
