#pragma once

#include "contact/detection/broad_phase.h"
#include "contact/detection/collision_mesh.h"

namespace slipstick {

/// Whether the surfaces are smooth or nearly parallel at the pair's points with these `weights`, so that
/// mortar contact holds them. Where an edge or a corner meets a face at a tilt, a mean gap says little about
/// the least one.
bool lie_face_to_face(const CollisionMesh& surfaces, const Points& positions, const FeaturePair& pair,
                      const PairWeights& weights);

}  // namespace slipstick
