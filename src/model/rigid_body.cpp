#include "src/model/rigid_body.h"

#include "fem/terms/term_sum.h"
#include "geometry/shapes/convex.h"
#include "geometry/shapes/tessellate.h"

namespace slipstick {
namespace {

/// A drag holds all of it.
constexpr BodyTraits rigid_traits{
    .sides = 1, .has_thickness = false, .bends_freely = false, .can_topple = true, .grip_radius = INFINITY};

/// Every node needs some mass. A mesh's vertices share this part of it, which is below what results show.
constexpr double vertex_mass_share = 1e-14;

/// A round shape is shown with this many segments around it.
constexpr int picture_segments = 32;

/// The skin of a mesh follows its edges, up to this part of its diagonal. One triangle may span a whole side.
constexpr double longest_element = 0.05;

TriangleMesh placed_picture(const RigidSpec& spec) {
  TriangleMesh mesh = spec.shape ? tessellate(*spec.shape, {}, picture_segments) : *spec.mesh;
  mesh.vertices = (spec.rotation * mesh.vertices).colwise() + spec.translation;
  return mesh;
}

Points placed_nodes(const RigidSpec& spec, const RigidFrame& frame, const TriangleMesh& picture) {
  Points nodes(3, frame_size + (spec.mesh ? picture.vertices.cols() : 0));
  nodes.leftCols<frame_size>() = frame.placed.arms.colwise() + frame.centre;
  if (spec.mesh) nodes.rightCols(picture.vertices.cols()) = picture.vertices;
  return nodes;
}

RigidFrame frame_of(const RigidSpec& spec, int first_node) {
  return {first_node, spec.centre(), spec.rotation * spec.moments.spread * spec.rotation.transpose()};
}

const RigidSpec& spec_at(const Model& model, const BodyIndices& indices) {
  return model.rigids[indices.number - model.solids.size()];
}

}  // namespace

RigidBody::RigidBody(const Model& model, const BodyIndices& indices)
    : RigidBody(spec_at(model, indices), indices, frame_of(spec_at(model, indices), indices.first_node),
                placed_picture(spec_at(model, indices))) {}

RigidBody::RigidBody(const RigidSpec& spec, const BodyIndices& indices, const RigidFrame& own_frame,
                     TriangleMesh shown)
    : Body(spec, indices, rigid_traits, placed_nodes(spec, own_frame, shown), {}),
      geometry{number, own_frame, spec.shape, spec.rotation},
      picture(std::move(shown)) {
  elements = sum_of({});
  Vector masses = Vector::Constant(node_count, vertex_mass_share * spec.mass / node_count);
  masses.head<frame_size>().setConstant(spec.mass / frame_size);
  set_mass(std::move(masses));
  set_extent(picture.vertices);
  centre = frame.centre;
  volume = spec.moments.volume;
  if (spec.shape) {
    element_size = inner_radius(*spec.shape);
  } else {
    set_surface(renumbered(picture.triangles, first_node + frame_size));
    const double mean_area = area(picture) / static_cast<double>(picture.triangles.size());
    element_size = std::min(std::sqrt(2 * mean_area), longest_element * diagonal);
  }
  node_sizes = Vector::Constant(node_count, element_size);
  geometry.radius = (picture.vertices.colwise() - centre).colwise().norm().maxCoeff();
  geometry.tolerance = tolerance;
  geometry.is_driven = spec.motion.moves();
}

NodeMean RigidBody::locate(const Vector3& point, const std::string& /*place*/) const {
  return {{first_node, first_node + 1, first_node + 2, first_node + 3},
          frame.placed.weights_at(point - centre)};
}

std::shared_ptr<const Body> RigidBody::rebuilt(const Model& model, const BodyIndices& indices) const {
  return std::make_shared<RigidBody>(model, indices);
}

}  // namespace slipstick
