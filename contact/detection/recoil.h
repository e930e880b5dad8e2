#pragma once

#include <optional>

#include "contact/detection/candidate.h"
#include "contact/detection/collision_mesh.h"

// A strained solid springs out wherever a contact is missing, and a predicted motion leaves many of its
// contacts open by a few skins.
namespace slipstick {

/// By vertex: how far a solid may spring out there, m. Zero on sheets and obstacles.
Vector recoils_of(const CollisionMesh& surfaces, const Points& positions);

/// A fence in the plane of a contact that pressed at the start of a step, where the nodes have this
/// `displacement`. The first solve then starts from the forces that held the solid. There is none unless the
/// contact holds a strained solid against a solid or a mesh obstacle at rest.
std::optional<Candidate> fence_against_recoil(const CollisionMesh& surfaces,
                                              std::span<const Obstacle> obstacles, const Points& displacement,
                                              const ContactSite& site, const Vector3& normal);

}  // namespace slipstick
