#include "src/model/cloth_body.h"

#include <fmt/format.h>
#include <slipstick/errors.h>

#include <numbers>

#include "fem/cloth/shell.h"
#include "fem/cloth/springs.h"
#include "fem/cloth/strain_limits.h"
#include "fem/terms/term_sum.h"
#include "geometry/collision/closest.h"

namespace slipstick {
namespace {

constexpr BodyTraits cloth_traits{
    .sides = 2, .has_thickness = true, .bends_freely = true, .can_topple = false, .grip_radius = 0};

/// A Jacobi pass is stable while its substep squared, times a vertex's stiffness over its mass, is below 2/3
/// for springs that all lie along one line, and 4/3 in a flat net.
constexpr double stable_jacobi = 0.8;

/// N/m
double tension_modulus(const ClothSpec::Material& material) {
  const auto* springs = std::get_if<ClothSpec::Springs>(&material.law);
  return springs != nullptr ? springs->structural + springs->shear + 4 * springs->bend
                            : std::get<SheetMaterial>(material.law).membrane.maxCoeff();
}

std::shared_ptr<const StrainLimits> make_strain_limits(const ClothBody& body, const TriangleMesh& mesh,
                                                       double area_density, double step) {
  const ClothSpec& spec = body.spec;
  const SheetMaterial plain{.thickness = spec.thickness};
  const auto material_of = [&](std::size_t face) -> const SheetMaterial& {
    const auto* shell = std::get_if<SheetMaterial>(&spec.regions[body.regions[face]].material.law);
    return shell != nullptr ? *shell : plain;
  };
  std::vector<double> thicknesses(mesh.triangles.size());
  for (std::size_t f = 0; f < thicknesses.size(); ++f) thicknesses[f] = material_of(f).thickness;
  // The multipliers converge once the penalty outweighs the material and nears the whole sheet's inertia. A
  // stiffer one slows each solve, so a step raises it only where it must.
  double penalty = 0.05 * area_density * std::pow(body.diagonal / step, 2);
  for (const auto& region : spec.regions) penalty = std::max(penalty, 4 * tension_modulus(region.material));
  return std::make_shared<StrainLimits>(
      mesh, body.pattern ? body.pattern->charts() : charts_of(mesh, material_of), thicknesses,
      body.first_node, spec.strain_limits.value_or(Vector2::Ones()), penalty);
}

}  // namespace

ClothBody::ClothBody(const Model& model, const BodyIndices& indices, const ClothMesh& given)
    : Body(model.body(indices.number), indices, cloth_traits, given.mesh.vertices, given.mesh.groups),
      spec(model.cloths[number - model.first_cloth()]),
      pattern(given.pattern),
      labels(given.labels),
      pieces_(pattern ? count_pieces(*pattern) : 1) {
  const TriangleMesh mesh{vertices, given.mesh.triangles};
  surface = renumbered(mesh.triangles, first_node);
  regions = given.regions;
  thickness = spec.thickness;

  double rest_area = 0;
  Vector lumped = Vector::Zero(node_count);
  thickness_stiffness.setZero(node_count);
  for (std::size_t f = 0; f < mesh.triangles.size(); ++f) {
    const double face_area =
        pattern ? area_of(pattern->faces[f].places) : area_vector(vertices, mesh.triangles[f]).norm();
    rest_area += face_area;
    const ClothSpec::Material& material = spec.regions[regions[f]].material;
    lumped(mesh.triangles[f]).array() += material.density * thickness * face_area / 3;
    // Both sides move in by the same depth, and each bears the modulus times depth over half the thickness.
    thickness_stiffness(mesh.triangles[f]).array() += 4 * material.compression / thickness * face_area / 3;
  }
  volume = thickness * rest_area;
  element_size = std::sqrt(4 * std::numbers::inv_sqrt3 * rest_area / static_cast<double>(surface.size()));
  node_sizes.setConstant(node_count, element_size);
  make_elements(model, mesh, lumped);
  if (given.mass) lumped *= *given.mass / lumped.sum();
  set_mass(std::move(lumped));
}

void ClothBody::make_elements(const Model& model, const TriangleMesh& mesh, const Vector& lumped) {
  const double step = model.time.step;
  ShellProperties properties{{}, regions, stiffness_damping, {}, spec.panels.has_value()};
  if (pattern) properties.charts = pattern->charts();
  for (const auto& region : spec.regions) {
    const ClothSpec::Material& material = region.material;
    if (const auto* stiffnesses = std::get_if<ClothSpec::Springs>(&material.law)) {
      const auto [structural, shear, bend] = *stiffnesses;
      auto net = std::make_shared<Springs>(
          mesh, first_node, SpringProperties{structural, shear, bend, thickness, stiffness_damping});
      if (model.realtime)
        net->soften(stable_jacobi * std::pow(model.realtime->iterations / step, 2) * lumped);
      elements = springs = std::move(net);
    } else {
      properties.materials.push_back(std::get<SheetMaterial>(material.law));
    }
    wave_speed = std::min(wave_speed, std::sqrt(tension_modulus(material) / (material.density * thickness)));
  }
  if (!elements) elements = shell = std::make_shared<Shell>(mesh, first_node, properties);
  if (!spec.strain_limits) return;
  limits_ = make_strain_limits(*this, mesh, lumped.sum() / area(mesh), step);
  elements = sum_of({elements, limits_});
}

double ClothBody::worst_quality() const {
  double worst = 1;
  for (const Triangle& face : renumbered(surface, -first_node))
    worst = std::min(worst, quality(vertices, face));
  return worst;
}

NodeMean ClothBody::locate(const Vector3& point, const std::string& place) const {
  NodeMean nearest;
  double least = INFINITY;
  for (const Triangle& face : surface) {
    PairVertices pair;
    pair.col(0) = point;
    for (int k = 0; k < 3; ++k) pair.col(k + 1) = vertices.col(face[k] - first_node);
    const ClosestPoints closest = closest_points(PairKind::vertex_face, pair);
    if (closest.distance >= least) continue;
    least = closest.distance;
    nearest = {{face.begin(), face.end()}, -closest.weights.tail<3>()};
  }
  if (least > thickness / 2 + element_size / 4) {
    throw InputError(place, fmt::format("the point {} is {:.3g} m from '{}'", describe(point), least, name),
                     describe_extent() + " Choose a point on it.");
  }
  return nearest;
}

std::shared_ptr<const Body> ClothBody::rebuilt(const Model& model, const BodyIndices& indices) const {
  return std::make_shared<ClothBody>(
      model, indices, ClothMesh{{vertices, renumbered(surface, -first_node)}, regions, pattern, labels});
}

std::vector<ElementStress> ClothBody::stresses(const Points& displacement,
                                               const InternalVariables* internal) const {
  std::vector<ElementStress> all = elements->stresses(displacement);
  if (limits_) limits_->add_stresses(displacement, *internal, all);
  return all;
}

std::optional<InternalVariables> ClothBody::initial_internal() const {
  if (!spec.yields && !limits_) return std::nullopt;
  InternalVariables internal;
  if (spec.yields) internal.folds.setZero(3, std::ssize(surface));
  if (limits_) internal.limit_stresses.setZero(3, std::ssize(surface));
  return internal;
}

bool ClothBody::yield(const Points& displacement, InternalVariables& internal) const {
  return spec.yields && shell->yield(displacement, internal);
}

double ClothBody::update_strain_limits(const Points& displacement, InternalVariables& internal) const {
  return limits_ ? limits_->update(displacement, internal) : 0;
}

std::vector<std::pair<const char*, double>> ClothBody::extra_columns(const Points& displacement) const {
  std::vector<std::pair<const char*, double>> columns;
  if (changes_mesh()) columns.emplace_back(".elements", surface.size());
  if (spec.tears) columns.emplace_back(".pieces", pieces_);
  if (!limits_) return columns;
  const Vector2 stretches = limits_->stretch_range(displacement);
  columns.emplace_back(".min_stretch", stretches[0]);
  columns.emplace_back(".max_stretch", stretches[1]);
  return columns;
}

}  // namespace slipstick
