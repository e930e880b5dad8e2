#include "src/dynamics/discretisation.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "fem/cloth/fabrics.h"
#include "fem/cloth/shell.h"
#include "fem/cloth/springs.h"
#include "fem/solids/solid.h"
#include "geometry/calculus/rotation.h"
#include "src/dynamics/meshing.h"
#include "src/dynamics/selections.h"

namespace slipstick {
namespace {

template <class Dense>
void append(Dense& all, const Dense& more) {
  if constexpr (Dense::ColsAtCompileTime == 1) {
    all.conservativeResize(all.size() + more.size());
    all.tail(more.size()) = more;
  } else {
    all.conservativeResize(3, all.cols() + more.cols());
    all.rightCols(more.cols()) = more;
  }
}

/// `body` comes with what depends on its kind of element.
void add_body(Body body, const BodySpec& spec, const Points& vertices, const Vector& volumes,
              Discretisation& all) {
  const Vector mass = spec.density * volumes;
  const auto first = static_cast<int>(all.node_count());
  body.name = spec.name;
  body.first_node = first;
  body.node_count = static_cast<int>(mass.size());
  body.first_strain = all.strain_size;
  body.mass = mass.sum();
  body.volume = volumes.sum();
  body.diagonal = diagonal(vertices);
  body.tolerance =
      1e-9 * body.diagonal + 16 * std::numeric_limits<double>::epsilon() * vertices.cwiseAbs().maxCoeff();
  body.centre = vertices.col(0) + (vertices.colwise() - vertices.col(0)) * mass / body.mass;
  body.up = spec.rotation.col(1);
  const Points arms = vertices.colwise() - body.centre;
  body.spread = (arms * mass.asDiagonal()).lazyProduct(arms.transpose());
  body.mass_damping = spec.mass_damping;
  body.stiffness_damping = spec.stiffness_damping;

  append(all.rest, vertices);
  append(all.mass, mass);
  append<Vector>(all.stiffness, Vector::Zero(mass.size()));
  body.elements->add_nodal_stiffness(all.stiffness);
  all.body_of_node.resize(all.node_count(), static_cast<int>(all.bodies.size()));
  all.strain_size += body.elements->strain_size();
  std::vector<std::vector<Triangle>> faces_around(body.node_count);
  for (const Triangle& face : body.surface) {
    for (const int node : face) faces_around[node - first].push_back(face);
  }
  for (const int node : vertices_of(body.surface)) {
    all.surface.push_back({node, body.tolerance, body.element_size, std::move(faces_around[node - first])});
  }
  all.bodies.push_back(std::move(body));
}

template <class Element>
std::vector<Element> renumbered(std::vector<Element> elements, int first) {
  for (Element& element : elements) {
    for (int& node : element) node += first;
  }
  return elements;
}

void add_solid(const SolidSpec& spec, Notes& notes, Discretisation& all) {
  const TetMesh mesh = placed_mesh(spec, notes);
  const std::shared_ptr<const Material> material =
      material_model(spec.model).create(lame_from(spec.young, spec.poisson));
  const Lame lame = material->linearised();
  const Vector volumes = nodal_volumes(mesh);
  const auto first = static_cast<int>(all.node_count());
  Body body{.tets = renumbered(mesh.tets, first),
            .elements = std::make_shared<Solid>(
                mesh, first, SolidProperties{material, spec.stiffness_damping, spec.nodal_volume}),
            .element_size =
                std::cbrt(6 * std::numbers::sqrt2 * volumes.sum() / static_cast<double>(mesh.tets.size())),
            .wave_speed = std::sqrt((2 * lame.mu + lame.lambda) / spec.density),
            .is_objective = material->is_objective()};
  body.surface = boundary(body.tets);
  add_body(std::move(body), spec, mesh.vertices, volumes, all);
}

void add_cloth(const ClothSpec& spec, Notes& notes, Discretisation& all) {
  const TriangleMesh mesh = placed_mesh(spec, notes);
  const Vector areas = nodal_areas(mesh);
  const auto first = static_cast<int>(all.node_count());
  Body body{.surface = renumbered(mesh.triangles, first),
            .thickness = spec.thickness,
            .element_size = std::sqrt(4 * std::numbers::inv_sqrt3 * areas.sum() /
                                      static_cast<double>(mesh.triangles.size())),
            .is_objective = true};
  double tension_modulus = 0;
  if (const auto* shell = std::get_if<ClothSpec::Shell>(&spec.material)) {
    // A named fabric's stress is over its measured thickness, whatever distance contact keeps.
    const auto* fabric = std::ranges::find(fabrics, spec.model, &Fabric::name);
    const double thickness = fabric != fabrics.end() ? fabric->thickness : spec.thickness;
    body.elements = std::make_shared<Shell>(
        mesh, first,
        ShellProperties{shell->membrane, shell->bending, thickness, spec.stiffness_damping,
                        spec.rotation * shell->warp, spec.rotation * frame_from_normal(shell->warp).col(1)});
    tension_modulus = shell->membrane.maxCoeff();
  } else {
    const auto [structural, shear, bend] = std::get<ClothSpec::Springs>(spec.material);
    body.elements = std::make_shared<Springs>(
        mesh, first, SpringProperties{structural, shear, bend, spec.thickness, spec.stiffness_damping});
    tension_modulus = structural + shear + 4 * bend;
  }
  body.wave_speed = std::sqrt(tension_modulus / (spec.density * spec.thickness));
  add_body(std::move(body), spec, mesh.vertices, spec.thickness * areas, all);
}

}  // namespace

Vector3 NodeMean::of(const Points& by_node) const {
  // Differences from the first node keep the digits of a mean far from the origin.
  const Vector3 first = by_node.col(nodes.front());
  Vector3 sum = Vector3::Zero();
  for (Index i = 0; i < weights.size(); ++i) sum += weights[i] * (by_node.col(nodes[i]) - first);
  return first + sum;
}

bool Discretisation::has_stiffness_damping() const {
  return std::ranges::any_of(bodies, [](const Body& body) { return body.stiffness_damping > 0; });
}

std::shared_ptr<const Discretisation> discretise(const Scene& scene, Notes& notes) {
  auto mesh = std::make_shared<Discretisation>();
  for (const SolidSpec& solid : scene.solids) add_solid(solid, notes, *mesh);
  mesh->solid_surface_size = mesh->surface.size();
  for (const ClothSpec& cloth : scene.cloths) add_cloth(cloth, notes, *mesh);
  std::vector<BodySurface> surfaces;
  for (const Body& body : mesh->bodies)
    surfaces.push_back(
        {body.first_node, body.node_count, body.surface, body.thickness, body.element_size, body.tolerance});
  mesh->surfaces = Surfaces(mesh->rest, surfaces, scene.obstacles, scene.contact.self_contact);
  mesh->pins = select_pins(scene, *mesh);
  for (const LoadSpec& load : scene.loads) mesh->loads.push_back(select_load(load, *mesh));
  for (const ProbeSpec& probe : scene.probes) mesh->probes.push_back(select_probe(probe, *mesh));
  return mesh;
}

Vector3 mass_mean(const Discretisation& mesh, const Body& body, const Points& by_node) {
  Vector3 sum = Vector3::Zero();
  for (int node = body.first_node; node < body.first_node + body.node_count; ++node) {
    sum += mesh.mass[node] * by_node.col(node);
  }
  return sum / body.mass;
}

Matrix3 best_fit_rotation(const Discretisation& mesh, const Body& body, const Points& displacement) {
  const Vector3 shift = displacement.col(body.first_node);
  Matrix3 moment = Matrix3::Zero();
  for (int node = body.first_node; node < body.first_node + body.node_count; ++node) {
    moment.noalias() +=
        mesh.mass[node] * (displacement.col(node) - shift) * (mesh.rest.col(node) - body.centre).transpose();
  }
  return moment.isZero(0) ? Matrix3::Identity() : nearest_rotation(body.spread + moment);
}

Points without_translation(const Discretisation& mesh, Points displacement) {
  for (const Body& body : mesh.bodies)
    body.part(displacement).colwise() -= Vector3(displacement.col(body.first_node));
  return displacement;
}

}  // namespace slipstick
