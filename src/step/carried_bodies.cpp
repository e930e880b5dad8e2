#include "src/step/carried_bodies.h"

#include <utility>

#include "src/step/footing.h"
#include "src/step/obstacle_motion.h"

namespace slipstick {
namespace {

/// Of the contact's `body` against its partner, m.
Vector3 relative_move(const Model& model, const State& state, const StepTimes& times, const ContactSite& site,
                      const Points& move) {
  if (site.obstacle() == nobody) return site.sum(move);
  const RigidMotion& motion = model.obstacles[site.obstacle()].motion;
  const Vector3 place = site.lever ? site.lever->end : site.place(state.mesh->rest, state.displacement);
  return site.sum(move) - StepTwist(motion, times).move_at(place - motion.pivot);
}

}  // namespace

void carry_free_bodies(const Model& model, const State& state, const StepTimes& times, Points& move) {
  const Discretisation& mesh = *state.mesh;
  std::vector<bool> is_placed;
  for (const Body& body : mesh.bodies) is_placed.push_back(is_pinned(model, state, body.number));
  for (const RigidSurface& rigid : mesh.surfaces.rigids) is_placed[rigid.body] = rigid.is_driven;
  for (bool has_carried = true; std::exchange(has_carried, false);) {
    // Both weighted by the normal force.
    Points lags = Points::Zero(3, std::ssize(mesh.bodies));
    Vector loads = Vector::Zero(lags.cols());
    for (const ActiveContact& contact : state.contacts) {
      const ContactSite& site = contact.site;
      if (contact.sliding ||
          is_placed[site.body] == (site.other_body == nobody || is_placed[site.other_body]))
        continue;
      const double force = contact.normal.dot(contact.force);
      const int carried = is_placed[site.body] ? site.other_body : site.body;
      lags.col(carried) +=
          (carried == site.body ? -force : force) * relative_move(model, state, times, site, move);
      loads[carried] += force;
    }
    for (const Body& body : mesh.bodies) {
      if (!(loads[body.number] > 0)) continue;
      body.part(move).colwise() += lags.col(body.number) / loads[body.number];
      is_placed[body.number] = has_carried = true;
    }
  }
}

}  // namespace slipstick
