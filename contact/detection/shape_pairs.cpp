#include "contact/detection/shape_pairs.h"

#include <Eigen/Geometry>

#include "contact/detection/thresholds.h"
#include "geometry/calculus/rotation.h"
#include "geometry/collision/box_tree.h"
#include "geometry/shapes/manifold.h"

namespace slipstick {
namespace {

// Lengths as parts of the pair's size, which is the diameter of the smaller rigid body.

/// A gap or an overlap up to this counts as closed. Rigid bodies cannot give way, so in a tight fit even
/// round-off would otherwise leave no solution. It is also the slack of a pair at rest.
constexpr double resting_overlap = 1e-6;

/// An overlap up to this shrinks only as the pair moves, since bodies that friction has wedged cannot be
/// pushed apart at all. A deeper one shrinks by this in each step. A faster recovery would add more kinetic
/// energy.
constexpr double recovered_overlap = 2.5e-4;

/// The last passes accept this overlap, and a deeper one is warned of.
constexpr double greatest_overlap = 2e-3;

/// A path collides if it goes this deep, and its time of impact is found to within the same.
constexpr double colliding_depth = 2e-5;

/// A point is listed within this, plus the part below of the pair's relative move.
constexpr double listing_gap = 0.01;
constexpr double listing_move_share = 0.5;

/// A flat face keeps the normal unless another direction separates the pair by this much more.
constexpr double face_preference = 1e-8;

/// A path is sampled at this part of the rigid body's inner radius, so that nothing passes through it.
constexpr double sampling_share = 0.25;
constexpr int most_samples = 1000;

class ShapePair {
 public:
  ShapePair(const SweptMotion& swept, const ObstaclePaths& obstacles, const RigidRules& rules,
            const RigidSweep& rigid, const ShapePartner& partner)
      : swept_(swept),
        obstacles_(obstacles),
        rules_(rules),
        rigid_(rigid),
        partner_(partner),
        size_(2 *
              std::min(rigid.body.radius, partner.rigid != nullptr ? partner.rigid->body.radius : INFINITY)),
        move_(relative_move()),
        closed_gap_(has_rim() || rules.is_static ? rigid.body.tolerance : resting_overlap * size_) {}

  void find(Detection& found) const {
    const Moment end = at(1);
    const double margin = swept_.reach.of(move_, greatest_overlap * size_) + listing_gap * size_ +
                          (listing_move_share + swept_.lead) * move_;
    if (end.apart.distance > std::max(margin, move_)) return;
    const Moment start = at(0);
    const std::optional<Moment> impact = find_impact(start, end);
    if (!impact && end.apart.distance > margin) return;
    const std::size_t first = found.candidates.size();
    add_points(start, impact ? *impact : end, margin, found);
    // A pair that keeps to the planes of its impact can still turn into each other after it.
    const auto is_kept = [&](const Candidate& one) {
      return one.gap(swept_.end) - one.normal.dot(one.site.sum(swept_.start)) > -one.last_slack;
    };
    if (impact && end.apart.distance < -greatest_overlap * size_ / 2 &&
        std::ranges::all_of(std::span(found.candidates).subspan(first), is_kept))
      add_points(start, end, margin, found);
  }

 private:
  struct Moment {
    double time;
    Convex one;
    Convex other;
    ConvexSeparation apart;
  };

  void add_points(const Moment& start, const Moment& met, double margin, Detection& found) const {
    const auto [normal, manifold] = manifold_at(met);
    for (const ManifoldPoint& point : manifold.points) {
      if (point.gap > margin) continue;
      Candidate& candidate = found.candidates.emplace_back(candidate_at(met, normal, point, manifold.area));
      const double deferred = deferred_part(candidate.start_gap, -start.apart.distance);
      candidate.deferred_gap = deferred;
      candidate.still_gap += deferred;
      candidate.start_gap = std::max(candidate.start_gap, start.apart.distance) + deferred;
      if (met.time == 1) found.penetration.add(-point.gap, greatest_overlap * size_, candidate.site);
    }
  }

  /// What is added to a point's linearised `gap` at the start, where the pair truly has that `overlap`.
  double deferred_part(double gap, double overlap) const {
    const double recovered = recovered_overlap * size_;
    const double kept = std::max({overlap - recovered, std::min(overlap - move_slack * move_, recovered),
                                  std::clamp(overlap, 0.0, resting_overlap * size_)});
    const double waiting =
        rules_.has_stalled && gap < 0 ? std::max(kept, std::min(-gap, greatest_overlap * size_ / 2)) : kept;
    return waiting - (gap + waiting < closed_gap_ ? std::max(gap + waiting, -closed_gap_) : 0);
  }

  /// The points on a rim follow its tilt, and any leeway would let it start to tip between them.
  bool has_rim() const {
    return std::holds_alternative<Cylinder>(*rigid_.path.shape) ||
           (partner_.path != nullptr && std::holds_alternative<Cylinder>(*partner_.path->shape));
  }

  Simplex face_at(double time) const {
    const Triangle& face = swept_.surfaces.faces[partner_.face];
    Matrix3 corners;
    if (const RigidSweep* mesh = partner_.rigid) {
      const Matrix3 arms = swept_.surfaces.rest(Eigen::indexing::all, face).colwise() -
                           (mesh->body.frame.centre - swept_.surfaces.origin);
      corners = (rotation_by(time * mesh->path.swing) * mesh->pose.rotation * arms).colwise() +
                mesh->path.centre_at(time);
    } else {
      corners = (1 - time) * obstacles_.start(Eigen::indexing::all, face) +
                time * obstacles_.end(Eigen::indexing::all, face);
    }
    return corners.leftCols(face[0] == face[1] ? 1 : face[1] == face[2] ? 2 : 3);
  }

  /// A bound on how far any points of the two that can meet move against each other, m.
  double relative_move() const {
    const ShapePath& own = rigid_.path;
    const double turning = own.swing.norm() * rigid_.body.radius;
    if (partner_.path == nullptr) {
      const Simplex moves = face_at(1) - face_at(0);
      return turning + (moves.colwise() - own.shift).colwise().norm().maxCoeff();
    }
    const ShapePath& other = *partner_.path;
    const double sliding = (own.shift - other.shift).norm();
    const double reach = (own.centre - other.centre).norm() + sliding + rigid_.body.radius;
    return turning + sliding + other.swing.norm() * std::min(reach, outer_radius(*other.shape));
  }

  Moment at(double time) const {
    Moment moment{time, rigid_.path.at(time)};
    if (partner_.path != nullptr) {
      moment.other = partner_.path->at(time);
    } else {
      moment.other.corners = face_at(time);
    }
    moment.apart = separate(moment.one, moment.other, face_preference * size_);
    return moment;
  }

  /// The moment at which the pair collides, if its end does not stand for that. It does if it is shallow and
  /// on the same side.
  std::optional<Moment> find_impact(const Moment& start, const Moment& end) const {
    if (end.other.as<Plane>() != nullptr) return std::nullopt;
    const double stride = sampling_share * inner_radius(*rigid_.path.shape);
    const double deep = std::min(0.0, start.apart.distance) - colliding_depth * size_;
    Moment clear = start;
    double hit = 0;
    while (hit == 0 && clear.time < 1) {
      const double time =
          clear.time + std::max(std::max(stride, clear.apart.distance) / move_, 1.0 / most_samples);
      Moment next = time < 1 ? at(time) : end;
      if (next.apart.distance < deep) {
        hit = next.time;
      } else {
        clear = std::move(next);
      }
    }
    if (hit == 0) return std::nullopt;
    const bool is_exact = rules_.has_restitution && start.apart.distance > colliding_depth * size_;
    const auto is_like_end = [&](const Moment& moment) {
      return !is_exact && end.apart.distance > -stride &&
             moment.apart.normal.dot(end.apart.normal) > same_side_cosine;
    };
    if (is_like_end(clear)) return std::nullopt;
    while ((hit - clear.time) * move_ > colliding_depth * size_) {
      Moment middle = at((clear.time + hit) / 2);
      if (middle.apart.distance < deep) {
        hit = middle.time;
      } else {
        clear = std::move(middle);
      }
    }
    return is_like_end(clear) ? std::nullopt : std::optional(std::move(clear));
  }

  /// Whether the normal lies in the cone of the triangle's vertex or edge that it touches.
  bool is_admissible(const NormalCones& cones, const Moment& met) const {
    const Triangle& face = swept_.surfaces.faces[partner_.face];
    const Vector3 heights = Matrix3(met.other.corners).transpose() * met.apart.normal;
    Index lowest = 0;
    Index highest = 0;
    heights.minCoeff(&lowest);
    heights.maxCoeff(&highest);
    if (lowest == highest) return true;
    const Index next = 3 - lowest - highest;
    const double length = (met.other.corners.col(highest) - met.other.corners.col(next)).norm();
    Vector3 push = -met.apart.normal;
    if (partner_.rigid != nullptr) push = rotation_by(-met.time * partner_.rigid->path.swing) * push;
    if (heights[highest] - heights[next] > ridge_leeway * length)
      return cones.is_in_vertex_cone(face[highest], push, ridge_leeway);
    return cones.is_in_edge_cone(swept_.surfaces.topology.face_edges[partner_.face][lowest], push,
                                 ridge_leeway);
  }

  /// Inside a mesh, a normal outside the cones would make a flat surface catch. The face's own takes its
  /// place.
  std::pair<Vector3, Manifold> manifold_at(const Moment& met) const {
    ManifoldRequest request{met.apart, size_};
    if (met.other.corners.cols() < 3)
      return {met.apart.normal, contact_manifold(met.one, met.other, request)};
    // A rigid mesh keeps the cones that it starts with, and turns them. Its vertices' chords would distort
    // them.
    const NormalCones cones(swept_.surfaces, obstacles_.start, obstacles_.end,
                            partner_.rigid != nullptr ? 0 : met.time);
    for (std::size_t k = 0; k < 3; ++k)
      request.goes_on[k] = !cones.is_ridge(swept_.surfaces.topology.face_edges[partner_.face][(k + 2) % 3]);
    const Simplex& x = met.other.corners;
    Vector3 outward = area_vector(x.col(0), x.col(1), x.col(2)).normalized();
    const bool is_behind = outward.dot(met.one.centre - x.col(0)) < 0;
    const bool is_closed = swept_.surfaces.part_of(swept_.surfaces.faces[partner_.face][0]).is_closed;
    if (is_behind && !is_closed) outward = -outward;
    const bool is_on_face = (outward - met.apart.normal).norm() < ridge_leeway;
    request.is_nearest = !is_on_face && is_admissible(cones, met) &&
                         (!is_closed || outward.dot(met.apart.normal) > -ridge_leeway);
    if (!request.is_nearest) request.separation.normal = outward;
    Manifold manifold = contact_manifold(met.one, met.other, request);
    std::erase_if(manifold.points, [&](const ManifoldPoint& point) {
      return !request.is_nearest && point.gap < met.apart.distance - greatest_overlap * size_;
    });
    return {request.separation.normal, std::move(manifold)};
  }

  /// A corner of the rigid body has the same key over every face of a mesh, and so has a vertex of the mesh.
  ContactKey key_at(int feature) const {
    ContactKey key{partner_.obstacle, rigid_.body.frame.first_node, nobody, nobody - 1 - feature, nobody};
    if (partner_.rigid != nullptr) key[2] = partner_.rigid->body.frame.first_node;
    if (partner_.face == nobody || feature < ManifoldPoint::other_corners) return key;
    if (feature < ManifoldPoint::crossings) {
      key[2] = swept_.surfaces.faces[partner_.face][feature - ManifoldPoint::other_corners];
      key[3] = nobody;
    } else {
      key[4] = nobody - 1 - partner_.face;
    }
    return key;
  }

  /// A flat side is pushed where its partner's point is, so that two bodies which move as one do not slip.
  Lever lever_at(const Moment& met, const Vector3& normal, const ManifoldPoint& point) const {
    std::vector<RigidShare> shares;
    LeverArms arms = rigid_.arms_at(point.place, -normal, met.time);
    if (const RigidSweep* other = partner_.rigid) {
      LeverArms others = other->arms_at(point.place - point.gap * normal, normal, met.time);
      const auto rank = [](const RigidSweep& side, const Vector3& outward) {
        return side.is_round_at(outward) ? 2 : std::get_if<Cylinder>(side.path.shape) == nullptr ? 1 : 0;
      };
      const int own_rank = rank(rigid_, -normal);
      const int other_rank = rank(*other, normal);
      const bool is_its_corner = point.feature / ManifoldPoint::other_corners == 1;
      const Vector3 apart = rigid_.path.centre_at(0.5) - other->path.centre_at(0.5);
      if (met.time == 1 && std::min(own_rank, other_rank) < 2) {
        if (other_rank > own_rank || (other_rank == own_rank && is_its_corner)) {
          arms.middle = others.middle - apart;
        } else {
          others.middle = arms.middle + apart;
        }
      }
      const LeverArms opposed{-others.middle, -others.end};
      shares.push_back({other, -1, opposed, opposed});
    }
    shares.push_back({&rigid_, 1, arms, arms});
    const Vector3& origin = swept_.surfaces.origin;
    Lever lever{.kind = Lever::Kind::between_shapes,
                .middle = origin + rigid_.path.centre_at(std::min(met.time, 0.5)) + arms.middle,
                .end = origin + point.place};
    add_shares(shares, rules_, lever);
    add_obstacle_turn(swept_, partner_.obstacle, rules_, lever);
    return lever;
  }

  /// Also sets the anchor on a mesh.
  Vector3 obstacle_move(const Moment& met, const Vector3& place, Candidate& candidate) const {
    if (partner_.rigid != nullptr) return Vector3::Zero();
    if (partner_.path != nullptr)
      return partner_.path->shift + partner_.path->swing.cross(place - met.other.centre);
    const Triangle& face = swept_.surfaces.faces[partner_.face];
    const Simplex& x = met.other.corners;
    candidate.anchor_weights =
        nearest_point(Sphere{0}, x.colwise() - (place + size_ * candidate.normal)).weights;
    for (std::size_t k = 0; k < 3; ++k)
      candidate.anchor[k] = face[k] - swept_.surfaces.part_of(face[0]).first_vertex;
    return (face_at(1) - face_at(0)) * candidate.anchor_weights.head(x.cols());
  }

  Candidate candidate_at(const Moment& met, const Vector3& normal, const ManifoldPoint& point,
                         double area) const {
    Lever lever = lever_at(met, normal, point);
    lever.area = partner_.face == nobody ? area : 0;
    lever.face = partner_.face;
    const int first = rigid_.body.frame.first_node;
    const double slack = rules_.is_static
                             ? rigid_.body.tolerance
                             : std::min(closed_gap_ + move_slack * move_, recovered_overlap * size_);
    Candidate candidate{.site = {.key = key_at(point.feature),
                                 .body = rigid_.body.body,
                                 .other_body = partner_.rigid != nullptr ? partner_.rigid->body.body : nobody,
                                 .nodes = {first, first + 1, first + 2, first + 3},
                                 .weights = {0.25, 0.25, 0.25, 0.25}},
                        .normal = normal,
                        .thickness = 0,
                        .tolerance = rigid_.body.tolerance,
                        .slack = slack,
                        .last_slack = greatest_overlap * size_ / 2,
                        .derivation = {.time = met.time}};
    double opening = 0;
    for (const auto& [node, weight] : lever.weights) {
      const RigidSweep& side = node >= first && node - first < frame_size ? rigid_ : *partner_.rigid;
      const Vector3 arm = side.pose.arms.col(node - side.body.frame.first_node);
      opening += weight * normal.dot(side.move.linear + side.move.angular.cross(arm));
    }
    const double closing = normal.dot(obstacle_move(met, point.place - point.gap * normal, candidate));
    candidate.start_gap = point.gap - met.time * (opening - closing);
    candidate.still_gap = candidate.start_gap - closing;
    candidate.site.lever = std::make_shared<const Lever>(std::move(lever));
    return candidate;
  }

  /// The sine within which a normal lies in a cone of a mesh. A hard surface has no skin to allow for.
  static constexpr double ridge_leeway = 1e-5;

  const SweptMotion& swept_;
  const ObstaclePaths& obstacles_;
  const RigidRules& rules_;
  const RigidSweep& rigid_;
  const ShapePartner& partner_;
  double size_;
  double move_;
  double closed_gap_;  ///< m
};

bool is_hard_mesh(const CollisionMesh::Part& part) {
  return part.face_count > 0 && (part.obstacle != nobody || part.rigid != nobody);
}

/// Around all that a rigid shape may be listed with.
BoxTree::Bounds listing_bounds(const SweptMotion& swept, const RigidSweep& rigid) {
  if (!rigid.body.shape) return {};
  const ShapePath& path = rigid.path;
  const double move = path.shift.norm() + path.swing.norm() * rigid.body.radius;
  const double reach = (1 + 2 * listing_gap) * rigid.body.radius +
                       (listing_move_share + swept.lead + swept.reach.moves) * move;
  const Vector3 end = path.centre_at(1);
  return {path.centre.cwiseMin(end).array() - reach, path.centre.cwiseMax(end).array() + reach};
}

}  // namespace

ObstaclePaths::ObstaclePaths(const SweptMotion& swept) {
  for (const Obstacle& obstacle : swept.obstacles) {
    const Pose before = obstacle.pose(swept.start_time);
    shapes.emplace_back(obstacle.shape ? &*obstacle.shape : nullptr, before.rotation,
                        (before.placed_centre - swept.surfaces.origin) + before.shift,
                        Twist{obstacle.pose(swept.end_time).shift - before.shift,
                              obstacle.motion.turn_between(swept.start_time, swept.end_time)});
  }
  if (std::ranges::none_of(swept.surfaces.parts, is_hard_mesh)) return;
  start = swept.surfaces.positions(swept.start, swept.obstacles, swept.start_time);
  end = swept.surfaces.positions(swept.end, swept.obstacles, swept.end_time);
}

void find_between(const SweptMotion& swept, const ObstaclePaths& obstacles, const RigidRules& rules,
                  const RigidSweep& rigid, const ShapePartner& partner, Detection& found) {
  ShapePair(swept, obstacles, rules, rigid, partner).find(found);
}

void find_between_shapes(const SweptMotion& swept, std::span<const RigidSweep> rigids,
                         const RigidRules& rules, Detection& found) {
  std::vector<BoxTree::Bounds> bounds;
  bounds.reserve(rigids.size());
  for (const RigidSweep& rigid : rigids) bounds.push_back(listing_bounds(swept, rigid));
  const BoxTree tree(bounds);
  const ObstaclePaths obstacles(swept);
  for (int r = 0; r < std::ssize(rigids); ++r) {
    if (!rigids[r].body.shape) continue;
    tree.for_each_in(bounds[r], [&](int other) {
      if (other > r && rigids[other].body.shape)
        find_between(swept, obstacles, rules, rigids[r], {&rigids[other], &rigids[other].path}, found);
    });
    for (int o = 0; o < std::ssize(obstacles.shapes); ++o) {
      if (obstacles.shapes[o].shape != nullptr)
        find_between(swept, obstacles, rules, rigids[r], {nullptr, &obstacles.shapes[o], o}, found);
    }
  }
  for (const CollisionMesh::Part& part : swept.surfaces.parts) {
    const RigidSweep* mesh = part.rigid != nobody ? &rigids[part.rigid] : nullptr;
    for (int f = part.first_face; is_hard_mesh(part) && f < part.first_face + part.face_count; ++f) {
      BoxTree::Bounds around;
      for (const int vertex : swept.surfaces.faces[f])
        around.extend(Vector3(obstacles.start.col(vertex))).extend(Vector3(obstacles.end.col(vertex)));
      tree.for_each_in(around, [&](int r) {
        find_between(swept, obstacles, rules, rigids[r], {mesh, nullptr, part.obstacle, f}, found);
      });
    }
  }
}

}  // namespace slipstick
