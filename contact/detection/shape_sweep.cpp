#include "contact/detection/shape_sweep.h"

#include <cmath>

#include "contact/detection/thresholds.h"

namespace slipstick {
namespace {

/// A feature is listed while its gap is below this many radii, even if it is not closing. A larger value
/// lists more contacts that stay open, and a smaller one misses more that then cost another solve.
constexpr double radius_margin = 1;

/// The quick rejection allows this many radii: one for the thickness, `radius_margin`, and one to spare.
constexpr double far_radii = 3;

/// A mid-surface counts as inside a shape from this depth on, in radii. It is above zero because a sheet may
/// start exactly on a shape.
constexpr double inside_depth = 0.01;

/// A feature comes round the shape if it starts behind the plane under its end by more than a radius plus
/// this fraction of its move. A feature that slides along a curved side also starts a little behind that
/// plane, and the more so the farther it moves.
constexpr double sliding_allowance = 0.1;

/// A feature that comes round is linearised when its distance falls to this fraction of the thickness. At the
/// full thickness, a feature that already rests on the shape would have its impact at time zero.
constexpr double round_impact_share = 0.5;

/// The radius of a shape's curved side, m. Zero if it has none.
struct Roundness {
  double operator()(const Plane& /*plane*/) const { return 0; }
  double operator()(const Box& /*box*/) const { return 0; }
  double operator()(const auto& round) const { return round.radius; }
};

/// Whether all corners are at least `least_gap` in front of the plane.
bool clears(const Face& plane, const Simplex& corners, double least_gap) {
  double least = INFINITY;
  for (Index k = 0; k < corners.cols(); ++k) least = std::min(least, plane.gap(corners.col(k)));
  return least >= least_gap;
}

}  // namespace

double far_distance(const SweptMotion& swept, double extent, double radius) {
  return (1 + approach_margin + swept.lead + 2 * swept.reach.moves) * extent +
         (far_radii + 2 * swept.extra_margin) * radius;
}

ShapeSweep::ShapeSweep(const SweptMotion& swept, int obstacle, const CollisionMesh::Part& part,
                       const Points& start, const Points& end)
    : shape_(*swept.obstacles[obstacle].shape),
      after_(swept.obstacles[obstacle].pose(swept.end_time)),
      first_node_(part.first_vertex),
      swept_(swept),
      paths_(part.vertex_count) {
  const Pose before = swept.obstacles[obstacle].pose(swept.start_time);
  const Matrix3 unspin = after_.rotation.transpose() * before.rotation;
  bool only_spins = static_cast<bool>(swept.obstacles[obstacle].motion.turn);
  for (const int node : part.outer_vertices) {
    const Vector3 rest = swept.surfaces.rest.col(node) + swept.surfaces.origin;
    Path& path = paths_[node - first_node_];
    path.from = before.to_local(rest, start.col(node));
    path.still = after_.to_local(rest, start.col(node));
    path.to = after_.to_local(rest, end.col(node));
    path.distance = distance(shape_, path.to).value;
    only_spins = only_spins && std::abs(distance(shape_, unspin * path.from).value -
                                        distance(shape_, path.from).value) <= part.tolerance;
  }
  // In the frame of a spinning shape a node moves on an arc, whose chord would cut into the shape. If the
  // spin changes no node's distance, as with a roller, it is left out of the paths.
  is_swept_ = !only_spins;
  if (is_swept_) return;
  for (const int node : part.outer_vertices) paths_[node - first_node_].from = unspin * path_of(node).from;
}

Simplex ShapeSweep::corners(std::span<const int> nodes, Vector3 Path::* when) const {
  Simplex x(3, std::ssize(nodes));
  for (Index k = 0; k < x.cols(); ++k) x.col(k) = path_of(nodes[k]).*when;
  return x;
}

// The swept feature lies within a ball around the end of its first corner, so none of its points is closer to
// the shape than that corner by more than the ball's radius.
bool ShapeSweep::is_far(std::span<const int> nodes, double radius) const {
  const Path& first = path_of(nodes.front());
  double extent = 0;
  for (const int node : nodes)
    extent = std::max(
        {extent, (path_of(node).to - first.to).squaredNorm(), (path_of(node).from - first.to).squaredNorm()});
  return first.distance > far_distance(swept_, std::sqrt(extent), radius);
}

double ShapeSweep::roundness(std::span<const int> nodes) const {
  const auto* cylinder = std::get_if<Cylinder>(&shape_);
  const auto is_off_side = [&](int node) {
    const Vector3& place = path_of(node).to;
    const double above_cap = std::abs(place.y()) - cylinder->length / 2;
    return above_cap > std::min(0.0, std::hypot(place.x(), place.z()) - cylinder->radius);
  };
  return cylinder != nullptr && std::ranges::any_of(nodes, is_off_side) ? 0 : std::visit(Roundness{}, shape_);
}

bool ShapeSweep::comes_round(const Simplex& from, const Simplex& to, const Nearest& at_end, double radius,
                             double kept) {
  return gap_at(at_end, from) - kept < -radius - sliding_allowance * (to - from).norm();
}

double ShapeSweep::margin(double radius, double move, double closing) const {
  return swept_.reach.moves * move + (radius_margin + 2 * swept_.extra_margin) * radius +
         (approach_margin + swept_.lead) * std::abs(closing);
}

// It takes the tangent plane under the end of the path. If the feature entered on another side of the shape,
// or came round from far behind that plane, it takes the plane at the time of impact instead.
std::optional<ShapeSweep::Meeting> ShapeSweep::meet(const Simplex& from, const Simplex& to,
                                                    const Nearest& at_end, double radius, double kept,
                                                    bool meets_at_impact) const {
  Meeting meeting{at_end};
  const auto gap_of = [&](const Simplex& x) { return gap_at(meeting.nearest, x) - kept; };
  const double inside = -inside_depth * radius;
  const bool is_from_behind = comes_round(from, to, at_end, radius, kept);
  if (is_from_behind || !clears(at_end.plane, from, inside) || !clears(at_end.plane, to, inside)) {
    const double clearance = is_from_behind ? round_impact_share * kept : inside;
    const auto time = time_of_approach(shape_, from, to, clearance);
    if (is_from_behind && !time) return std::nullopt;
    const Nearest met = time ? nearest_point(shape_, from + *time * (to - from)) : at_end;
    const bool has_sunk = meets_at_impact && met.is_interior && gap_at(at_end, to) < inside;
    if (is_from_behind || has_sunk || met.plane.normal.dot(at_end.plane.normal) < same_side_cosine ||
        !at_end.is_interior)
      meeting = {met, time.value_or(1), clearance};
  }
  const double move = swept_.reach.moves > 0 ? (to - from).colwise().norm().maxCoeff() : 0;
  if (!meeting.nearest.is_interior || gap_of(to) > margin(radius, move, gap_of(from) - gap_of(to)))
    return std::nullopt;
  return meeting;
}

}  // namespace slipstick
