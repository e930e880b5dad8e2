#include "contact/solvers/borne_masses.h"

#include "contact/problem/hooks.h"
#include "geometry/mesh/disjoint_sets.h"

namespace slipstick {

BorneMasses::BorneMasses(const ContactProblem& problem)
    : group_of_contact_(problem.contacts.size()),
      groups_(problem.velocity.size()),
      others_(problem.contacts.size()) {
  const std::vector<int> bodies = coupled_sets(problem.balance);
  const Vector& mass = problem.balance.mass();
  Vector body_masses = Vector::Zero(mass.size());
  const Index first_spring = mass.size() - spring_count(problem.balance);
  // A node's mass stands there three times. A rigid body's does so once for each free axis, which is near
  // enough for a penalty.
  for (Index k = 0; k < first_spring; ++k) body_masses[bodies[k]] += mass[k] / 3;

  DisjointSets joined(mass.size());
  for (Index i = 0; i < others_.size(); ++i) {
    SparseRows::InnerIterator entry(problem.contacts.jacobian, 3 * i);
    group_of_contact_[i] = bodies[entry.col()];
    double lightest = body_masses[bodies[entry.col()]];
    for (; entry && entry.col() < first_spring; ++entry) {
      joined.join(group_of_contact_[i], bodies[entry.col()]);
      lightest = std::min(lightest, body_masses[bodies[entry.col()]]);
    }
    others_[i] = -lightest;
  }
  Vector group_masses = Vector::Zero(mass.size());
  for (Index body = 0; body < mass.size(); ++body) group_masses[joined.root(body)] += body_masses[body];
  for (Index i = 0; i < others_.size(); ++i)
    others_[i] += group_masses[group_of_contact_[i] = joined.root(group_of_contact_[i])];
}

Vector BorneMasses::under(const Vector& impulses) const {
  Vector borne = impulses.reshaped(3, others_.size()).row(0).cwiseMax(0);
  Vector totals = Vector::Zero(groups_);
  for (Index i = 0; i < borne.size(); ++i) totals[group_of_contact_[i]] += borne[i];
  for (Index i = 0; i < borne.size(); ++i) {
    if (borne[i] > 0) borne[i] *= others_[i] / totals[group_of_contact_[i]];
  }
  return borne;
}

}  // namespace slipstick
