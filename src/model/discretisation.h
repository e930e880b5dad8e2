#pragma once

#include <ranges>

#include "contact/detection/collision_mesh.h"
#include "fem/loads/surface_loads.h"
#include "src/model/cloth_body.h"
#include "src/model/rigid_body.h"

namespace slipstick {

struct PinNodes {
  NodeMean vertices;
  Vector3 pivot;
  NodeMean place;  ///< The material points that were its vertices at the start.
};

struct LoadNodes {
  NodeMean shares;
  std::vector<Triangle> faces;  ///< Under a pressure.
  std::vector<double> weights;  ///< Of those, where they stand for quadratic faces.
  bool is_on_back = false;      ///< Some are wound against their sheet.
  bool encloses = false;        ///< They are a closed surface of a solid, such as a cavity's.

  PressedFaces pressed() const { return {faces, weights}; }
};

/// The bodies on their meshes, joined into one numbering of nodes. Pins, loads and probes are in the scene's
/// order.
struct Discretisation {
  /// Joins the bodies, whose indices must follow each other. It selects no pins, loads or probes.
  Discretisation(const Model& model, std::vector<std::shared_ptr<const Body>> parts);

  struct Dereference {
    const Body& operator()(const std::shared_ptr<const Body>& body) const { return *body; }
  };

  std::vector<std::shared_ptr<const Body>> shared_bodies;  ///< Later meshes share those that they keep.
  std::ranges::transform_view<std::span<const std::shared_ptr<const Body>>, Dereference> bodies;
  std::vector<const ClothBody*> cloths;  ///< For the work that only cloth has, such as remeshing.
  std::vector<const RigidBody*> rigids;  ///< Likewise.

  // By node.
  Points rest;       ///< m
  Vector mass;       ///< kg
  Vector stiffness;  ///< At rest, N/m.
  std::vector<int> body_of_node;
  Index strain_size = 0;

  std::vector<SurfaceNode> surface;  ///< By ascending node, and so the sheets' last.
  std::size_t solid_surface_size = 0;
  CollisionMesh surfaces;

  /// By node, m: how far in from the true surface contact sees it at t = 0, so that solids which start
  /// overlapping are clear of each other. Empty if none do.
  Points retraction;

  std::vector<PinNodes> pins;
  std::vector<LoadNodes> loads;
  std::vector<NodeMean> probes;

  // Once a mesh has changed: the first one, and where its nodes are now.
  std::shared_ptr<const Discretisation> placed;
  std::vector<NodeMean> material_points;

  Discretisation(const Discretisation&) = delete;
  Discretisation& operator=(const Discretisation&) = delete;
  ~Discretisation() = default;

  const Discretisation& as_placed() const { return placed ? *placed : *this; }
  Index node_count() const { return rest.cols(); }

  const Body& body_at(Index node) const { return *shared_bodies[body_of_node[node]]; }
  bool has_stiffness_damping() const;
  bool bends_freely() const;
};

struct CollisionScene;

/// It refers to the model and the mesh, and has no pinned nodes. Rigid bodies carry only their own.
CollisionScene collision_scene(const Model& model, const Discretisation& mesh);

/// What is left of the mesh's retraction at a time. Empty once that is nothing.
Points retraction_at(const Model& model, const Discretisation& mesh, double time);

/// Its change from one time to a later one, likewise.
Points retraction_change(const Model& model, const Discretisation& mesh, double start, double end);

/// The displacement of the surfaces that contact sees at a time.
Points retracted(const Model& model, const Discretisation& mesh, Points displacement, double time);

/// Applies one of `EdgeNodes`' conversions to all bodies. By default it gives the positions, or any other
/// values, at the vertices, where quadratic elements have control points.
template <class ByNode>
ByNode converted(const Discretisation& mesh, ByNode by_node,
                 void (EdgeNodes::*convert)(Eigen::Ref<Matrix>) const = &EdgeNodes::to_values) {
  for (const Body& body : mesh.bodies) (body.edge_nodes.*convert)(by_node);
  return by_node;
}

/// Where the vertices are, m.
inline Points vertex_positions(const Discretisation& mesh, const Points& displacement) {
  return converted<Points>(mesh, mesh.rest + displacement);
}

/// The displacements at the nodes of the first mesh.
Points at_placed_nodes(const Discretisation& mesh, const Points& displacement);

/// The mass-weighted mean of a body's columns.
Vector3 mass_mean(const Discretisation& mesh, const Body& body, const Points& by_node);

/// Adds a bᵀ. It is written out, so that the sum over a body's nodes stays in registers.
[[gnu::always_inline]] inline void add_outer_product(const Vector3& a, const Vector3& b, Matrix3& sum) {
#pragma GCC unroll 9
  for (int k = 0; k < 9; ++k) sum(k) += a[k % 3] * b[k / 3];
}

/// The rotation that best carries a body's placed shape to its displaced one, weighted by mass.
Matrix3 best_fit_rotation(const Discretisation& mesh, const Body& body, const Points& displacement);

/// Removes each body's translation, which the elements do not feel but which would cost them digits.
Points without_translation(const Discretisation& mesh, Points displacement);

}  // namespace slipstick
