#pragma once

#include "geometry/remesh/draft.h"

// The edits of a draft. Each keeps it a surface without a turned face, and keeps its outlines and creases.
namespace slipstick {

/// A fold of more than this is a crease, rad.
inline constexpr double crease_angle = 0.6;

/// Puts a vertex on an edge, at `share` of the way along the side.
Edit plan_split(const Draft& draft, Side side, double share = 0.5);

/// Replaces an edge by the other diagonal of its two faces.
std::optional<Edit> plan_flip(const Draft& draft, Side side);

/// Merges the vertex of a fan into its neighbour `target`.
std::optional<Edit> plan_collapse(const Draft& draft, const Fan& fan, int target);

/// Merges both ends of an edge into its middle. They must be plain: with no outline and no fold at them.
std::optional<Edit> plan_merge(const Draft& draft, Side side);

/// Cuts along the edges from a vertex to `ends`. Each part of its faces gets a vertex of its own, and is a
/// patch. An end that lay on a border then joins two fans, and needs a cut without ends.
Edit plan_cut(const Draft& draft, int vertex, std::span<const int> ends);

}  // namespace slipstick
