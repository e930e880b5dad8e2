// The edges and faces of solids against convex shapes. As between meshes, the inset surface tells which
// features meet, and the gap comes from the true surface wherever that shares a tangent plane with the shape.

#include "contact/detection/solid_shape_candidates.h"

#include <Eigen/Geometry>
#include <cmath>

#include "contact/detection/dent.h"
#include "contact/detection/flush_points.h"
#include "contact/detection/normal_cones.h"
#include "contact/detection/shape_sweep.h"
#include "contact/detection/thresholds.h"

namespace slipstick {
namespace {

/// On a round shape, a feature counts as short if its edges are below this fraction of the radius. The shape
/// then bulges between its vertices by at most 4% of its length, so they keep it from passing through.
constexpr double short_share = 0.25;

/// The fractions of the skin in a candidate's `slack` and `last_slack`. The second keeps the inset surface
/// outside the shape.
constexpr double feature_slack = 0.02;
constexpr double last_feature_slack = 0.5;

/// The depth of a dent is only an estimate, so this fraction of it joins both.
constexpr double dent_slack = 0.25;

/// A side may lie flush on an edge while its normal is outside the edge's cone by this sine. The front of a
/// box that slides over a flat face is far beyond that.
constexpr double flush_leeway = 0.05;

/// Whether points that lie at most this far along each axis of a box are well within the rim of one side.
bool is_within_rim(const Box& box, const Vector3& farthest, double skin) {
  return (farthest.array() + CollisionMesh::longest_inset * skin < box.size.array() / 2).count() >= 2;
}

/// The positions of the true surfaces at both ends of the motion.
struct SurfaceMotion {
  explicit SurfaceMotion(const SweptMotion& swept)
      : start(swept.surfaces.positions(swept.start, swept.obstacles, swept.start_time)),
        end(swept.surfaces.positions(swept.end, swept.obstacles, swept.end_time)) {}

  Points start;
  Points end;
};

/// The positions of the inset surfaces, and their displacements from the nodes' rest positions.
struct InsetMotion {
  InsetMotion(const SweptMotion& swept, const SurfaceMotion& surface)
      : start_inset(swept.inset(surface.start)),
        end_inset(swept.inset(surface.end)),
        start(swept.start + (start_inset - surface.start).leftCols(swept.start.cols())),
        end(swept.end + (end_inset - surface.end).leftCols(swept.end.cols())) {}

  Points start_inset;
  Points end_inset;
  Points start;
  Points end;
};

/// Most solids stay far from most shapes, so these are made on demand.
class Motions {
 public:
  explicit Motions(const SweptMotion& swept) : swept_(swept) {}

  const SurfaceMotion& surface() { return surface_ ? *surface_ : surface_.emplace(swept_); }
  const InsetMotion& inset() { return inset_ ? *inset_ : inset_.emplace(swept_, surface()); }

 private:
  const SweptMotion& swept_;
  std::optional<SurfaceMotion> surface_;
  std::optional<InsetMotion> inset_;
};

/// The box around a solid's surface at both ends of the motion, and its thickest skin, m.
struct MotionBounds {
  MotionBounds(const SweptMotion& swept, const CollisionMesh::Part& part) {
    for (const int node : part.outer_vertices) {
      const Vector3 rest = swept.surfaces.rest.col(node);
      box.extend(Vector3(rest + swept.start.col(node))).extend(Vector3(rest + swept.end.col(node)));
      skin = std::max(skin, swept.surfaces.skins[node]);
    }
  }

  Eigen::AlignedBox3d box;
  double skin = 0;
};

/// Whether no edge or face of a solid can need a candidate, judged by the `bounds` of its motion. That is so
/// far from the shape, and over the middle of one side of a box, as beside a wall.
bool needs_only_vertices(const SweptMotion& swept, const Obstacle& obstacle,
                         const Eigen::AlignedBox3d& bounds, double skin) {
  Eigen::AlignedBox3d local;
  for (const double time : {swept.start_time, swept.end_time}) {
    const Pose pose = obstacle.pose(time);
    const Vector3 middle = pose.to_local(swept.surfaces.origin, bounds.center());
    const Vector3 half = pose.rotation.transpose().cwiseAbs() * bounds.sizes() / 2;
    local.extend(middle - half).extend(middle + half);
  }
  if (const auto* box = std::get_if<Box>(&*obstacle.shape)) {
    const Vector3 farthest = local.min().cwiseAbs().cwiseMax(local.max().cwiseAbs());
    if (is_within_rim(*box, farthest, skin)) return true;
  }
  const double diagonal = local.diagonal().norm();
  return distance(*obstacle.shape, local.center()).value - diagonal / 2 > far_distance(swept, diagonal, skin);
}

class SolidOnShape {
 public:
  SolidOnShape(const SweptMotion& swept, int obstacle, const CollisionMesh::Part& solid, Motions& motions,
               Detection& found)
      : swept_(swept),
        surfaces_(swept.surfaces),
        obstacle_(obstacle),
        solid_(solid),
        motions_(motions),
        found_(found),
        surface_(swept, obstacle, solid, swept.start, swept.end) {}

  void run() {
    for (int e = solid_.first_edge; e < solid_.first_edge + solid_.edge_count; ++e)
      examine(surfaces_.topology.edges[e].ends, e);
    for (const Triangle& face : std::span(surfaces_.faces).subspan(solid_.first_face, solid_.face_count))
      examine(face, nobody);
  }

 private:
  using Path = ShapeSweep::Path;

  /// What a candidate's gap is measured from.
  struct Clearance {
    double kept = 0;  ///< The distance from the shape at which the gap is zero, m.
    bool uses_inset = false;
    bool uses_dent = false;
  };

  /// For a short feature, a bound on how far the shape bulges between its vertices, m.
  std::optional<double> bulge_if_short(std::span<const int> nodes) const {
    double longest = 0;
    for (std::size_t k = 0; k < nodes.size(); ++k) {
      const Vector3 edge = surfaces_.rest.col(nodes[k]) - surfaces_.rest.col(nodes[(k + 1) % nodes.size()]);
      longest = std::max(longest, edge.norm());
    }
    const double radius = surface_.roundness(nodes);
    if (longest > short_share * radius) return std::nullopt;
    // An equilateral triangle sags by a sixth of this square over the radius. The rest allows for stretching.
    return longest * longest / (4 * radius);
  }

  /// Whether the feature stays over one flat face of the shape, well within its rim. Its vertices then hold
  /// it.
  bool is_over_one_face(std::span<const int> nodes, double skin) const {
    const double rim = CollisionMesh::longest_inset * skin;
    Vector3 farthest = Vector3::Zero();
    double off_axis = 0;
    for (const int node : nodes) {
      for (const Vector3& place : {surface_.path_of(node).from, surface_.path_of(node).to}) {
        farthest = farthest.cwiseMax(place.cwiseAbs());
        off_axis = std::max(off_axis, Vector2(place.x(), place.z()).norm());
      }
    }
    if (const auto* cylinder = std::get_if<Cylinder>(&shape_))
      return off_axis + rim < cylinder->radius && surface_.roundness(nodes) == 0;
    const auto* box = std::get_if<Box>(&shape_);
    return box != nullptr && is_within_rim(*box, farthest, skin);
  }

  const ShapeSweep& inset() {
    if (!inset_) inset_.emplace(swept_, obstacle_, solid_, motions_.inset().start, motions_.inset().end);
    return *inset_;
  }

  /// Whether the normal cone of an edge holds a normal in the shape's frame. A face always passes.
  bool admits(int edge, const Vector3& normal, double time, bool of_inset,
              double leeway = cone_leeway) const {
    const NormalCones cones(surfaces_, of_inset ? motions_.inset().start_inset : motions_.surface().start,
                            of_inset ? motions_.inset().end_inset : motions_.surface().end, time);
    return edge == nobody || cones.is_in_edge_cone(edge, surface_.rotation() * normal, leeway);
  }

  /// The tangent plane that the true feature shares with the shape, if it has one near the inset's.
  std::optional<Nearest> common_plane(std::span<const int> nodes, int edge,
                                      const ShapeSweep::Meeting& meeting, double skin) const {
    const Nearest& guide = meeting.nearest;
    const Simplex x = (1 - meeting.time) * surface_.corners(nodes, &Path::from) +
                      meeting.time * surface_.corners(nodes, &Path::to);
    // A nearest point needs some distance, so the feature is moved out along the normal.
    Nearest nearest =
        nearest_point(shape_, x.colwise() + (skin + std::max(0.0, -gap_at(guide, x))) * guide.plane.normal);
    const bool is_at_corner = edge != nobody && std::holds_alternative<Box>(shape_) &&
                              curving_at(shape_, nearest.plane.normal).flats.empty();
    if (!nearest.is_interior || is_at_corner || nearest.plane.normal.dot(guide.plane.normal) < plane_cosine ||
        (nearest.weights - guide.weights).lpNorm<Eigen::Infinity>() > weight_shift_limit ||
        !admits(edge, nearest.plane.normal, meeting.time, false))
      return std::nullopt;
    return nearest;
  }

  /// `edge` is the number of the feature if it is an edge, and else `nobody`.
  void examine(std::span<const int> nodes, int edge) {
    double skin = INFINITY;
    for (const int node : nodes) skin = std::min(skin, surfaces_.skins[node]);
    if (surface_.is_far(nodes, skin)) return;
    if (const auto bulge = bulge_if_short(nodes)) {
      examine_short(nodes, edge, skin, *bulge);
    } else if (!is_over_one_face(nodes, skin) && !examine_flush(nodes, edge, skin)) {
      examine_long(nodes, edge, skin);
    }
  }

  /// Adds the ends of a flush contact, if either side is rigid. True if the nearest point is among them.
  bool examine_flush(std::span<const int> nodes, int edge, double skin) {
    if (!swept_.has_rigid_shapes && solid_.rigid == nobody) return false;
    const Simplex from = surface_.corners(nodes, &Path::from);
    const Simplex to = surface_.corners(nodes, &Path::to);
    const double move = (to - from).colwise().norm().maxCoeff();
    const FlushPoints flush = flush_points(shape_, to, [&](const Nearest& point) {
      return gap_at(point, from) >= -CollisionMesh::longest_inset * skin &&
             admits(edge, point.plane.normal, 1, false, flush_leeway);
    });
    for (const auto& [nearest, feature] : flush.points) {
      const double gap = gap_at(nearest, to);
      if (gap > surface_.margin(skin, move, gap_at(nearest, from) - gap)) continue;
      const std::size_t count = found_.candidates.size();
      add(nodes, nearest, 1, skin, {});
      if (found_.candidates.size() == count) continue;
      found_.candidates.back().site.key.back() = nobody - 1 - feature;
      found_.candidates.back().derivation.is_flush = true;
      found_.penetration.add(-gap, CollisionMesh::longest_inset * skin, site_of(nodes, nearest));
    }
    return flush.has_nearest;
  }

  /// The vertices guard a short feature against crossing, so it needs no inset and no time of impact.
  void examine_short(std::span<const int> nodes, int edge, double skin, double bulge) {
    const Simplex from = surface_.corners(nodes, &Path::from);
    const Simplex to = surface_.corners(nodes, &Path::to);
    Vector3 distances = Vector3::Zero();
    for (Index k = 0; k < to.cols(); ++k) distances[k] = surface_.path_of(nodes[k]).distance;
    const double move = (to - from).norm();
    if (distances.head(to.cols()).minCoeff() - bulge > surface_.margin(skin, move, move)) return;

    const Nearest nearest = nearest_point(shape_, to);
    if (!nearest.is_interior || ShapeSweep::comes_round(from, to, nearest, skin, -bulge) ||
        !admits(edge, nearest.plane.normal, 1, false))
      return;
    const Dent dent(surfaces_, motions_.surface().start, nodes);
    const double depth = dent.depth(nearest.weights);
    const double gap = gap_at(nearest, to) + depth;
    const bool is_held_by_vertices = gap >= distances.dot(nearest.weights);
    if (is_held_by_vertices ||
        gap > surface_.margin(skin, move, gap_at(nearest, from) - gap_at(nearest, to)) ||
        dent.outward(nearest.weights).dot(surface_.rotation() * nearest.plane.normal) >= 0)
      return;
    add(nodes, nearest, 1, skin, {.kept = -depth, .uses_dent = depth > 0});
    if (gap >= 0) return;
    // What the motion has dented is no penetration.
    const double deepened = Dent(surfaces_, motions_.surface().end, nodes).depth(nearest.weights) - depth;
    found_.penetration.add(-gap - std::max(0.0, deepened), bulge + skin, site_of(nodes, nearest));
  }

  void examine_long(std::span<const int> nodes, int edge, double skin) {
    const Simplex from = inset().corners(nodes, &Path::from);
    const Simplex to = inset().corners(nodes, &Path::to);
    // On a sharp ridge the plane is the feature's own. One that has sprung up through the ridge is turned far
    // from where it will rest, and solves with that plane would swing between the two sides of a dent.
    const bool is_sharp = surface_.roundness(nodes) == 0;
    const auto meeting = inset().meet(from, to, nearest_point(shape_, to), skin, skin, is_sharp);
    if (!meeting) return;
    // A scene may start with a shape between the vertices, as with a shaft in a hole of few facets. Pushing
    // it out would make that a press fit.
    if (const Nearest at_start = nearest_point(shape_, from); gap_at(at_start, from) < 0) {
      const double depth = skin - distance(shape_, from * at_start.weights.head(from.cols())).value;
      // The chords of a hollow surface that wraps the shape lie inside it, though that surface does not.
      const double sag = Dent(surfaces_, motions_.surface().start, nodes).depth(at_start.weights);
      if (at_start.is_interior && depth > sag) found_.penetration.add_unheld(depth, site_of(nodes, at_start));
      return;
    }

    const auto hold = [&](const ShapeSweep& sweep, const Nearest& nearest, const Clearance& clearance) {
      add(nodes, nearest, meeting->time, skin, clearance);
      if (meeting->time < 1) return;
      found_.penetration.add(clearance.kept - gap_at(nearest, sweep.corners(nodes, &Path::to)),
                             CollisionMesh::longest_inset * skin, site_of(nodes, nearest));
    };
    if (const auto plane = common_plane(nodes, edge, *meeting, skin)) {
      hold(surface_, *plane, {});
      return;
    }
    const double gap = gap_at(meeting->nearest, to);
    if (gap >= inset_listing_share * skin) return;
    if ((gap < 0 && swept_.constrains_all_crossings) ||
        admits(edge, meeting->nearest.plane.normal, meeting->time, true)) {
      hold(inset(), meeting->nearest, {.kept = inset_contact_share * skin, .uses_inset = true});
    } else if (gap < 0) {
      found_.enters_shape = true;
    }
  }

  /// A key with one vertex belongs to that vertex's own contact, so this one has at least two.
  ContactKey key_for(const ContactSite& site) const {
    std::array<double, 4> weights = site.weights;
    std::ranges::sort(weights, std::greater());
    const double second = weights[1];
    std::ranges::transform(site.weights, weights.begin(),
                           [&](double weight) { return weight >= second && weight > 0 ? 1 : weight; });
    return key_of(obstacle_, site.nodes, weights);
  }

  ContactSite site_of(std::span<const int> nodes, const Nearest& nearest) const {
    ContactSite site{.body = solid_.body};
    std::ranges::copy(nodes, site.nodes.begin());
    std::ranges::copy(nearest.weights, site.weights.begin());
    site.key = key_for(site);
    return site;
  }

  void add(std::span<const int> nodes, const Nearest& nearest, double time, double skin,
           const Clearance& clearance) {
    if (nearest.weights.maxCoeff() > 1 - zero_weight) return;
    const auto [kept, uses_inset, uses_dent] = clearance;
    const ShapeSweep& sweep = uses_inset ? *inset_ : surface_;
    const ContactSite site = site_of(nodes, nearest);
    const double least_slack = solid_.tolerance + (uses_dent ? -dent_slack * kept : 0);

    const Simplex from = sweep.corners(nodes, &Path::from);
    const double overlap = kept - distance(shape_, from * nearest.weights.head(from.cols())).value;
    const double deferred = std::max(0.0, overlap - overlap_recovery_share * skin);
    found_.candidates.push_back(
        {.site = site,
         .normal = sweep.rotation() * nearest.plane.normal,
         .start_gap = gap_at(nearest, from) - kept + deferred,
         .still_gap = gap_at(nearest, sweep.corners(nodes, &Path::still)) - kept + deferred,
         .thickness = 0,
         .tolerance = solid_.tolerance,
         .slack = least_slack + (uses_inset ? inset_skin_slack : feature_slack) * skin,
         .last_slack = least_slack + last_feature_slack * skin,
         .deferred_gap = deferred,
         .derivation = {.time = time,
                        .own_corners = static_cast<std::uint8_t>(nodes.size()),
                        .location = Derivation::Location::closest,
                        .datum = deferred > 0 ? Derivation::Datum::start_gap : Derivation::Datum::thickness,
                        .uses_inset = uses_inset,
                        .uses_dent = uses_dent && deferred == 0,
                        .is_swept = sweep.is_swept()}});
  }

  const SweptMotion& swept_;
  const CollisionMesh& surfaces_;
  int obstacle_;
  const CollisionMesh::Part& solid_;
  Motions& motions_;
  Detection& found_;
  ShapeSweep surface_;
  const Shape& shape_ = surface_.shape();
  std::optional<ShapeSweep> inset_;
};

}  // namespace

void find_solids_on_shapes(const SweptMotion& swept, Detection& found) {
  Motions motions(swept);
  for (const CollisionMesh::Part& part : swept.surfaces.parts) {
    if (part.body == nobody || !part.is_closed || (swept.has_rigid_shapes && part.rigid != nobody)) continue;
    std::optional<MotionBounds> bounds;
    for (int o = 0; o < std::ssize(swept.obstacles); ++o) {
      const Obstacle& obstacle = swept.obstacles[o];
      if (!obstacle.shape || std::holds_alternative<Plane>(*obstacle.shape)) continue;
      if (!bounds) bounds.emplace(swept, part);
      if (!needs_only_vertices(swept, obstacle, bounds->box, bounds->skin))
        SolidOnShape(swept, o, part, motions, found).run();
    }
  }
}

}  // namespace slipstick
