#include "src/step/contact_sites.h"

#include <map>

#include "contact/detection/thresholds.h"
#include "fem/loads/surface_loads.h"
#include "geometry/calculus/rotation.h"

namespace slipstick {
namespace {

/// No guard against crossings watches a solid's vertex on a shape. It may sink by this part of an element,
/// which is well short of being crushed.
constexpr double unguarded_depth = 0.1;

/// A node that meets something edge-on counts with this part of its area, so that no contact has none.
constexpr double least_facing_share = 1e-3;

/// By node: a third of the area vectors of its faces, m². It is the gradient of the enclosed volume.
Points nodal_area_vectors(const State& state) {
  const Points positions = state.mesh->rest + state.displacement;
  Points areas = Points::Zero(3, positions.cols());
  for (const Body& body : state.mesh->bodies) {
    for (const Triangle& face : body.surface) {
      const Vector3 third = area_vector(positions, face) / 3;
      for (const int node : face) areas.col(node) += body.area_factor(node) * third;
    }
  }
  return areas;
}

/// Where only rigid bodies meet, a model that needs a stiffness gets that of a solid with this wave speed,
/// m/s.
constexpr double rigid_wave_speed = 100;

double rigid_stiffness(const Discretisation& mesh, const ContactSite& site) {
  const Body& body = mesh.bodies[site.body];
  return body.mass * std::pow(rigid_wave_speed / body.diagonal, 2);
}

}  // namespace

double shape_area(const Discretisation& mesh, const ContactSite& site) {
  return std::max(site.lever->area, std::pow(mesh.bodies[site.body].tolerance, 2));
}

double contact_area(const State& state, int node, const Vector3& push) {
  const Discretisation& mesh = *state.mesh;
  const bool has_two_sides = mesh.body_at(node).traits.sides == 2;
  double facing = 0;
  double whole = 0;
  for (const Triangle& face : faces_around(mesh, node)) {
    const Vector3 third = deformed_area(mesh.rest, state.displacement, face) / 3;
    facing += std::max(has_two_sides ? push.dot(third) : 0, -push.dot(third));
    whole += third.norm();
  }
  // Only a node in a fold, or on a sheet's rim, has no face towards what it meets.
  return mesh.body_at(node).area_factor(node) *
         (facing > (has_two_sides ? 0.1 : 1e-6) * whole ? facing : whole);
}

std::vector<ContactGeometry::Site> describe_sites(const State& state,
                                                  std::span<const Candidate* const> candidates) {
  const Discretisation& mesh = *state.mesh;
  std::map<ContactSite::Partners, int> pairs;
  std::vector<ContactGeometry::Site> sites;
  // The sum of the weights that the contacts of a pair have on a node.
  std::map<std::pair<int, int>, double> claims;
  for (const Candidate* candidate : candidates) {
    const ContactSite& site = candidate->site;
    const auto [second, first] = std::minmax(site.body, site.other_body);
    const int pair = pairs.try_emplace({site.obstacle(), first, second}, std::ssize(pairs)).first->second;
    double skin = INFINITY;
    double compliance = 0;
    site.for_each_vertex([&](int node, double weight) {
      claims[{pair, node}] += std::abs(weight);
      skin = std::min(skin, mesh.surfaces.skins[node]);
      if (mesh.stiffness[node] > 0) compliance += weight * weight / mesh.stiffness[node];
    });
    if (site.is_of_kind(Lever::Kind::between_shapes)) skin = candidate->last_slack;
    if (candidate->thickness > 0) skin = thickness_slack * candidate->thickness;
    const bool is_unguarded = candidate->is_on_shape() && candidate->thickness == 0 && site.weights[0] == 1;
    sites.push_back({.position = site.place(mesh.rest, state.displacement),
                     .frame = (site.body == first ? 1 : -1) * frame_from_normal(candidate->normal),
                     .pair = pair,
                     .area = 0,
                     .stiffness = compliance > 0 ? 1 / compliance : rigid_stiffness(mesh, site),
                     .skin = std::max(skin, candidate->tolerance),
                     .leeway = is_unguarded
                                   ? unguarded_depth / mesh.surfaces.parts[site.body].skin_share * skin
                                   : skin / 2,
                     .deferred_gap = candidate->deferred_gap});
  }
  const Points areas = nodal_area_vectors(state);
  for (std::size_t i = 0; i < sites.size(); ++i) {
    const ContactSite& site = candidates[i]->site;
    const double sides = site.other_body == nobody ? 1 : 2;
    if (site.is_of_kind(Lever::Kind::between_shapes)) {
      sites[i].area = shape_area(mesh, site);
      continue;
    }
    site.for_each_vertex([&](int node, double weight) {
      const double facing = std::max(std::abs(areas.col(node).dot(candidates[i]->normal)),
                                     least_facing_share * areas.col(node).norm());
      sites[i].area += facing * std::abs(weight) / std::max(1.0, claims[{sites[i].pair, node}]) / sides;
    });
  }
  return sites;
}

}  // namespace slipstick
