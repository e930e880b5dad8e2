#pragma once

#include "src/model/discretisation.h"

namespace slipstick {

/// Throws InputError, with the place, if a body as placed crosses or lies in an obstacle, another body or
/// itself.
void check_overlap(const Model& model, const Discretisation& mesh, Notes& notes);

/// Likewise if, at this displacement and time, a vertex lies in a shape or an edge passes through a face.
void check_displacement(const Model& model, const Discretisation& mesh, const Points& displacement,
                        double time);

/// Names the deepest of the small overlaps that a solid may start with. Empty if there is none.
std::string describe_start_overlap(const Model& model, const Discretisation& mesh);

/// The name of the body or the obstacle that a part of the surfaces belongs to.
const std::string& name_of(const Model& model, const CollisionMesh::Part& part);

/// That of the obstacle or the body that a site's `body` meets.
const std::string& partner_name(const Model& model, const ContactSite& site);

/// The `Discretisation::retraction` that a scene with `contact.interference` needs. Throws InputError if an
/// overlap is too deep.
Points retraction_for_interference(const Model& model, const Discretisation& mesh, Notes& notes);

/// By node: the moves that clear the cloths from mesh files of what they slightly cross, with a note for each
/// cloth. Empty if the scene may start as it is, or if it is too tangled, which `check_overlap` then says.
Points garment_corrections(const Model& model, const Discretisation& mesh, Notes& notes);

}  // namespace slipstick
