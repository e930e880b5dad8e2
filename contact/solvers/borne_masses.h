#pragma once

#include <slipstick/contact_problem.h>

#include <vector>

namespace slipstick {

/// Shares out the mass of the bodies that contacts join among those contacts, as the residual does. Between a
/// heavy body and the ground, a contact of light cloth moves that body and not just its own nodes.
class BorneMasses {
 public:
  explicit BorneMasses(const ContactProblem& problem);

  /// By contact, in proportion to the normal impulses, kg.
  Vector under(const Vector& impulses) const;

 private:
  std::vector<Index> group_of_contact_;
  Index groups_;   ///< A bound on those numbers.
  Vector others_;  ///< By contact: the mass of its group, less that of its own lightest body, kg.
};

}  // namespace slipstick
