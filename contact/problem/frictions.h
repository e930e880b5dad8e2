#pragma once

#include <slipstick/contact_problem.h>

namespace slipstick {

/// The laws of some contacts, for a solver that keeps them.
struct Frictions {
  /// Coulomb's law for each.
  Frictions(Vector mu) : coefficients(std::move(mu)) {}  // NOLINT(google-explicit-constructor)

  explicit Frictions(const Contacts& contacts) : coefficients(contacts.friction), laws(contacts.laws) {}

  Frictions(const Contacts& contacts, const std::vector<Index>& chosen)
      : coefficients(contacts.friction(chosen)) {
    for (std::size_t k = 0; k < chosen.size() && !contacts.laws.empty(); ++k)
      laws.push_back(contacts.laws[chosen[k]]);
  }

  Index size() const { return coefficients.size(); }
  const ContactLaw* law(Index i) const { return laws.empty() ? nullptr : laws[i].get(); }

  Vector3 project(Index i, const Vector3& trial, double weight) const {
    return law(i) != nullptr ? law(i)->project(trial, weight) : project_on_cone(trial, coefficients[i]);
  }

  /// The trial must press.
  FrictionSlope slope(Index i, const Vector3& trial, double weight) const {
    if (law(i) != nullptr) return law(i)->slope(trial, weight);
    return trial.tail<2>().norm() < coefficients[i] * trial[0] ? FrictionSlope()
                                                               : sliding_slope(trial, coefficients[i]);
  }

  Vector coefficients;
  std::vector<std::shared_ptr<const ContactLaw>> laws;  ///< As in `Contacts`.
};

}  // namespace slipstick
