#include "src/dynamics/discretisation.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>

#include "fem/cloth/shell.h"
#include "fem/cloth/springs.h"
#include "fem/solids/solid.h"
#include "fem/terms/term_sum.h"
#include "geometry/calculus/rotation.h"
#include "geometry/mesh/groups.h"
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
void add_body(Body body, const BodySpec& spec, const Points& vertices, const Substance& substance,
              Discretisation& all) {
  const int first = body.first_node;
  const Vector& mass = substance.mass;
  body.name = spec.name;
  body.elements = substance.elements;
  body.wave_speed = substance.wave_speed;
  body.is_objective = substance.is_objective;
  body.node_count = static_cast<int>(mass.size());
  body.first_strain = all.strain_size;
  body.mass = mass.sum();
  std::vector<int> nodes(body.node_count);
  std::iota(nodes.begin(), nodes.end(), first);
  renumber(body.groups, nodes);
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

Substance solid_substance(const SolidSpec& spec, const Body& body, const Points& vertices) {
  Substance substance{.mass = Vector::Zero(vertices.cols())};
  std::vector<std::shared_ptr<const ElasticTerm>> terms;
  for (int r = 0; r < std::ssize(spec.regions); ++r) {
    const auto own = std::ranges::equal_range(body.regions, r);
    if (own.empty()) continue;
    const auto first = body.tets.begin() + (own.begin() - body.regions.begin());
    const TetMesh part{vertices, renumbered(std::vector(first, first + std::ssize(own)), -body.first_node)};
    const SolidSpec::Material& given = spec.regions[r].material;
    const std::shared_ptr<const Material> material =
        material_model(given.model).create(lame_from(given.young, given.poisson));
    terms.push_back(std::make_shared<Solid>(
        part, body.first_node, SolidProperties{material, spec.stiffness_damping, given.nodal_volume}));
    substance.mass += given.density * nodal_volumes(part);
    const Lame lame = material->linearised();
    substance.wave_speed =
        std::min(substance.wave_speed, std::sqrt((2 * lame.mu + lame.lambda) / given.density));
    substance.is_objective = substance.is_objective && material->is_objective();
  }
  substance.elements = sum_of(std::move(terms));
  return substance;
}

Substance cloth_substance(const ClothSpec& spec, const Body& body, const Points& vertices) {
  const TriangleMesh mesh{vertices, renumbered(body.surface, -body.first_node)};
  Substance substance{.mass = Vector::Zero(vertices.cols())};
  for (std::size_t f = 0; f < mesh.triangles.size(); ++f) {
    substance.mass(mesh.triangles[f]).array() += spec.regions[body.regions[f]].material.density *
                                                 spec.thickness *
                                                 area_vector(mesh.vertices, mesh.triangles[f]).norm() / 3;
  }
  ShellProperties shell{{}, body.regions, spec.stiffness_damping};
  for (const auto& region : spec.regions) {
    double tension_modulus = 0;
    if (const auto* springs = std::get_if<ClothSpec::Springs>(&region.material.law)) {
      const auto [structural, shear, bend] = *springs;
      substance.elements = std::make_shared<Springs>(
          mesh, body.first_node,
          SpringProperties{structural, shear, bend, spec.thickness, spec.stiffness_damping});
      tension_modulus = structural + shear + 4 * bend;
    } else {
      tension_modulus =
          shell.materials.emplace_back(std::get<SheetMaterial>(region.material.law)).membrane.maxCoeff();
    }
    substance.wave_speed = std::min(substance.wave_speed,
                                    std::sqrt(tension_modulus / (region.material.density * spec.thickness)));
  }
  if (!substance.elements) substance.elements = std::make_shared<Shell>(mesh, body.first_node, shell);
  return substance;
}

/// Its tetrahedra come in the order of their regions.
void add_solid(const SolidSpec& spec, ReadingLog& log, Discretisation& all) {
  const TetMesh mesh = placed_mesh(spec, log);
  const std::vector<int> regions = select_regions(spec.regions, mesh.vertices, mesh.tets, mesh.groups);
  Body body{.first_node = static_cast<int>(all.node_count()), .groups = mesh.groups, .volume = volume(mesh)};
  for (int r = 0; r < std::ssize(spec.regions); ++r) {
    for (std::size_t t = 0; t < regions.size(); ++t) {
      if (regions[t] == r) body.tets.push_back(mesh.tets[t]);
    }
    body.regions.resize(body.tets.size(), r);
  }
  body.tets = renumbered(std::move(body.tets), body.first_node);
  body.element_size =
      std::cbrt(6 * std::numbers::sqrt2 * body.volume / static_cast<double>(mesh.tets.size()));
  body.surface = boundary(body.tets);
  const Substance substance = solid_substance(spec, body, mesh.vertices);
  add_body(std::move(body), spec, mesh.vertices, substance, all);
}

void add_cloth(const ClothSpec& spec, ReadingLog& log, Discretisation& all) {
  const TriangleMesh mesh = placed_mesh(spec, log);
  const auto first = static_cast<int>(all.node_count());
  Body body{.first_node = first,
            .surface = renumbered(mesh.triangles, first),
            .groups = mesh.groups,
            .regions = select_regions(spec.regions, mesh.vertices, cells_of(mesh.triangles), mesh.groups),
            .thickness = spec.thickness,
            .volume = spec.thickness * area(mesh),
            .element_size = std::sqrt(4 * std::numbers::inv_sqrt3 * area(mesh) /
                                      static_cast<double>(mesh.triangles.size()))};
  const Substance substance = cloth_substance(spec, body, mesh.vertices);
  add_body(std::move(body), spec, mesh.vertices, substance, all);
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

std::shared_ptr<const Discretisation> discretise(const SceneSpec& scene, ReadingLog& log) {
  auto mesh = std::make_shared<Discretisation>();
  for (const SolidSpec& solid : scene.solids) add_solid(solid, log, *mesh);
  mesh->solid_surface_size = mesh->surface.size();
  for (const ClothSpec& cloth : scene.cloths) add_cloth(cloth, log, *mesh);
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

Substance substance_of(const SceneSpec& scene, std::size_t number, const Discretisation& mesh) {
  const Body& body = mesh.bodies[number];
  return body.is_cloth()
             ? cloth_substance(scene.cloths[number - scene.solids.size()], body, body.part(mesh.rest))
             : solid_substance(scene.solids[number], body, body.part(mesh.rest));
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
