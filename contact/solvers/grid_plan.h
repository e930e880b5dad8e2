#pragma once

#include <slipstick/contact_problem.h>

#include "fem/linear/aggregates.h"

namespace slipstick {

/// What the sparse system needs to work on two grids.
struct GridPlan {
  const Aggregates* aggregates;
  std::function<Points(const Vector&)> places;  ///< Of the free nodes, at a velocity.

  /// A solve that needs more products, each with its cycle, costs more than a factorisation of the whole.
  double affordable_products;
};

/// Empty where a factorisation of the whole is the cheaper way, as in small or thin bodies. It factors
/// nothing to find that out. The plan refers to the problem.
std::optional<GridPlan> plan_grids(const ContactProblem& problem);

}  // namespace slipstick
