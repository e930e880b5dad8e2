#include "src/step/contact_weights.h"

#include <algorithm>
#include <cmath>

#include "geometry/mesh/disjoint_sets.h"

namespace slipstick {
namespace {

// Once a node's stiffness term exceeds its mass by the first factor, ρ rises towards the second part of that
// term.
constexpr double massless_ratio = 1e6;
constexpr double stiffness_share = 0.01;

}  // namespace

double sinking_room(const Discretisation& mesh, const ContactSite& site) {
  const std::vector<CollisionMesh::Part>& parts = mesh.surfaces.parts;
  const double radii =
      parts[site.body].radius + (site.other_body != nobody ? parts[site.other_body].radius : 0);
  return radii > 0 ? radii : mesh.bodies[site.body].element_size;
}

double burden_on_sheets(const Model& model, const Discretisation& mesh, const Points& applied, double time) {
  double force = 0;
  for (const Body& body : mesh.bodies) {
    if (!body.traits.has_thickness) force += body.part(applied).rowwise().sum().norm();
  }
  for (const PinSpec& pin : model.pins) force += pin.force ? pin.force(time).norm() : 0;
  return force;
}

void raise_weights(const Discretisation& mesh, std::span<const Candidate* const> candidates, double span,
                   double burden, Vector& weights) {
  for (Index i = 0; i < weights.size(); ++i) {
    const ContactSite& site = candidates[i]->site;
    double ratio = INFINITY;
    site.for_each_node([&](int node, double /*weight*/) {
      if (mesh.stiffness[node] > 0)
        ratio = std::min(ratio, span * span * mesh.stiffness[node] / mesh.mass[node]);
    });
    const double excess = ratio / massless_ratio;
    if (ratio < INFINITY) weights[i] *= std::max(1.0, std::min(excess * excess, stiffness_share * ratio));
    // A sheet bears far more than its stiffness would suggest. Sinking through it counts as the whole load.
    if (burden == 0 || candidates[i]->thickness == 0) continue;
    const double load = burden / static_cast<double>(weights.size());
    weights[i] = std::max(weights[i], span * span * load / sinking_room(mesh, site));
  }
}

Vector regime_weights(const Discretisation& mesh, std::span<const Candidate* const> candidates,
                      const Vector& impulses, Vector weights) {
  if (mesh.cloths.empty() || mesh.cloths.size() == mesh.bodies.size()) return weights;
  const auto site_of = [&](Index i) -> const ContactSite& { return candidates[i]->site; };
  DisjointSets groups(std::ssize(mesh.bodies));
  for (Index i = 0; i < weights.size(); ++i) {
    if (impulses[3 * i] > 0 && site_of(i).other_body != nobody)
      groups.join(site_of(i).body, site_of(i).other_body);
  }
  Vector burdens = Vector::Zero(std::ssize(mesh.bodies));
  Vector totals = burdens;
  for (const Body& body : mesh.bodies)
    burdens[groups.root(body.number)] += body.traits.has_thickness ? 0 : body.mass;
  for (Index i = 0; i < weights.size(); ++i)
    totals[groups.root(site_of(i).body)] += std::max(0.0, impulses[3 * i]);
  for (Index i = 0; i < weights.size(); ++i) {
    const Index group = groups.root(site_of(i).body);
    if (impulses[3 * i] > 0 && candidates[i]->thickness > 0)
      weights[i] = std::max(weights[i], burdens[group] * impulses[3 * i] / totals[group]);
  }
  return weights;
}

}  // namespace slipstick
