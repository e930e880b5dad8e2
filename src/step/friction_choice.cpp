#include "src/step/friction_choice.h"

#include "src/step/gross_slip.h"

namespace slipstick {
namespace {

/// A slide of this part of an element is far. Creep at the rim of a patch is about the strain times that
/// size.
constexpr double long_steady_slide = 0.25;

bool differ(const Friction& friction) { return friction.at_rest != friction.slipping; }

}  // namespace

int pair_of(const ContactSpec& contact, const ContactSite& site) {
  for (int pair = 0; pair < std::ssize(contact.pairs); ++pair) {
    if (contact.pairs[pair].covers(site)) return pair;
  }
  return nobody;
}

FrictionChooser::FrictionChooser(const Model& model, const State& state, bool is_exacting)
    : model_(model),
      state_(state),
      tells_apart_(is_exacting || differ(model.contact.friction) ||
                   std::ranges::any_of(model.contact.pairs, differ, &PairSpec::friction)) {
  if (tells_apart_) in_gross_slip_ = in_gross_slip(state);
}

FrictionChoice FrictionChooser::choose(const Candidate& candidate, const Vector3& start_velocity) const {
  const ContactSite& site = candidate.site;
  FrictionChoice choice{pair_of(model_.contact, site)};
  if (!tells_apart_) return choice;
  const ActiveContact* before = find_contact(state_.contacts, site.key, candidate.normal);
  const double slip_speed =
      before != nullptr && before->slip_speed >= 0
          ? before->slip_speed
          : (start_velocity - candidate.normal * candidate.normal.dot(start_velocity)).norm();
  const bool is_fast = !model_.time.is_static() && slip_speed >= model_.contact.stick_speed;
  const bool has_slid_far =
      before != nullptr && before->slid > long_steady_slide * state_.mesh->bodies[site.body].element_size;
  choice.at_rest = !is_fast && !has_slid_far && !in_gross_slip_.contains(site.partners());
  return choice;
}

}  // namespace slipstick
