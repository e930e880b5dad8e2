#include "src/adjoint/kinks.h"

#include <fmt/format.h>

#include <set>

#include "src/adjoint/friction_slopes.h"

namespace slipstick {
namespace {

/// Whether the next step gives some contact the other coefficient, as far as this step shows.
bool switches_friction(const Model& model, std::span<const TapedContact> contacts) {
  const bool all_slide = std::ranges::all_of(contacts, &TapedContact::slides);
  return std::ranges::any_of(contacts, [&](const TapedContact& contact) {
    const FrictionChoice other{contact.friction.pair, !contact.friction.at_rest};
    if (other.in(model.contact) == contact.friction.in(model.contact)) return false;
    const Vector3& normal = contact.candidate.normal;
    const double slip = (contact.relative_velocity - normal.dot(contact.relative_velocity) * normal).norm();
    const bool is_kinetic = all_slide || (!model.time.is_static() && slip >= model.contact.stick_speed);
    return contact.friction.at_rest ? is_kinetic : !contact.slides;
  });
}

bool is_short_of_room(const Discretisation& mesh, const Candidate& candidate) {
  const int other = candidate.site.other_body;
  const double whole =
      (mesh.bodies[candidate.site.body].thickness + (other != nobody ? mesh.bodies[other].thickness : 0)) / 2;
  return candidate.thickness < (1 - 1e-6) * whole;
}

/// A body on cloth has redundant contacts on nodes that are far lighter than their load. The errors of a
/// looser solve can spoil the adjoint there.
constexpr double loosest_tolerance_on_cloth = 1e-8;

bool is_of_body_on_cloth(const Discretisation& mesh, const ContactSite& site) {
  return site.other_body != nobody &&
         mesh.bodies[site.body].traits.has_thickness != mesh.bodies[site.other_body].traits.has_thickness;
}

/// Cloth on cloth, and its edges and faces on an obstacle, have redundant contacts too.
bool is_of_drape(const Discretisation& mesh, const ContactSite& site) {
  return mesh.bodies[site.body].traits.has_thickness && !is_of_body_on_cloth(mesh, site) &&
         site.weights[1] != 0;
}

}  // namespace

void Kinks::add(const Model& model, const Tape& tape) {
  std::set<std::string> causes;
  for (const TapedStep& step : tape) {
    if (step.was_held) {
      causes.insert("impact zones held vertices back");
    } else if (!step.converged) {
      causes.insert("the solve did not converge");
    }
    const std::vector<TapedContact>& contacts = step.passes.back().contacts;
    if (switches_friction(model, contacts))
      causes.insert("a contact switched between static and kinetic friction");
    if (std::ranges::any_of(contacts, [&](const TapedContact& contact) {
          return has_inexact_law(model, *step.before.mesh, contact);
        }))
      causes.insert("a friction law depended on something that the backward pass holds fixed");
    if (std::ranges::any_of(contacts, [&](const TapedContact& contact) {
          return is_short_of_room(*step.before.mesh, contact.candidate);
        }))
      causes.insert("cloth pressed where it had started closer than its thickness");
    if (model.contact.solver.tolerance <= loosest_tolerance_on_cloth) continue;
    const auto has = [&](bool (*is_of_kind)(const Discretisation&, const ContactSite&)) {
      return std::ranges::any_of(contacts, [&](const TapedContact& one) {
        return is_of_kind(*step.before.mesh, one.candidate.site);
      });
    };
    if (has(is_of_body_on_cloth)) causes.insert("a body pressed on cloth at a contact.tolerance above 1e-8");
    if (has(is_of_drape)) causes.insert("cloth was draped or folded at a contact.tolerance above 1e-8");
  }
  for (const std::string& cause : causes) {
    Count& count = counts_[cause];
    count = {count.steps + 1, std::min(count.first_time, tape.back().times.end_time)};
  }
}

Notes Kinks::notes() const {
  Notes notes;
  for (const auto& [cause, count] : counts_) {
    notes.push_back(fmt::format("the gradient is not exact: {} in {} step{}, first at t = {:g} s", cause,
                                count.steps, count.steps == 1 ? "" : "s", count.first_time));
  }
  return notes;
}

}  // namespace slipstick
