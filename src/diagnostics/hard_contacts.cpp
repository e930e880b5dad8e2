#include "src/diagnostics/hard_contacts.h"

#include <cmath>
#include <map>

#include "src/step/friction_choice.h"

namespace slipstick {

const RigidSpec* rigid_spec(const Model& model, const State& state, int body) {
  const int number = body != nobody ? state.mesh->surfaces.parts[body].rigid : nobody;
  return number != nobody ? &model.rigids[number] : nullptr;
}

int find_twisting_body(const Model& model, const State& state) {
  // The slips of its corners then differ in direction by more than this cosine (8°).
  constexpr double twisting_cosine = 0.99;
  // Statics fixes the loads on up to three points of a plane. A face's normals are within the cosine below.
  constexpr int determinate_points = 3;
  constexpr double flat_cosine = 1 - 1e-6;
  // A slide below this part of the body's diagonal is too brief to matter, and a coefficient below that too
  // small.
  constexpr double least_slide = 0.02;
  constexpr double least_friction = 1e-4;
  struct SlidingFace {
    const ActiveContact* first;
    int points = 0;
    bool twists = false;
  };
  if (state.mesh->rigids.empty()) return nobody;
  int found = nobody;
  const auto is_hard = [&](int body) { return body == nobody || rigid_spec(model, state, body) != nullptr; };
  std::map<ContactSite::Partners, SlidingFace> faces;
  for (const ActiveContact& contact : state.contacts) {
    const ContactSite& site = contact.site;
    if (contact.slid < least_slide * state.mesh->bodies[site.body].diagonal || !is_hard(site.body) ||
        !is_hard(site.other_body) || contact.friction().norm() < least_friction * contact.force.norm())
      continue;
    SlidingFace& face = faces.try_emplace(site.partners(), SlidingFace{&contact}).first->second;
    const double alignment = contact.normal.dot(face.first->normal);
    if (std::abs(alignment) < flat_cosine) continue;
    const Vector3 own = alignment * contact.friction();
    const Vector3 first = face.first->friction();
    face.twists = face.twists || own.dot(first) < twisting_cosine * own.norm() * first.norm();
    const bool has_area = ++face.points > determinate_points || (site.lever && site.lever->area > 0);
    if (!face.twists || !has_area) continue;
    const bool is_support = site.other_body != nobody && rigid_spec(model, state, site.body)->is_held();
    found = is_support ? site.other_body : site.body;
  }
  return found;
}

int find_pointed_body(const Model& model, const State& state) {
  constexpr double probed_speed = 0.01;  // m/s
  int found = nobody;
  for (const ActiveContact& contact : state.contacts) {
    const ContactSite& site = contact.site;
    if (!site.is_of_kind(Lever::Kind::between_shapes) || site.lever->area > 0) continue;
    const FrictionChoice choice{pair_of(model.contact, site)};
    const Friction& friction = choice.of(model.contact);
    const auto under = [&](double pressure) {
      return friction.law->coefficient({probed_speed, pressure, site.lever->end, state.time, model.time.step,
                                        friction.initial_state().value_or(0)});
    };
    if (friction.law && under(1) != under(1e12)) found = site.body;
  }
  return found;
}

}  // namespace slipstick
