#include "fem/adaptive/tearing.h"

#include <Eigen/Geometry>
#include <algorithm>

#include "geometry/remesh/operations.h"

namespace slipstick {
namespace {

/// A cut that ends within this part of an edge from a vertex goes to that vertex.
constexpr double snapping_share = 0.1;

/// The stress around a tip is high too, but the tip gives way first.
constexpr double tip_precedence = 1.3;

class Tearer {
 public:
  Tearer(MovingDraft& sheet, const TearSettings& settings, const ApplyEdit& apply)
      : sheet_(sheet), draft_(sheet.draft()), settings_(settings), apply_(apply) {}

  bool cut(const Separation& separation) {
    std::vector<EdgePoint> points = separation.ends;
    for (EdgePoint& end : points) end = snapped(separation.vertex, end);
    if (!std::ranges::all_of(points,
                             [&](const EdgePoint& end) { return can_end_at(separation.vertex, end); }))
      return false;
    // A face that is nearly half of its fan may hold both ends.
    if (points.size() == 2 && points[0].from == points[1].from && points[0].to == points[1].to) return false;
    std::vector<int> ends;
    ends.reserve(points.size());
    for (const EdgePoint& point : points) ends.push_back(point.from == point.to ? point.from : split(point));
    part(separation.vertex, ends, separation);
    for (const int end : ends) {
      if (draft_.fan_at(end)) {
        tips.push_back(end);
      } else {
        part(end, {}, separation);
      }
    }
    return true;
  }

  std::vector<int> tips;

 private:
  bool is_border(int one, int other) const { return !draft_.across(draft_.find_side(one, other).value()); }

  /// A vertex is an edge from itself to itself.
  EdgePoint snapped(int vertex, const EdgePoint& end) const {
    const int nearer = end.share < 0.5 ? end.from : end.to;
    const int farther = end.from + end.to - nearer;
    if (settings_.may_split && std::min(end.share, 1 - end.share) > snapping_share) return end;
    if (!is_border(vertex, nearer)) return {nearer, nearer, 0};
    if (!settings_.may_split) return {farther, farther, 0};
    return {end.from, end.to, std::clamp(end.share, snapping_share, 1 - snapping_share)};
  }

  /// The two copies of a pinned vertex could never come apart.
  bool can_end_at(int vertex, const EdgePoint& end) const {
    if (end.from != end.to)
      return !(sheet_.is_held(end.from) && sheet_.is_held(end.to) && is_border(end.from, end.to));
    const std::optional<Fan> fan = draft_.fan_at(end.from);
    return !is_border(vertex, end.from) && (!sheet_.is_held(end.from) || (fan && fan->is_closed));
  }

  int split(const EdgePoint& point) {
    const Side side = draft_.find_side(point.from, point.to).value();
    apply_(plan_split(draft_, side, draft_.from(side) == point.from ? point.share : 1 - point.share), [] {});
    return static_cast<int>(draft_.vertices().size()) - 1;
  }

  /// Each new vertex steps back into its own faces, by a part of what the released strain will move it.
  void part(int vertex, std::span<const int> ends, const Separation& separation) {
    const Edit edit = plan_cut(draft_, vertex, ends);
    const double wanted =
        std::clamp(0.1 * separation.strain * separation.reach, 0.02 * settings_.opening, settings_.opening);
    apply_(edit, [&, copy = static_cast<int>(draft_.vertices().size())]() mutable {
      for (const Patch& patch : edit.patches) {
        const Vector3 way = way_inwards(patch, copy);
        sheet_.move(copy, std::min(wanted, 0.02 * way.norm()) * way.normalized());
        sheet_.set_leeway(copy++, settings_.leeway);
      }
    });
  }

  /// Halves the angle of a patch at its vertex, and is about as long as its edges.
  Vector3 way_inwards(const Patch& patch, int vertex) const {
    std::vector<double> angles{0};
    for (const DraftFace& face : patch.added) {
      const int k = face.corner_of(vertex);
      angles.push_back(angles.back() +
                       std::atan2(2 * area_of(face.places),
                                  -edge_of(face.places, (k + 1) % 3).dot(edge_of(face.places, (k + 2) % 3))));
    }
    const auto after = std::ranges::upper_bound(angles, angles.back() / 2);
    const DraftFace& face = patch.added[after - angles.begin() - 1];
    const int k = face.corner_of(vertex);
    const Vector2 first = edge_of(face.places, (k + 2) % 3);
    return sheet_.deformation(face) * (Eigen::Rotation2Dd(angles.back() / 2 - after[-1]) * first);
  }

  MovingDraft& sheet_;
  const Draft& draft_;
  const TearSettings& settings_;
  const ApplyEdit& apply_;
};

/// Marks the vertices up to three edges from one.
void mark_around(const Draft& draft, int vertex, std::vector<bool>& is_marked) {
  std::vector<int> reached{vertex};
  for (int ring = 0; ring < 3; ++ring) {
    for (const int inner : std::vector(reached)) {
      for (const int f : draft.faces_at(inner))
        reached.insert(reached.end(), draft.faces()[f].vertices.begin(), draft.faces()[f].vertices.end());
    }
    std::ranges::sort(reached);
    reached.erase(std::ranges::unique(reached).begin(), reached.end());
  }
  is_marked.resize(draft.vertices().size(), false);
  for (const int near : reached) is_marked[near] = true;
}

}  // namespace

std::optional<std::vector<int>> tear(MovingDraft& sheet, std::span<const Separation> separations,
                                     const TearSettings& settings, const ApplyEdit& apply) {
  const auto rank = [](const Separation* one) { return one->overload * (one->is_tip ? tip_precedence : 1); };
  std::vector<const Separation*> overloaded;
  for (const Separation& one : separations) {
    if (one.overload >= 1) overloaded.push_back(&one);
  }
  std::ranges::stable_sort(overloaded, std::greater(), rank);
  Tearer tearer(sheet, settings, apply);
  std::vector<bool> is_near_cut(separations.size(), false);
  double worst = 0;
  for (const Separation* one : overloaded) {
    // A new tear waits while a cut elsewhere may yet relieve it.
    if (is_near_cut[one->vertex] || (!one->is_tip && rank(one) < 0.95 * worst)) continue;
    std::vector<bool> with_this = is_near_cut;
    mark_around(sheet.draft(), one->vertex, with_this);
    if (!tearer.cut(*one)) continue;
    is_near_cut = std::move(with_this);
    worst = std::max(worst, rank(one));
  }
  if (worst == 0) return std::nullopt;
  return std::move(tearer.tips);
}

}  // namespace slipstick
