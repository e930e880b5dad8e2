#include "src/step/overrun.h"

#include "geometry/mesh/disjoint_sets.h"
#include "src/step/failure.h"
#include "src/step/forces.h"

namespace slipstick {
namespace {

/// As a part of the energy that a group of touching bodies holds. At a few times this share, planes that have
/// outlasted their features hold a slippery body under a press.
constexpr double greatest_gap_work = 0.002;

/// Kinetic and elastic, J.
double energy_held(const State& state, std::span<const Index> bodies, const Points& displacement,
                   const Points& velocity) {
  const Discretisation& mesh = *state.mesh;
  const Points shape = without_translation(mesh, displacement);
  const SceneHistory history{.internal = &state.internal};
  Vector strain(mesh.strain_size);
  double energy = 0;
  for (const Index number : bodies) {
    const Body& body = mesh.bodies[number];
    energy += body.part(velocity).colwise().squaredNorm().dot(body.part(mesh.mass)) / 2 +
              body.elements->measure(shape, history.of(body), body.strain_part(strain)).elastic;
  }
  return energy;
}

}  // namespace

int find_overrun_body(const Model& model, const State& state, const Attempt& attempt) {
  const Vector& work = attempt.gap_work;
  if (work.isZero(0)) return nobody;
  DisjointSets touching(work.size());
  for (const ContactMotion& motion : attempt.contacts) {
    const ContactSite& site = motion.contact.site;
    if (site.other_body != nobody) touching.join(site.body, site.other_body);
  }
  const double negligible = negligible_energy(model, state);
  for (const std::vector<Index>& group : touching.sets()) {
    const double excess = work(group).sum() - negligible;
    if (excess > 0 &&
        excess >
            greatest_gap_work * std::max(energy_held(state, group, state.displacement, state.velocity),
                                         energy_held(state, group, attempt.displacement, attempt.velocity)))
      return static_cast<int>(std::ranges::max(group, {}, [&](Index body) { return work[body]; }));
  }
  return nobody;
}

}  // namespace slipstick
