#pragma once

#include <functional>

#include "geometry/remesh/draft.h"

namespace slipstick {

/// Applies an edit to the draft, or refuses it and returns false.
using TryEdit = std::function<bool(const Edit&)>;

struct MeshBounds {
  double least_width;  ///< m. Thinner faces are so stiff that they would set the cost of every solve.
  long max_faces;
};

/// Fits a draft to its metric (Narain, Samii and O'Brien 2012). It splits the edges that are longer than 1,
/// the longest first, and removes the vertices that can go without an edge above 0.9. In between it flips
/// edges towards the Delaunay mesh of the metric. False if splitting had to stop at `max_faces`.
bool fit_to_metric(const Draft& draft, const TryEdit& try_edit, const MeshBounds& bounds);

}  // namespace slipstick
