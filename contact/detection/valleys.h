#pragma once

#include "contact/detection/broad_phase.h"
#include "contact/detection/collision_mesh.h"

namespace slipstick {

/// A face that rises from the one on which a vertex lies.
struct ValleySide {
  FeaturePair pair;  ///< Of that vertex and this face.
  Vector3 normal;    ///< The face's, into the valley.
};

/// The far sides of the valleys before which the vertex of `floor` lies, up to `reach` (m) away. `up` is the
/// normal of its face, on the vertex's side. Sides in one plane are given once.
///
/// In a tube, the planes under a squeezed solid's vertices form a pinwheel. With those alone, a solve would
/// twist the solid to let it expand. The planes of these sides close the gaps.
std::vector<ValleySide> find_valley_sides(const CollisionMesh& surfaces, const Points& positions,
                                          const FeaturePair& floor, const Vector3& up, double reach);

}  // namespace slipstick
