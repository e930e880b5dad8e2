// Sheets against convex shapes. Every vertex is tested. An edge or a face gets a candidate of its own where
// it comes closer to the shape than its boundary does.

#include "contact/detection/sheet_shape_candidates.h"

#include <cmath>

#include "contact/detection/flush_points.h"
#include "contact/detection/shape_sweep.h"
#include "contact/detection/thresholds.h"

namespace slipstick {
namespace {

/// An edge that sags by less than this many radii gets no candidate. The contacts at its ends then hold it
/// closely enough, and a third one would be nearly redundant.
constexpr double least_sag = 0.05;

/// A sheet that wraps a shape leaves a face's plane by at least half the angle that an edge subtends. Below
/// this part of that angle it is flat, and a shape that rolls over it must not drop between its vertices.
constexpr double flat_share = 0.15;

class SheetOnShape {
 public:
  SheetOnShape(const SweptMotion& swept, int obstacle, const CollisionMesh::Part& sheet, Detection& found)
      : swept_(swept),
        obstacle_(obstacle),
        sheet_(sheet),
        found_(found),
        sweep_(swept, obstacle, sheet, swept.start, swept.end) {}

  void run() {
    for (int node = sheet_.first_vertex; node < sheet_.first_vertex + sheet_.vertex_count; ++node) {
      if (!sweep_.is_far({&node, 1}, sheet_.radius)) examine({&node, 1}, false);
    }
    if (std::holds_alternative<Plane>(shape_)) return;
    sags_.assign(sheet_.edge_count, NAN);
    for (int edge = sheet_.first_edge; edge < sheet_.first_edge + sheet_.edge_count; ++edge)
      examine_edge(edge);
    for (int face = sheet_.first_face; face < sheet_.first_face + sheet_.face_count; ++face)
      examine_face(face);
  }

 private:
  using Path = ShapeSweep::Path;

  /// A feature's corners at one point of their paths, or else the midpoint of an edge.
  Simplex corners(std::span<const int> nodes, Vector3 Path::* when, bool at_midpoint) const {
    if (at_midpoint) return (sweep_.path_of(nodes[0]).*when + sweep_.path_of(nodes[1]).*when) / 2;
    return sweep_.corners(nodes, when);
  }

  /// Whether the neighbours of an edge's ends start within this sine of the plane of its face.
  bool is_flat(const Edge& edge, double sine) const {
    const auto start = [&](int node) -> const Vector3& { return sweep_.path_of(node).from; };
    const auto [a, b, c] = swept_.surfaces.faces[edge.faces[0]];
    const Vector3 normal = area_vector(start(a), start(b), start(c)).normalized();
    return std::ranges::all_of(edge.ends, [&](int end) {
      return std::ranges::all_of(swept_.surfaces.neighbours[end], [&](int other) {
        const Vector3 way = start(other) - start(end);
        return std::abs(normal.dot(way)) < sine * way.norm();
      });
    });
  }

  /// How much closer to the shape an edge's midpoint is than the mean of its ends, m. It is infinite unless
  /// the shape is smooth there, with a radius of at least the edge's length, and the sheet curves too.
  double measure_sag(const Edge& edge) const {
    const Path& a = sweep_.path_of(edge.ends[0]);
    const Path& b = sweep_.path_of(edge.ends[1]);
    const double length = (a.to - b.to).norm();
    if (length > sweep_.roundness(edge.ends)) return INFINITY;
    const double sag = (a.distance + b.distance) / 2 - distance(shape_, (a.to + b.to) / 2).value;
    // A chord's sag is an eighth of its length times the angle that it subtends.
    return is_flat(edge, flat_share * 8 * sag / length) ? INFINITY : sag;
  }

  double sag(int edge) {
    double& known = sags_[edge - sheet_.first_edge];
    if (std::isnan(known)) known = measure_sag(swept_.surfaces.topology.edges[edge]);
    return known;
  }

  /// On a gentle curve, the closest point of an edge runs from end to end at the slightest tilt, and a
  /// contact there would make the edge rock. So while the sag is within the sheet's radius, the contact is
  /// fixed at the midpoint. The adjoining faces then get no candidate, and sink in by at most a third of the
  /// sag.
  void examine_edge(int edge) {
    const std::array<int, 2>& ends = swept_.surfaces.topology.edges[edge].ends;
    if (sweep_.is_far(ends, sheet_.radius)) return;
    const double depth = sag(edge);
    if (depth > least_sag * sheet_.radius) examine(ends, depth <= sheet_.radius);
  }

  void examine_face(int face) {
    const Triangle& nodes = swept_.surfaces.faces[face];
    const auto sags_deeply = [&](int edge) { return sag(edge) > sheet_.radius; };
    if (!sweep_.is_far(nodes, sheet_.radius) &&
        std::ranges::any_of(swept_.surfaces.topology.face_edges[face], sags_deeply))
      examine(nodes, false);
  }

  /// Adds the candidate of a vertex, an edge or a face, if it has one.
  void examine(std::span<const int> nodes, bool at_midpoint) {
    double share = 1;
    bool is_released = false;
    for (const int node : nodes) {
      is_released = is_released || (swept_.offsets.released[node] && !std::holds_alternative<Plane>(shape_));
      share = std::min(share, swept_.offsets.thickness_shares(ContactOffsets::shape, node));
    }
    const double thickness = share * sheet_.radius;
    const Simplex from = corners(nodes, &Path::from, at_midpoint);
    const Simplex to = corners(nodes, &Path::to, at_midpoint);
    const Nearest at_end = nearest_point(shape_, to);
    if (is_released && (!may_push_released(sweep_.rotation() * at_end.plane.normal) ||
                        gap_at(at_end, from) - thickness < -sheet_.radius))
      return;
    found_.penetration.add(thickness - gap_at(at_end, to), 2 * sheet_.radius,
                           site_of(nodes, at_midpoint, at_end));
    // A sheet that only lies on an obstacle needs no flush contacts, and they would leave its pressure open.
    const bool is_pressed = swept_.has_rigid_shapes || share < 1;
    if (from.cols() > 1 && is_pressed && !is_released && examine_flush(nodes, from, to, thickness)) return;
    if (const auto meeting = sweep_.meet(from, to, at_end, sheet_.radius, thickness))
      add(nodes, at_midpoint, *meeting, thickness);
  }

  /// Adds the ends of a flush contact. True if the nearest point is among them.
  bool examine_flush(std::span<const int> nodes, const Simplex& from, const Simplex& to, double thickness) {
    const FlushPoints flush =
        flush_points(shape_, to, [&](const Nearest& point) { return gap_at(point, from) >= 0; }, true);
    const double move = (to - from).colwise().norm().maxCoeff();
    for (const auto& [nearest, feature] : flush.points) {
      const double gap = gap_at(nearest, to);
      if (nearest.weights.maxCoeff() > 1 - least_share ||
          gap - thickness > sweep_.margin(sheet_.radius, move, gap_at(nearest, from) - gap))
        continue;
      Candidate& candidate = add(nodes, false, {nearest}, thickness);
      candidate.site.key.back() = nobody - 1 - feature;
      candidate.derivation.is_flush = true;
    }
    return flush.has_nearest;
  }

  ContactSite site_of(std::span<const int> nodes, bool at_midpoint, const Nearest& nearest) const {
    ContactSite site{.body = sheet_.body};
    std::ranges::copy(nodes, site.nodes.begin());
    std::ranges::copy(at_midpoint ? Vector3(0.5, 0.5, 0) : nearest.weights, site.weights.begin());
    site.key = key_of(obstacle_, site.nodes, site.weights);
    return site;
  }

  Candidate& add(std::span<const int> nodes, bool at_midpoint, const ShapeSweep::Meeting& meeting,
                 double thickness) {
    const auto gap_when = [&](Vector3 Path::* when) {
      return gap_at(meeting.nearest, corners(nodes, when, at_midpoint)) - thickness;
    };
    const double slack = sheet_.tolerance + thickness_slack * sheet_.radius;
    return found_.candidates.emplace_back(Candidate{
        .site = site_of(nodes, at_midpoint, meeting.nearest),
        .normal = sweep_.rotation() * meeting.nearest.plane.normal,
        .start_gap = gap_when(&Path::from),
        .still_gap = gap_when(&Path::still),
        .thickness = thickness,
        .tolerance = sheet_.tolerance,
        .slack = slack,
        .last_slack = relaxed_slacks * slack,
        .derivation = {.time = meeting.time,
                       .clearance_slope = static_cast<float>(meeting.clearance / sheet_.radius),
                       .own_corners = static_cast<std::uint8_t>(nodes.size()),
                       .location = at_midpoint ? Derivation::Location::fixed : Derivation::Location::closest,
                       .is_swept = sweep_.is_swept()}});
  }

  const SweptMotion& swept_;
  int obstacle_;
  const CollisionMesh::Part& sheet_;
  Detection& found_;
  ShapeSweep sweep_;
  const Shape& shape_ = sweep_.shape();
  std::vector<double> sags_;  ///< By edge, m. NaN until it is needed.
};

}  // namespace

void find_sheets_on_shapes(const SweptMotion& swept, Detection& found) {
  for (int o = 0; o < std::ssize(swept.obstacles); ++o) {
    for (const CollisionMesh::Part& part : swept.surfaces.parts) {
      if (swept.obstacles[o].shape && part.is_sheet()) SheetOnShape(swept, o, part, found).run();
    }
  }
}

}  // namespace slipstick
