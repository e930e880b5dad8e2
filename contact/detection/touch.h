#pragma once

#include "contact/detection/site.h"
#include "geometry/mesh/mesh.h"

namespace slipstick {

/// Two things that may press on each other in a step, and the plane that keeps them apart. At the end of the
/// step its gap is `still_gap` + normal · (the site's sum of the nodes' moves).
struct Touch {
  ContactSite site;
  Vector3 normal;
  double start_gap;  ///< m, with the thickness taken off.
  double still_gap;  ///< The same at the end, if only the obstacle moves.
  double thickness;  ///< m, that the mid-surfaces keep between them.
  double tolerance;  ///< m: a smaller gap counts as zero.
  double slack;      ///< m: a greater error in the gap is worth another solve.

  double owed =
      0;  ///< m: a pair that is too close comes apart over several steps, and this is left for later ones.

  Triangle anchor{};  ///< On a mesh obstacle: three of its vertices, and their weights.
  Vector3 anchor_weights = Vector3::Zero();

  Vector3 force = Vector3::Zero();  ///< N, from the latest solve.
  bool pressed = false;

  bool is_on_shape() const { return site.obstacle() != nobody && anchor_weights.isZero(0); }
  double gap(const Points& move) const { return still_gap + normal.dot(site.sum(move)); }
};

/// Sorts by key. Of those with one key and about one normal, it keeps the one with the least gap.
void drop_repeats(std::vector<Touch>& touches, const Points& move);

}  // namespace slipstick
