#include "contact/detection/recoil.h"

#include <cmath>

namespace slipstick {
namespace {

// The recoil is the first part of the most that an edge there is stretched or shortened, up to so many skins.
constexpr double recoil_share = 0.3;
constexpr double most_recoil_skins = 50;

/// Below this recoil, in skins, the search's own margins list all that holds a solid. It is a strain of 8%.
constexpr double fenced_recoil_skins = 5;

/// Such a fence stands this many skins behind the contact. A true contact then takes the load first, and the
/// inset surfaces still stay apart.
constexpr double fence_depth_skins = 0.5;

bool springs_far(const CollisionMesh& surfaces, const Points& displacement, int node) {
  return std::ranges::any_of(surfaces.neighbours[node], [&](int other) {
    const Vector3 edge = surfaces.rest.col(other) - surfaces.rest.col(node);
    const double stretch = (edge + displacement.col(other) - displacement.col(node)).norm() - edge.norm();
    return recoil_share * std::abs(stretch) > fenced_recoil_skins * surfaces.skins[node];
  });
}

}  // namespace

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

std::optional<Candidate> fence_against_recoil(const CollisionMesh& surfaces,
                                              std::span<const Obstacle> obstacles, const Points& displacement,
                                              const ContactSite& site, const Vector3& normal) {
  const CollisionMesh::Part& own = surfaces.parts[site.body];
  if (site.lever || site.patch || !own.is_solid()) return std::nullopt;
  const int obstacle = site.obstacle();
  if (obstacle != nobody ? !obstacles[obstacle].mesh || obstacles[obstacle].moves()
                         : !surfaces.parts[site.other_body].is_solid())
    return std::nullopt;
  bool is_strained = false;
  double skin = INFINITY;
  site.for_each_vertex([&](int node, double /*weight*/) {
    is_strained = is_strained || springs_far(surfaces, displacement, node);
    skin = std::min(skin, surfaces.skins[node]);
  });
  if (!is_strained) return std::nullopt;
  const double depth = fence_depth_skins * skin;
  Candidate fence{.site = site,
                  .normal = normal,
                  .start_gap = depth,
                  .still_gap = depth,
                  .tolerance = own.tolerance,
                  .slack = own.tolerance,
                  .derivation = {.own_corners = 3, .location = Derivation::Location::remembered},
                  .leans = true,
                  .is_fence = true};
  // All points of an obstacle at rest move alike.
  if (obstacle != nobody) fence.anchor_weights = Vector3::UnitX();
  return fence;
}

}  // namespace slipstick
