#include "src/step/failure.h"

#include <fmt/format.h>
#include <slipstick/errors.h>

#include <algorithm>

#include "src/step/integrator.h"

namespace slipstick {

void fail_diverged(const Model& model, double time, const std::string& cause) {
  std::string remedy = fmt::format("Try a smaller time.step, such as {:.2g}.", model.time.step / 4);
  if (!model.contact.solver.method.solves_exact_cone) remedy += " Try contact.method = \"auto\".";
  if (coefficients_of(model.time.integrator).order > 1) {
    remedy += " Try the backward-euler integrator, or some damping.stiffness.";
  }
  const auto is_frail = [](const auto& region) {
    return region.material.model == "neo-hookean" || region.material.model == "stvk";
  };
  if (std::ranges::any_of(model.solids, [&](const SolidSpec& solid) {
        return std::ranges::any_of(solid.regions, is_frail);
      })) {
    remedy += " Try the stable-neo-hookean model, which survives inverted elements.";
  }
  remedy += " Check that loads and motions are in SI units, and that the material can bear them.";
  throw SimulationError(model.source, fmt::format("the run diverged at t = {:g} s: {}", time, cause), remedy);
}

void fail_if_collapsed(const Model& model, const State& state) {
  // Ordinary loads leave a solid far more of its volume than this.
  constexpr double least_volume_share = 0.1;
  const Discretisation& mesh = *state.mesh;
  const Points positions = mesh.surfaces.positions(state.displacement, model.obstacles, state.time);
  for (const CollisionMesh::Part& part : mesh.surfaces.parts) {
    if (part.body == nobody || !part.is_closed) continue;
    const Body& body = mesh.bodies[part.body];
    const double share =
        enclosed_volume(positions, std::span(mesh.surfaces.faces).subspan(part.first_face, part.face_count)) /
        body.volume;
    if (!(share < least_volume_share)) continue;
    throw SimulationError(
        model.source,
        fmt::format(
            "the run diverged after t = {:g} s, when '{}' was squashed flat, to {:.2g}% of its volume",
            state.time, body.name, 100 * share),
        "Its material cannot bear this load. Make it stiffer, or use the neo-hookean model: the others "
        "resist with a finite force however flat they get.");
  }
}

void fail_crushed(const Model& model, double time, const std::string& cause) {
  std::string remedy =
      "Obstacles and pins follow their motion whatever resists. Shorten the motion, or press with a pin "
      "under a force.";
  if (!model.cloths.empty() && !model.contact.releases_pinched) {
    remedy += " contact.pinch = \"release\" lets pinched cloth go.";
    if (!model.contact.solver.method.compresses_cloth)
      remedy += fmt::format(" The {} method cannot compress cloth, as the others do.", model.method_name());
  }
  throw SimulationError(model.source, fmt::format("at t = {:g} s, {}", time, cause), remedy);
}

double negligible_energy(const Model& model, const State& state) {
  // Parts of a body's diagonal: what its contacts may be off by, and what they leave unnoticed at the start.
  constexpr double gap_error = 1e-5;
  constexpr double start_overlap = 1e-6;
  double energy = 0;
  for (const Body& body : state.mesh->bodies) {
    double load = body.part(state.applied_force).colwise().norm().sum();
    for (const PinSpec& pin : model.pins)
      load += pin.body == body.number && pin.force ? pin.force(state.time).norm() : 0;
    energy += load * gap_error * body.diagonal +
              body.mass * std::pow(start_overlap * body.diagonal / model.time.step, 2);
  }
  return energy;
}

}  // namespace slipstick
