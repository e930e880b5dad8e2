#include "src/diagnostics/advice.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "fem/cloth/springs.h"
#include "geometry/calculus/rotation.h"
#include "src/diagnostics/units.h"
#include "src/model/scene_facts.h"

namespace slipstick {
namespace {

/// A shape's middle dimension: small for a bead or a rod, but not for a thin floor.
struct Girth {
  double operator()(const Plane& /*plane*/) const { return INFINITY; }
  double operator()(const Box& box) const {
    return box.size.sum() - box.size.minCoeff() - box.size.maxCoeff();
  }
  double operator()(const auto& round) const { return 2 * round.radius; }
};

void advise_on_obstacle(const Model& model, const Discretisation& mesh, const Obstacle& obstacle,
                        Notes& notes) {
  const double girth = obstacle.shape ? std::visit(Girth{}, *obstacle.shape) : INFINITY;
  for (const Body& body : mesh.bodies) {
    if (!model.realtime || girth >= 2 * body.element_size) continue;
    notes.push_back(
        fmt::format("'{}' is {:.3g} m across and the elements of '{}' are {:.3g} m. The real-time solver "
                    "tests vertices only, "
                    "so it may pass between them. Refine the mesh",
                    obstacle.name, girth, body.name, body.element_size));
  }
  const double turn = greatest_over_run(model, [&](double time) {
    return obstacle.motion.turn_between(time, time + model.time.substep()).norm();
  });
  if (turn > 20 * degree) {
    notes.push_back(
        fmt::format("'{}' turns {:.3g} degrees in one step, so its surface velocity is poorly resolved. "
                    "Reduce time.step",
                    obstacle.name, turn / degree));
  }
}

void advise_on_step(const Model& model, const Discretisation& mesh, std::size_t b, Notes& notes) {
  const BodySpec& spec = model.body(b);
  const double step = model.time.substep();
  const Body& body = mesh.bodies[b];
  // A rigid shape may turn by any angle.
  if (const double spin = spec.angular_velocity.norm(); spin * step > 20 * degree && !body.surface.empty()) {
    const char* harm = body.element_count() == 0                      ? "blurs its collisions"
                       : model.time.integrator == Integrator::newmark ? "makes it lag"
                                                                      : "distorts it and takes its spin";
    notes.push_back(fmt::format("'{}' turns {:.3g} degrees in one step, which {}. Try time.step = {:.1g}",
                                spec.name, spin * step / degree, harm, 5 * degree / spin));
  }
  const double size = body.diagonal;
  const bool may_hit = !model.obstacles.empty() || mesh.bodies.size() > 1;
  if (const double speed = spec.velocity.norm(); may_hit && speed * step > size) {
    notes.push_back(fmt::format(
        "'{}' moves {:.3g} times its size in one step, so an impact is not resolved. Try time.step = {:.1g}",
        spec.name, speed * step / size, body.element_size / speed));
  }
}

void advise_on_realtime(const RealtimeSpec& realtime, const Discretisation& mesh, Notes& notes) {
  for (const ClothBody* cloth : mesh.cloths) {
    const ClothBody& body = *cloth;
    const double far = body.part(mesh.surfaces.rest).colwise().norm().maxCoeff();
    if (far > 2000 * body.element_size) {
      notes.push_back(
          fmt::format("'{}' is {:.3g} m from the middle of the scene, where single precision blurs the "
                      "lengths of its springs. "
                      "Run bodies that are far apart in scenes of their own",
                      body.name, far));
    }
    const double kept = body.springs->least_kept();
    if (kept > 0.99) continue;
    notes.push_back(fmt::format(
        "at {} iterations, the springs of '{}' act with as little as {:.2g}% of their stiffness, so its "
        "stretch comes "
        "from the iteration count. Set realtime.iterations to {:.0f}, or bound the stretch with "
        "realtime.tethers",
        realtime.iterations, body.name, 100 * kept, std::ceil(realtime.iterations / std::sqrt(kept))));
  }
}

}  // namespace

Notes advise_on_materials(const Model& model) {
  Notes notes;
  for (const SolidSpec& solid : model.solids) {
    if (solid.order == 2 && model.solids.size() > 1 && !model.contact.mortar.value_or(true)) {
      notes.push_back(
          fmt::format("without mortar contact, other solids meet the control net of '{}'. Its pressures are "
                      "uneven, and where it "
                      "curves it stands out of the surface, which tightens a fit",
                      solid.name));
    }
    for (const auto& [name, where, material] : solid.regions) {
      if (material.poisson <= 0.45 || material.nodal_volume || solid.order == 2 || material.model == "arap")
        continue;
      notes.push_back(
          fmt::format("at poisson = {:.6g}, the elements of '{}' lock and come out too stiff. Set "
                      "material.volume = \"nodal\"",
                      material.poisson, solid.name));
    }
  }
  return notes;
}

Notes advise(const Model& model, const Discretisation& mesh) {
  Notes notes = warn_of_units(model, mesh);
  std::ranges::move(advise_on_materials(model), std::back_inserter(notes));
  for (std::size_t b = 0; b < mesh.bodies.size() && model.time.substeps; ++b)
    advise_on_step(model, mesh, b, notes);
  for (const Obstacle& obstacle : model.obstacles) advise_on_obstacle(model, mesh, obstacle, notes);
  if (model.realtime) {
    advise_on_realtime(*model.realtime, mesh, notes);
  } else if (model.contact.solver.method.advise) {
    const ContactMethodEntry& method = model.contact.solver.method;
    SceneFacts facts = scene_facts(model, mesh);
    if (!model.time.substeps && method.longest_step)
      facts.step =
          std::clamp(method.longest_step(facts), facts.step / TimeSpec::most_chosen_substeps, facts.step);
    for (std::string& note : method.advise(facts, model.contact.solver.settings)) {
      notes.push_back(std::move(note));
    }
  }
  return notes;
}

}  // namespace slipstick
