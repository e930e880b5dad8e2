#pragma once

#include "fem/adaptive/moving_draft.h"
#include "fem/cloth/sheet.h"

// Where a sheet tears, by the separating traction of Pfaff, Narain, de Joya and O'Brien (2014).
namespace slipstick {

/// The edge length that a tip asks for, over the finest. It is below 1, so that two rings of edges are that
/// fine.
inline constexpr double edge_at_tip = 0.25;

/// A point at `share` of the way along an edge.
using EdgePoint = Birth;

/// The cut through a vertex that is loaded most, for its strength.
struct Separation {
  int vertex = 0;
  double overload = 0;  ///< The traction over the strength. Far below 1, it is only a bound.
  double strain = 0;    ///< About that at which it breaks.
  double reach = 0;     ///< m: the mean length of the vertex's edges.
  bool is_tip = false;  ///< Of a notch or a tear.

  /// On the edges around the vertex. From a border, there is one.
  std::vector<EdgePoint> ends;
};

/// By vertex, on a draft without edits. Its faces' `field` is the stress of its strain limits, and
/// `curvatures` are a Shell's.
std::vector<Separation> find_separations(const MovingDraft& sheet, const MaterialOfFace& material_of,
                                         const Points& curvatures);

/// By vertex: how long its edges may be, for a tear to start or go on there as it would on the finest mesh.
std::vector<double> edges_for_tearing(std::span<const Separation> separations, double finest);

/// The overload that a vertex would show with the finest edges. At a tip it goes with their inverse root.
double foreseen_overload(const Separation& separation, double finest);

}  // namespace slipstick
