#include "geometry/remesh/operations.h"

#include <algorithm>

namespace slipstick {
namespace {

bool is_kept(const Draft& draft, Side side) {
  return draft.is_outline(side) || std::abs(draft.fold_at(side)) > crease_angle;
}

bool is_upright(const DraftFace& face) {
  return area_of(face.places) > 1e-5 * edges_of(face.places).squaredNorm();
}

/// The edge by which an anticlockwise walk enters a corner, and the one by which it leaves.
Side first_spoke(Side corner) { return {corner.face, (corner.k + 2) % 3}; }
Side last_spoke(Side corner) { return {corner.face, (corner.k + 1) % 3}; }

using Sector = std::vector<Side>;

/// The parts of a fan between its borders and the spokes that `divides`.
template <class Divides>
std::vector<Sector> sectors_of(const Fan& fan, const Divides& divides) {
  const auto starts = [&](Side corner) { return divides(first_spoke(corner)); };
  auto corners = fan.corners;
  if (fan.is_closed) std::ranges::rotate(corners, std::ranges::find_if(corners, starts));
  std::vector<Sector> sectors;
  for (const Side corner : corners) {
    if (sectors.empty() || starts(corner)) sectors.emplace_back();
    sectors.back().push_back(corner);
  }
  return sectors;
}

/// Whether the two spokes that bound a sector are one line, which leads to `target`.
bool runs_through(const Draft& draft, const Sector& sector, int vertex, int target) {
  const Side first = first_spoke(sector.front());
  const Side last = last_spoke(sector.back());
  const DraftFace& one = draft.faces()[first.face];
  const DraftFace& other = draft.faces()[last.face];
  const PatternVertex& own = draft.vertices()[vertex];
  if (sector.size() < 2 || (draft.to(first) != target && draft.from(last) != target) ||
      one.side_tags[first.k] != own.tag || other.side_tags[last.k] != own.tag ||
      draft.is_outline(first) != draft.is_outline(last))
    return false;
  const Vector2 out = edge_of(one.places, first.k);
  const Vector2 in = edge_of(other.places, last.k);
  // No area changes hands when a crease is straightened.
  const double leeway = draft.is_outline(first) ? own.leeway : 0.03 * (in + out).norm();
  return in.dot(out) > 0 && std::abs(cross(in, out)) <= leeway * (in + out).norm();
}

/// The part of a sector's bounding line that lies beyond its vertex.
double share_ahead(const Draft& draft, const Sector& sector) {
  const auto length = [&](Side side) { return edge_of(draft.faces()[side.face].places, side.k).norm(); };
  return 1 / (1 + length(last_spoke(sector.back())) / length(first_spoke(sector.front())));
}

bool may_remove(const Draft& draft, const Fan& fan, std::span<const Sector> sectors, int vertex, int target) {
  const Side start = first_spoke(sectors.front().front());
  if (!is_kept(draft, start)) return draft.vertices()[vertex].tag == draft.faces()[start.face].tag;
  if (sectors.size() != (fan.is_closed ? 2U : 1U)) return false;
  // Where one side of a seam is gathered, the gathers must be even.
  if (fan.is_closed && draft.is_outline(start) &&
      std::abs(share_ahead(draft, sectors[0]) + share_ahead(draft, sectors[1]) - 1) > 1e-3)
    return false;
  return std::ranges::all_of(
      sectors, [&](const Sector& sector) { return runs_through(draft, sector, vertex, target); });
}

/// The link condition: two vertices may share no neighbour but the far corners of their edge's faces.
bool would_pinch(const Draft& draft, const Fan& fan, int target) {
  const auto is_far_corner = [&](int other) {
    return std::ranges::any_of(fan.corners, [&](Side corner) {
      return draft.faces()[corner.face].has(other) && draft.faces()[corner.face].has(target);
    });
  };
  return std::ranges::any_of(fan.corners, [&](Side corner) {
    return std::ranges::any_of(std::array{draft.from(corner), draft.to(corner)}, [&](int other) {
      return draft.find_side(other, target) && !is_far_corner(other);
    });
  });
}

}  // namespace

Edit plan_split(const Draft& draft, Side side, double share) {
  const Birth birth{draft.from(side), draft.to(side), share};
  Edit edit{{}, {birth}, draft.faces()[side.face].side_tags[side.k], false};
  for (const std::optional<Side>& wing : {std::optional(side), draft.across(side)}) {
    if (!wing) continue;
    const DraftFace& face = draft.faces()[wing->face];
    const int from = face.corner_of(birth.from);
    const int to = face.corner_of(birth.to);
    Patch& patch = edit.patches.emplace_back(Patch{{wing->face}, {face, face}});
    for (DraftFace* half = patch.added.data(); const int k : {from, to}) {
      half->vertices[k] = static_cast<int>(draft.vertices().size());
      half->places.col(k) = face.places.col(from) + share * (face.places.col(to) - face.places.col(from));
      (half++)->metric[k] = (1 - share) * face.metric[from] + share * face.metric[to];
    }
    inherit(draft.faces(), patch);
  }
  return edit;
}

std::optional<Edit> plan_flip(const Draft& draft, Side side) {
  const std::optional<Side> twin = draft.across(side);
  if (!twin || is_kept(draft, side)) return std::nullopt;
  const DraftFace& one = draft.faces()[side.face];
  const DraftFace& other = draft.faces()[twin->face];
  if (draft.find_side(one.vertices[side.k], other.vertices[twin->k])) return std::nullopt;
  Patch patch{{side.face, twin->face}, {one, other}};
  patch.added[0].set_corner((side.k + 2) % 3, other, twin->k);
  patch.added[1].set_corner((twin->k + 2) % 3, one, side.k);
  if (!std::ranges::all_of(patch.added, is_upright)) return std::nullopt;
  inherit(draft.faces(), patch);
  return Edit{{std::move(patch)}};
}

std::optional<Edit> plan_collapse(const Draft& draft, const Fan& fan, int target) {
  const int vertex = draft.faces()[fan.corners.front().face].vertices[fan.corners.front().k];
  const std::vector<Sector> sectors = sectors_of(fan, [&](Side spoke) { return is_kept(draft, spoke); });
  if (!may_remove(draft, fan, sectors, vertex, target) || would_pinch(draft, fan, target))
    return std::nullopt;
  Edit edit;
  for (const Sector& sector : sectors) {
    const auto has_target = [&](Side corner) { return draft.faces()[corner.face].has(target); };
    const DraftFace& source = draft.faces()[std::ranges::find_if(sector, has_target)->face];
    Patch& patch = edit.patches.emplace_back();
    for (const Side corner : sector) {
      patch.removed.push_back(corner.face);
      if (has_target(corner)) continue;
      DraftFace& face = patch.added.emplace_back(draft.faces()[corner.face]);
      face.set_corner(corner.k, source, source.corner_of(target));
      if (!is_upright(face)) return std::nullopt;
    }
  }
  for (Patch& patch : edit.patches) inherit(draft.faces(), patch);
  return edit;
}

std::optional<Edit> plan_merge(const Draft& draft, Side side) {
  const DraftFace& source = draft.faces()[side.face];
  const Birth birth{draft.from(side), draft.to(side), 0.5};
  const Side from{side.face, (side.k + 1) % 3};
  const Side to{side.face, (side.k + 2) % 3};
  const auto is_marked = [&](Side corner) {
    return draft.is_outline(first_spoke(corner)) || draft.fold_at(first_spoke(corner)) != 0;
  };
  Patch patch;
  for (const auto& [vertex, other] : {std::pair(birth.from, birth.to), std::pair(birth.to, birth.from)}) {
    const std::optional<Fan> fan = draft.fan_at(vertex);
    if (!fan || draft.vertices()[vertex].tag != source.tag || std::ranges::any_of(fan->corners, is_marked) ||
        would_pinch(draft, *fan, other))
      return std::nullopt;
    for (const Side corner : fan->corners) {
      if (std::ranges::count(patch.removed, corner.face) == 0) patch.removed.push_back(corner.face);
      if (draft.faces()[corner.face].has(other)) continue;
      DraftFace& face = patch.added.emplace_back(draft.faces()[corner.face]);
      face.vertices[corner.k] = static_cast<int>(draft.vertices().size());
      face.places.col(corner.k) = (source.places.col(from.k) + source.places.col(to.k)) / 2;
      face.metric[corner.k] = 0.5 * (source.metric[from.k] + source.metric[to.k]);
      if (!is_upright(face)) return std::nullopt;
    }
  }
  inherit(draft.faces(), patch);
  return Edit{{std::move(patch)}, {birth}, source.tag};
}

Edit plan_cut(const Draft& draft, int vertex, std::span<const int> ends) {
  Edit edit{.born_tag = draft.vertices()[vertex].tag, .reshapes = false};
  const auto is_cut = [&](Side spoke) { return std::ranges::count(ends, draft.to(spoke)) > 0; };
  for (std::vector<int> left(draft.faces_at(vertex).begin(), draft.faces_at(vertex).end()); !left.empty();) {
    const Fan fan = draft.fan_through({left.front(), draft.faces()[left.front()].corner_of(vertex)});
    for (const Sector& sector : sectors_of(fan, is_cut)) {
      Patch& patch = edit.patches.emplace_back();
      for (const Side corner : sector) {
        std::erase(left, corner.face);
        patch.removed.push_back(corner.face);
        patch.added.emplace_back(draft.faces()[corner.face]).vertices[corner.k] =
            static_cast<int>(draft.vertices().size() + edit.births.size());
      }
      edit.births.push_back({vertex, vertex, 0});
    }
  }
  return edit;
}

}  // namespace slipstick
