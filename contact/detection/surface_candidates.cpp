// The narrow phase between triangle meshes, on vertex-face and edge-edge pairs (Provot 1997; Bridson, Fedkiw
// and Anderson 2002). Those papers answer each collision with an impulse. Here each pair becomes a linearised
// constraint of the step's contact problem.
//
// A pair that stays clear is linearised at the end of the swept motion, so that its gap there is exact. A
// pair that would penetrate deeply is linearised at its time of impact, while its features are still on the
// right sides of each other. All distances in this file are those of the inset surfaces.

#include "contact/detection/surface_candidates.h"

#include <cmath>
#include <numbers>

#include "contact/detection/first_crossings.h"
#include "contact/detection/pair_linearisation.h"
#include "contact/detection/thresholds.h"
#include "contact/detection/valleys.h"
#include "geometry/collision/continuous.h"
#include "geometry/mesh/buckets.h"

namespace slipstick {
namespace {

/// A pair is listed while its gap is below these fractions of its thickness and its skin, even if it is not
/// closing. The solve may still bring it together, and a missed pair costs another solve. Larger values list
/// more contacts that stay open. The skin is far thinner than an element, so it affords the larger fraction.
constexpr double thickness_margin = 0.5;
constexpr double skin_margin = 1.5;

// A strained solid springs out wherever a contact is missing, and a predicted motion leaves many of its
// contacts open by a few skins. So its pairs are listed farther out: by the first part of the most that an
// edge there is stretched or shortened, up to the second part of their relative move, and up to so many
// skins.
constexpr double recoil_share = 0.3;
constexpr double recoil_move_share = 0.5;
constexpr double most_recoil_skins = 50;

/// Such a solid also slides far along an obstacle where that lets it expand. The valleys within this multiple
/// of the first part above hold it.
constexpr double valley_recoils = 20;

/// A pair that is linearised again at the start of the motion must be within this many contact distances
/// there. A pair from farther away says little about where the features will meet.
constexpr double start_reach = 1.5;

/// The distance that defines a time of impact: the lesser of two fractions. The second keeps a pair that
/// starts close from having its impact at time zero.
struct ImpactDistance {
  double of_contact_distance;
  float of_start_distance;
};

/// A pair that loses half its distance counts as deep. At that time its closest points still give a
/// well-defined normal, while at the end of the motion they may have changed sides.
constexpr ImpactDistance deep{0.5, 0.5};

/// A pair that comes this close counts as crossing. The distance is above zero so that an accepted step
/// leaves the next one a direction between the features. Larger values reject more steps that cross nothing.
constexpr ImpactDistance crossed{0.02, 0.25};

/// Whether a pair gets deep during the motion, and then also crosses.
enum class Impact : std::uint8_t { none, near_miss, crossing };

/// The width of a half circle over its length.
constexpr double fold_chord = 2 * std::numbers::inv_pi;

/// Two features lie in one sheet at rest if the line between them leaves it by less than this sine (30°).
constexpr double in_sheet_sine = 0.5;

/// Features that are nearer at rest than this part of the least height of a face are the lips of a cut.
constexpr double least_fold_share = 0.5;

/// Behind mortar contact, the inset surfaces count as touching at this part of their skins. The true surfaces
/// may overlap by the rest.
constexpr double guard_skin_share = 0.15;

/// Ties between candidates go by their order, which must not depend on how the pairs were found.
std::vector<PairResult*> in_order(ByTask<PairResult>& results, int vertex_count) {
  std::vector<std::pair<int, PairResult*>> numbered;
  for (std::vector<PairResult>& some : results) {
    for (PairResult& result : some) {
      const bool is_of_edges = result.pair.kind == PairKind::edge_edge;
      numbered.emplace_back(result.pair.features[0] + (is_of_edges ? vertex_count : 0), &result);
    }
  }
  return Buckets<PairResult*>(numbered).sorted_by(
      [](const PairResult* result) { return std::pair(result->pair.features[1], result->time); });
}

/// Whether all of a pair's vertices lie on the faces around one vertex.
bool lies_in_fan(const CollisionMesh& surfaces, const FeaturePair& pair) {
  const auto is_centre = [&](int centre) {
    return std::ranges::all_of(pair.vertices, [&](int vertex) {
      return vertex == centre || std::ranges::count(surfaces.neighbours[centre], vertex) > 0;
    });
  };
  return &surfaces.part_of(pair.vertices[0]) == &surfaces.part_of(pair.vertices[3]) &&
         (is_centre(pair.vertices[0]) ||
          std::ranges::any_of(surfaces.neighbours[pair.vertices[0]], is_centre));
}

/// By vertex, m. Zero on sheets and obstacles.
Vector recoils_of(const CollisionMesh& surfaces, const Points& positions) {
  Vector recoils = Vector::Zero(positions.cols());
  for (const CollisionMesh::Part& part : surfaces.parts) {
    if (part.body == nobody || part.is_sheet()) continue;
    for (const Edge& edge : std::span(surfaces.topology.edges).subspan(part.first_edge, part.edge_count)) {
      const auto length = [&](const Points& x) { return (x.col(edge.ends[0]) - x.col(edge.ends[1])).norm(); };
      const double recoil = recoil_share * std::abs(length(positions) - length(surfaces.rest));
      for (const int vertex : edge.ends) recoils[vertex] = std::max(recoils[vertex], recoil);
    }
  }
  return recoils.cwiseMin(most_recoil_skins * surfaces.skins);
}

class NarrowPhase {
 public:
  NarrowPhase(const SweptMotion& swept, const Points& start, const Points& end)
      : swept_(swept),
        surfaces_(swept.surfaces),
        positions_{surfaces_,
                   start,
                   end,
                   swept.is_pinned,
                   swept.leaning,
                   swept.inset(start),
                   swept.inset(end),
                   swept.recovery_share},
        recoils_(recoils_of(surfaces_, positions_.start)) {}

  /// Examines the pairs below these roots of the hierarchy whose boxes may meet. The results are in no
  /// particular order.
  ByTask<PairResult> search(std::vector<Bvh::Branches> roots) const {
    // Each vertex's box grows by its own part of the contact distance and of the margin in `examine`.
    Vector resting_reach = (1 + skin_margin) * surfaces_.skins;
    for (const CollisionMesh::Part& part : surfaces_.parts)
      resting_reach.segment(part.first_vertex, part.vertex_count).array() +=
          (1 + thickness_margin + 2 * swept_.extra_margin) * part.radius;
    const Vector moves = (positions_.end - positions_.start).colwise().norm();
    const Vector reach =
        resting_reach + recoils_.cwiseMin(recoil_move_share * moves) + swept_.reach.moves * moves;
    const Points beyond = positions_.end_inset + swept_.lead * (positions_.end - positions_.start);
    const auto examine = [&](const FeaturePair& pair, std::vector<PairResult>& found) {
      this->examine(pair, found);
    };
    const PairSieve sieve = sieve_for(resting_reach);
    if (const std::vector<FeaturePair>* near = listed_pairs(roots, resting_reach, moves)) {
      const std::vector<MovingBox> boxes = vertex_boxes(positions_.start_inset, beyond, reach);
      ByTask<PairResult> found =
          collect_among<PairResult>(*near, sieve, [&](const FeaturePair& pair, std::vector<PairResult>& own) {
            if (pair.may_meet(boxes)) examine(pair, own);
          });
      // Only the search below can tell whether it leaves out a pair within one fan.
      const auto is_in_fan = [&](const PairResult& result) { return lies_in_fan(surfaces_, result.pair); };
      if (std::ranges::none_of(found, [&](const auto& some) { return std::ranges::any_of(some, is_in_fan); }))
        return found;
    }
    BroadPhase pairs(surfaces_, positions_.start_inset, beyond, reach);
    pairs.skip_smooth_fans(positions_.start_inset, positions_.end_inset);
    return pairs.collect<PairResult>(std::move(roots), examine, &sieve);
  }

  /// The pair linearised at the start of the motion, if it is near then.
  std::optional<Candidate> candidate_at_start(const FeaturePair& pair) const {
    const ContactDistance distance = contact_distance(pair);
    const ClosestPoints closest = closest_points(pair.kind, pair.in(positions_.start_inset));
    if (closest.distance > start_reach * distance.total()) return std::nullopt;
    return linearise_pair(positions_, pair, distance, 0, closest, false);
  }

  /// Fences the valleys near a strained solid's vertex, if the result has it on an obstacle's face.
  void add_valley_sides(const PairResult& result, std::vector<Candidate>& candidates) const {
    const FeaturePair& pair = result.pair;
    const double reach = valley_recoils * recoils_[pair.vertices[0]];
    if (reach == 0 || pair.kind != PairKind::vertex_face || pair.vertices[3] < surfaces_.node_count ||
        result.candidate->derivation.location != Derivation::Location::facing)
      return;
    for (const auto& [side, normal] :
         find_valley_sides(surfaces_, positions_.end, pair, result.candidate->normal, reach))
      candidates.push_back(fence_in_plane(positions_, side, contact_distance(side), normal));
  }

  ContactDistance contact_distance(const FeaturePair& pair) const {
    const CollisionMesh::Part& first = surfaces_.part_of(pair.vertices[0]);
    const CollisionMesh::Part& second = surfaces_.part_of(pair.vertices[3]);
    const Index row = first.is_sheet() && second.is_sheet() ? ContactOffsets::sheet : ContactOffsets::mesh;
    double share = 1;
    std::array<double, 2> skins{INFINITY, INFINITY};
    for (int k = 0; k < 4; ++k) {
      const int vertex = pair.vertices[k];
      if (vertex < surfaces_.node_count)
        share = std::min(share, swept_.offsets.thickness_shares(row, vertex));
      double& skin = skins[k < first_size(pair.kind) ? 0 : 1];
      skin = std::min(skin, surfaces_.skins[vertex]);
    }
    if (first.meets_by_mortar(second)) return {0, guard_skin_share * (skins[0] + skins[1]), true};
    double thickness = share * (first.radius + second.radius);
    if (&first == &second && fold_chord * first.least_height < thickness)
      thickness = std::min(thickness, width_of_fold(pair));
    return {thickness, skins[0] + skins[1]};
  }

 private:
  /// It passes all that `examine` would list.
  PairSieve sieve_for(const Vector& resting_reach) const {
    PairSieve sieve{std::vector<SievedVertex>(resting_reach.size()),
                    {swept_.reach.moves, approach_margin + swept_.lead},
                    surfaces_.is_bare};
    for (const CollisionMesh::Part& part : surfaces_.parts) {
      for (const int v : part.outer_vertices) {
        SievedVertex& own = sieve.vertices[v];
        Eigen::Vector4d::Map(own.start.data()) << positions_.start_inset.col(v),
            deep.of_contact_distance * (part.radius + surfaces_.skins[v]);
        Eigen::Vector4d::Map(own.end.data()) << positions_.end_inset.col(v), resting_reach[v] + recoils_[v];
      }
    }
    return sieve;
  }

  const std::vector<FeaturePair>* listed_pairs(const std::vector<Bvh::Branches>& roots,
                                               const Vector& resting_reach, const Vector& moves) const {
    if (swept_.memo == nullptr) return nullptr;
    // In `examine`, a pair's relative move is at most this multiple of the longest among its vertices.
    constexpr double relative_moves = 2 * std::numbers::sqrt3;
    const Vector inset_moves = (positions_.end_inset - positions_.start_inset).colwise().norm();
    const double share = recoil_move_share + approach_margin + swept_.lead + swept_.reach.moves;
    return swept_.memo->neighbours.pairs_for(
        surfaces_, {positions_.start_inset, positions_.end_inset, roots, resting_reach,
                    relative_moves * share * moves.cwiseMax(inset_moves)});
  }

  /// How far apart two features of a sheet can stay when it is folded between them, m. Where triangles are
  /// smaller than the thickness, that is less than the thickness, and a greater distance would stretch them.
  /// It is infinite for features that lie over each other at rest, as layers do.
  double width_of_fold(const FeaturePair& pair) const {
    const ClosestPoints at_rest = closest_points(pair.kind, pair.in(surfaces_.rest));
    const int face = pair.kind == PairKind::vertex_face ? pair.features[1]
                                                        : surfaces_.topology.edges[pair.features[1]].faces[0];
    const double sine = area_vector(surfaces_.rest, surfaces_.faces[face]).normalized().dot(at_rest.normal);
    return std::abs(sine) < in_sheet_sine &&
                   at_rest.distance > least_fold_share * surfaces_.part_of(pair.vertices[0]).least_height
               ? fold_chord * at_rest.distance
               : INFINITY;
  }

  /// Whether the pair joins a released node to a mesh obstacle.
  bool is_released(const FeaturePair& pair) const {
    return std::ranges::max(pair.vertices) >= surfaces_.node_count &&
           std::ranges::any_of(pair.vertices, [&](int vertex) {
             return vertex < surfaces_.node_count && swept_.offsets.released[vertex];
           });
  }

  /// The width of the empty slab between the two features along `normal`. Negative if there is none.
  static double separation(PairKind kind, const PairVertices& x, const Vector3& normal) {
    const Eigen::RowVector4d heights = normal.transpose() * x;
    return kind == PairKind::vertex_face ? heights[0] - heights.tail<3>().maxCoeff()
                                         : heights.head<2>().minCoeff() - heights.tail<2>().maxCoeff();
  }

  /// The part of the margin that grows with the pair's relative move.
  double move_margin(const FeaturePair& pair, const PairVertices& moves) const {
    const double recoil = recoils_(pair.vertices).maxCoeff();
    if (recoil == 0 && swept_.reach.moves == 0) return 0;
    const double move = (moves.rowwise().maxCoeff() - moves.rowwise().minCoeff()).norm();
    return std::min(recoil, recoil_move_share * move) + swept_.reach.moves * move;
  }

  bool repeats_vertex_face(const FeaturePair& pair, const ClosestPoints& closest) const {
    return pair.kind == PairKind::edge_edge && (closest.weights.array() == 0).any() &&
           (surfaces_.is_bare[pair.features[0]] & surfaces_.is_bare[pair.features[1]]) != 0;
  }

  void examine(const FeaturePair& pair, std::vector<PairResult>& found) const {
    const std::span<const int> vertices = pair.vertices;
    const int split = first_size(pair.kind);
    if (surfaces_.braces.join(vertices.first(split), vertices.subspan(split))) return;
    const ContactDistance distance = contact_distance(pair);
    const PairVertices from = pair.in(positions_.start_inset);
    const PairVertices to = pair.in(positions_.end_inset);
    const ClosestPoints at_end = closest_points(pair.kind, to);

    // The motion is linear, so a slab that separates the features at both ends separates them throughout.
    // Most pairs thus need no continuous test.
    const double before = separation(pair.kind, from, at_end.normal);
    const bool may_be_deep = std::min(before, at_end.distance) <= deep.of_contact_distance * distance.total();
    const Impact impact = may_be_deep ? examine_impact(pair, distance, found) : Impact::none;
    if (impact == Impact::crossing || repeats_vertex_face(pair, at_end)) return;
    // The plane from a time of impact does not tell how deep the pair ends.
    if (impact == Impact::near_miss && at_end.distance >= distance.total()) return;

    const double margin = thickness_margin * distance.thickness + skin_margin * distance.skin +
                          move_margin(pair, to - from) +
                          (approach_margin + swept_.lead) * std::max(0.0, before - at_end.distance) +
                          2 * swept_.extra_margin * distance.thickness;
    if (at_end.distance > distance.total() + margin) return;
    const bool only_measures = impact == Impact::near_miss;
    add({pair, linearise_pair(positions_, pair, distance, 1, at_end, false), 1, false, only_measures}, found);
  }

  /// Linearises the pair at its time of impact. It adds nothing if the pair never gets deep.
  Impact examine_impact(const FeaturePair& pair, const ContactDistance& distance,
                        std::vector<PairResult>& found) const {
    const PairVertices from = pair.in(positions_.start_inset);
    const PairVertices to = pair.in(positions_.end_inset);
    const double start_distance = closest_points(pair.kind, from).distance;
    const auto time_of_impact = [&](const ImpactDistance& impact) {
      return time_of_approach(
          pair.kind, from, to,
          std::min(impact.of_contact_distance * distance.total(), impact.of_start_distance * start_distance));
    };
    const auto time = time_of_impact(deep);
    if (!time) return Impact::none;
    const auto crossing = time_of_impact(crossed);
    const auto candidate_at = [&](double when, const ImpactDistance& impact, bool ignores_cones) {
      auto candidate = linearise_pair(positions_, pair, distance, when,
                                      closest_points(pair.kind, from + when * (to - from)), ignores_cones);
      if (!candidate) return candidate;
      candidate->derivation.clearance = impact.of_contact_distance * distance.total();
      candidate->derivation.clearance_slope = static_cast<float>(impact.of_contact_distance);
      candidate->derivation.start_share = impact.of_start_distance;
      return candidate;
    };
    PairResult result{pair, candidate_at(*time, deep, false), *time, crossing.has_value()};
    if (!result.candidate && crossing) {
      const bool ignores_cones = swept_.constrains_all_crossings && !is_released(pair);
      result = {pair, candidate_at(*crossing, crossed, ignores_cones), *crossing, true};
    }
    add(std::move(result), found);
    return crossing ? Impact::crossing : Impact::near_miss;
  }

  /// Keeps a result that has a candidate or crosses. A released node may cross a mesh obstacle.
  void add(PairResult result, std::vector<PairResult>& found) const {
    if (is_released(result.pair)) {
      result.crosses = false;
      if (result.candidate && !may_push_released(result.candidate->normal)) return;
    }
    if (result.candidate || result.crosses) found.push_back(std::move(result));
  }

  const SweptMotion& swept_;
  const CollisionMesh& surfaces_;
  SweptSurfaces positions_;
  Vector recoils_;
};

}  // namespace

void find_on_surfaces(const SweptMotion& swept, Detection& found) {
  const CollisionMesh& surfaces = swept.surfaces;
  const Points start = surfaces.positions(swept.start, swept.obstacles, swept.start_time);
  const Points end = surfaces.positions(swept.end, swept.obstacles, swept.end_time);
  std::vector<Bvh::Branches> roots = surfaces.meeting_parts(start, end);
  if (roots.empty()) return;
  const NarrowPhase phase(swept, start, end);
  ByTask<PairResult> results = phase.search(std::move(roots));
  const std::vector<PairResult*> sorted = in_order(results, static_cast<int>(start.cols()));
  found.candidates.reserve(found.candidates.size() + sorted.size());
  const FirstCrossings first_crossings(surfaces, sorted);
  const Points move = swept.end - swept.start;
  for (PairResult* next : sorted) {
    PairResult& result = *next;
    if (result.crosses) found.crossings.push_back(result.pair.vertices);
    if (!result.candidate || first_crossings.is_behind_open_mesh(result)) continue;
    if (!swept.constrains_all_crossings && first_crossings.oppose(result))
      result.candidate = phase.candidate_at_start(result.pair);
    if (!result.candidate) continue;
    if (result.time == 1 && !result.candidate->leans) {
      found.penetration.add(result.candidate->deferred_gap - result.candidate->gap(move),
                            phase.contact_distance(result.pair).allowed_overlap(), result.candidate->site);
    }
    if (result.only_measures) continue;
    found.candidates.push_back(*result.candidate);
    // From behind, a ridge would look like a valley.
    if (!first_crossings.precede(result)) phase.add_valley_sides(result, found.candidates);
  }
}

}  // namespace slipstick
