#pragma once

#include "contact/detection/candidate.h"
#include "src/model/discretisation.h"

// Where a contact's weight ρ (kg) must exceed the mass of its nodes, since an error there would have too
// little momentum to show. The lists have one entry for each contact.
namespace slipstick {

/// Half the thickness of the contact's sheets, even where they have given some up, or else the element size.
/// m.
double sinking_room(const Discretisation& mesh, const ContactSite& site);

/// The loads that other bodies and pins may put on the sheets at a time, N. `applied` is the force by node.
double burden_on_sheets(const Model& model, const Discretisation& mesh, const Points& applied, double time);

/// For the residual of a long or static step, in which a penetration has no momentum. `span` is γh, and the
/// contacts of sheets share the `burden`.
void raise_weights(const Discretisation& mesh, std::span<const Candidate* const> candidates, double span,
                   double burden, Vector& weights);

/// For the choice between sticking and sliding. Under a heavy body, the slip of a sheet's nodes has less
/// momentum than the error in their friction. So they weigh as much as they carry, as in the residual.
Vector regime_weights(const Discretisation& mesh, std::span<const Candidate* const> candidates,
                      const Vector& impulses, Vector weights);

}  // namespace slipstick
