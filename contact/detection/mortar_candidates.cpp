// One-sided mortar contact (Puso and Laursen 2004). Of two solids, one is the slave. Each of its surface
// nodes has one contact, whose gap and slip are weighted means over the node's faces. The weights add up to 1
// everywhere, so a uniform pressure passes between any two meshes.
//
// The weights are the shape functions, but those keep the centre of pressure a third of an element inside the
// slave's rim. So a flat face that lies on a flat master takes the dual shape functions of Wohlmuth
// (2000), by which a node's mean of its own surface is the node itself. Elsewhere their negative parts would
// see overlaps between curved surfaces that only touch, and would extend the master beyond its rim.

#include "contact/detection/mortar_candidates.h"

#include <Eigen/Cholesky>
#include <cmath>
#include <map>
#include <unordered_map>

#include "contact/detection/broad_phase.h"
#include "contact/detection/mortar_integrals.h"
#include "contact/detection/mortar_normal.h"
#include "contact/detection/thresholds.h"

namespace slipstick {
namespace {

/// Facets count fully if they are parallel, and less and less down to this cosine (30°). A sudden limit would
/// make the gaps jump as bodies turn.
constexpr double least_mortar_cosine = 0.866;

/// Each facet is searched this many skins around, which is half an element. A node that is about to touch
/// then has all of its faces in the mean.
constexpr double reach_skins = 10;

/// Facets that start behind each other by more than this many of their skins are the far sides of thin
/// solids.
constexpr double deepest_start_skins = 2;

/// A contact is listed while its gap is below this many skins of its node, even if it is not closing.
constexpr double listing_skins = 2;

/// A node has no contact if less than this part of its area faces the master. Its neighbours hold that
/// sliver.
constexpr double least_area_share = 1e-4;

/// The part of a node's skin by which its gap may differ from the linearised one: 1e-5 of an element.
constexpr double mortar_slack = 2e-4;

// The weights turn into the dual ones as the part of a face on a flat master grows from the first of these to
// the second.
constexpr double least_dual_cover = 0.8;
constexpr double full_dual_cover = 0.95;

/// At a tilt of this angle, rad, the part that is not covered counts twice. The dual weights extend the
/// master over it, and would see a rim that only touches as an overlap.
constexpr double doubling_tilt = 0.01;

/// A master that is narrower than this many of the slave's elements would stand on partly covered faces, and
/// tip early.
constexpr double least_master_span = 4;

/// The softer solid is the slave even if its elements are up to this many times as large.
constexpr double greatest_stiffness_weight = 1.5;

template <class Value>
void add_at(int node, const Value& value, std::vector<std::pair<int, Value>>& sums) {
  const auto known = std::ranges::find(sums, node, &std::pair<int, Value>::first);
  if (known != sums.end()) {
    known->second += value;
  } else {
    sums.emplace_back(node, value);
  }
}

/// The integrals over one face of a slave's element, with its shape functions as weights.
struct CoveredFace {
  std::span<const int> nodes;
  MortarIntegrals::Table own = MortarIntegrals::Table::Zero();
  std::vector<std::pair<int, Facet::Basis>> opposite;  ///< By node of the master.
  std::array<MortarNormal, Facet::most_nodes> normals;
  double tilt = 0;   ///< The greatest against a facet of the master, rad.
  double cover = 0;  ///< The part of its area that lies on flat facets, if it is flat itself.
  double depth = 0;  ///< Of its deepest point, m.
};

/// What a slave node has gathered from the facets of one master.
struct Row {
  std::vector<std::pair<int, double>> own;
  std::vector<std::pair<int, double>> opposite;
  MortarNormal normal;
  double area = 0;
  double depth = 0;
};

void add_rows(const CoveredFace& face, bool is_master_flat, std::map<int, Row>& rows) {
  using Table = MortarIntegrals::Table;
  const double cover = is_master_flat ? 1 - (1 - face.cover) * (1 + face.tilt / doubling_tilt) : 0;
  const double dual = std::clamp((cover - least_dual_cover) / (full_dual_cover - least_dual_cover), 0.0, 1.0);
  const Facet::Basis areas = face.own.rowwise().sum();
  const Table own = (1 - dual) * face.own + dual * Table(areas.asDiagonal());
  // From the shape functions to the weights. The solve leaves out the rows that a linear face does not use.
  const Table weights = dual > 0 ? Table(face.own.ldlt().solve(own).transpose()) : Table::Identity();
  for (Index i = 0; const int node : face.nodes) {
    Row& row = rows[node];
    for (Index j = 0; const int other : face.nodes) {
      if (const double weight = own(i, j++); weight != 0) add_at(other, weight, row.own);
    }
    for (const auto& [other, integrals] : face.opposite)
      add_at(other, -weights.row(i).dot(integrals), row.opposite);
    row.area += areas[i];
    row.normal += face.normals[i++];
    row.depth = std::max(row.depth, face.depth);
  }
}

/// What decides which of two solids is the slave.
struct Build {
  Build(const CollisionMesh& surfaces, const CollisionMesh::Part& own) : part(&own) {
    const Points places = surfaces.rest(Eigen::indexing::all, own.outer_vertices);
    const Vector3 extents = places.rowwise().maxCoeff() - places.rowwise().minCoeff();
    width = extents.sum() - extents.minCoeff() - extents.maxCoeff();
    size = 1 / (own.skin_share * surfaces.skins(own.outer_vertices).cwiseInverse().mean());
  }

  /// The slave should be the finer and the softer one, or it would miss the master's shape. Round-off does
  /// not choose between like bodies.
  bool is_slave_of(const Build& other) const {
    constexpr double alike = 1 + 1e-6;
    const double span = width / other.size;
    const double other_span = other.width / size;
    if (std::min(span, other_span) < least_master_span) return span <= alike * other_span;
    const double stiffness = std::pow(part->mortar.modulus / other.part->mortar.modulus, 0.25);
    return size * std::clamp(stiffness, 1 / greatest_stiffness_weight, greatest_stiffness_weight) <=
           alike * other.size;
  }

  const CollisionMesh::Part* part;
  double width;  ///< The middle one of its three extents, m.
  double size;   ///< Of its surface's elements, m.
};

class Interface {
 public:
  Interface(const SweptMotion& swept, const Points& start, const Points& end,
            const CollisionMesh::Part& slave, const CollisionMesh::Part& master)
      : swept_(swept), surfaces_(swept.surfaces), start_(start), end_(end), slave_(slave), master_(master) {}

  /// The faces come in either order.
  void add_faces(int face, int other) {
    if (&surfaces_.part_of(surfaces_.faces[face][0]) != &slave_) std::swap(face, other);
    const Facet& slave = facet(face);
    const Facet& master = facet(other);
    const Vector3 own = -slave.area.normalized();
    const Vector3 opposite = master.area.normalized();
    const double weight = (own.dot(opposite) - least_mortar_cosine) / (1 - least_mortar_cosine);
    if (!(weight > 0)) return;
    const Vector3 normal = (own + master_share() * (opposite - own)).normalized();
    const std::optional<MortarIntegrals> sums = integrate_overlap(slave, master, normal);
    if (!sums || starts_behind(slave, master, *sums, normal)) return;
    const int parts = slave.is_quadratic() ? 4 : 1;
    CoveredFace& covered = covered_[(face - slave_.first_face) / parts];
    covered.nodes = slave.nodes();
    covered.own += weight * sums->own;
    for (Index j = 0; const int node : master.nodes())
      add_at(node, Facet::Basis(weight * sums->opposite.col(j++)), covered.opposite);
    // Each outward normal would have to turn this way to oppose the other.
    const Vector3 towards = (own - opposite).normalized();
    const double own_bend = sums->own_sides.dot(turns_at_sides(face, towards)) / sums->own.sum();
    const double opposite_bend = sums->opposite_sides.dot(turns_at_sides(other, towards)) / sums->own.sum();
    for (Index i = 0; i < std::ssize(covered.nodes); ++i) {
      const double area = weight * sums->own.col(i).sum();
      covered.normals[i] += {area * own, area * opposite, area * own_bend, area * opposite_bend};
    }
    covered.tilt = std::max(covered.tilt, (own - opposite).norm());
    if (slave.rest_normal && master.rest_normal) {
      covered.cover += sums->share / parts;
      plane_ = plane_.value_or(*master.rest_normal);
      is_master_flat_ = is_master_flat_ && (*plane_ - *master.rest_normal).norm() < flat_angle;
    }
    covered.depth = std::max(covered.depth, sums->depth);
  }

  void list(Detection& found) {
    std::map<int, Row> rows;
    for (const auto& [number, face] : covered_) add_rows(face, is_master_flat_, rows);
    for (auto& [node, row] : rows) {
      const double skin = surfaces_.skins[node];
      if (row.area < least_area_share * std::pow(skin / slave_.skin_share, 2)) continue;
      MortarPatch patch{row.own, static_cast<int>(row.own.size()), row.area};
      patch.weights.insert(patch.weights.end(), row.opposite.begin(), row.opposite.end());
      for (auto& [other, weight] : patch.weights) weight /= row.area;
      // The key names no second vertex, and so cannot be that of a feature pair.
      const ContactSite site{.key = {nobody, node, nobody, nobody, master_.first_vertex},
                             .body = slave_.body,
                             .other_body = master_.body,
                             .nodes = {node},
                             .patch = std::make_shared<MortarPatch>(std::move(patch))};
      const Vector3 normal = row.normal.direction(master_share());
      const double start_gap = normal.dot(site.sum(start_));
      const Vector3 move = site.sum(end_) - site.sum(start_);
      const double gap = start_gap + normal.dot(move);
      found.penetration.add(row.depth, skin, site);
      if (gap > listing_skins * skin + (approach_margin + swept_.lead) * std::abs(normal.dot(move)) +
                    swept_.reach.moves * move.norm())
        continue;
      const double tolerance = std::max(slave_.tolerance, master_.tolerance);
      found.candidates.push_back({.site = site,
                                  .normal = normal,
                                  .start_gap = start_gap,
                                  .still_gap = start_gap,
                                  .thickness = 0,
                                  .tolerance = tolerance,
                                  .slack = tolerance + mortar_slack * skin + move_slack * move.norm()});
    }
  }

 private:
  const Facet& facet(int face) { return facets_.try_emplace(face, surfaces_, face, end_).first->second; }

  /// Of the two moduli.
  double master_share() const {
    return master_.mortar.modulus / (master_.mortar.modulus + slave_.mortar.modulus);
  }

  /// How far the outward normal turns in a direction across each side of a face, rad. A turn away counts as
  /// none.
  Vector3 turns_at_sides(int face, const Vector3& direction) {
    const Vector3 normal = facet(face).area.normalized();
    Vector3 turns;
    for (Index k = 0; const int edge : surfaces_.topology.face_edges[face]) {
      const std::array<int, 2>& faces = surfaces_.topology.edges[edge].faces;
      const int next = faces[0] != face || faces[1] == Edge::none ? faces[0] : faces[1];
      turns[k++] = std::max(0.0, direction.dot(facet(next).area.normalized() - normal));
    }
    return turns;
  }

  bool starts_behind(const Facet& slave, const Facet& master, const MortarIntegrals& sums,
                     const Vector3& normal) const {
    double gap = 0;
    for (Index j = 0; const int node : slave.nodes())
      gap += sums.own.col(j++).sum() * normal.dot(start_.col(node));
    for (Index j = 0; const int node : master.nodes())
      gap -= sums.opposite.col(j++).sum() * normal.dot(start_.col(node));
    const double skins = surfaces_.skins[slave.nodes().front()] + surfaces_.skins[master.nodes().front()];
    return gap < -deepest_start_skins * skins * sums.own.sum();
  }

  const SweptMotion& swept_;
  const CollisionMesh& surfaces_;
  const Points& start_;
  const Points& end_;
  const CollisionMesh::Part& slave_;
  const CollisionMesh::Part& master_;
  std::unordered_map<int, Facet> facets_;
  std::map<int, CoveredFace> covered_;
  std::optional<Vector3> plane_;  ///< The normal at rest of the first flat facet that was met.
  bool is_master_flat_ = true;
};

}  // namespace

void find_mortar_contacts(const SweptMotion& swept, Detection& found) {
  const CollisionMesh& surfaces = swept.surfaces;
  if (!surfaces.has_mortar()) return;
  const Points start = surfaces.positions(swept.start, swept.obstacles, swept.start_time);
  const Points end = surfaces.positions(swept.end, swept.obstacles, swept.end_time);
  const BroadPhase near(surfaces, start, end, reach_skins * surfaces.skins);
  std::vector<Build> solids;
  for (const CollisionMesh::Part& part : surfaces.parts) {
    if (part.is_solid()) solids.emplace_back(surfaces, part);
  }
  for (auto first = solids.begin(); first != solids.end(); ++first) {
    for (auto second = first + 1; second != solids.end(); ++second) {
      if (!first->part->meets_by_mortar(*second->part)) continue;
      const auto [slave, master] = first->is_slave_of(*second) ? std::pair(first->part, second->part)
                                                               : std::pair(second->part, first->part);
      Interface interface(swept, start, end, *slave, *master);
      near.for_each_face_pair({slave->root, master->root},
                              [&](int face, int other) { interface.add_faces(face, other); });
      interface.list(found);
    }
  }
}

std::vector<Candidate> find_mortar_overlaps(const CollisionMesh& surfaces,
                                            std::span<const Obstacle> obstacles, const Points& displacement) {
  const ContactOffsets offsets = ContactOffsets::none(surfaces.node_count);
  Detection found;
  find_mortar_contacts({surfaces, obstacles, offsets, displacement, displacement, 0, 0}, found);
  std::erase_if(found.candidates, [](const Candidate& one) { return one.start_gap >= -one.slack; });
  return std::move(found.candidates);
}

}  // namespace slipstick
