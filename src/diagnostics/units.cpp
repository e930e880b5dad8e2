#include "src/diagnostics/units.h"

#include <fmt/format.h>

namespace slipstick {
namespace {

// kg/m³: from the lightest foams and fleeces to osmium.
constexpr double lightest_solid = 12;
constexpr double lightest_cloth = 3;
constexpr double densest = 23'000;

void warn_of_size(const Body& body, bool is_from_file, Notes& notes) {
  if (body.diagonal < (is_from_file ? 15 : 100)) return;
  notes.push_back(fmt::format("'{}' is {:.3g} m across. If its lengths are in millimetres, set scale = 0.001",
                              body.name, body.diagonal));
}

/// `modulus` is in Pa.
void warn_of_stiffness(const Body& body, double modulus, double density, double gravity, Notes& notes) {
  if (const double strain = density * gravity * body.diagonal / modulus; strain > 2) {
    notes.push_back(
        fmt::format("'{}' would strain by {:.3g}% under its own weight. Its modulus is in Pa, so 1 MPa is "
                    "1e6, and its size in m",
                    body.name, 100 * strain));
  }
  if (modulus > 1.5e12)
    notes.push_back(fmt::format("'{}' is stiffer than diamond. Its modulus is in Pa", body.name));
}

void warn_of_density(const Body& body, double density, double lightest, const char* hint, Notes& notes) {
  if (density >= lightest && density <= densest) return;
  notes.push_back(
      fmt::format("'{}' has a density of {:g} kg/m^3, where water has 1000{}", body.name, density, hint));
}

void warn_of_cloth(const ClothSpec& spec, const Body& body, double gravity, Notes& notes) {
  warn_of_size(body, std::holds_alternative<std::filesystem::path>(spec.shape), notes);
  if (spec.thickness > body.diagonal / 10) {
    notes.push_back(
        fmt::format("'{}' is {:g} m thick and {:.3g} m across. Its thickness is in m, so 1 mm is 0.001",
                    body.name, spec.thickness, body.diagonal));
  }
  for (const auto& [name, where, material] : spec.regions) {
    warn_of_density(body, material.density, lightest_cloth, ". Divide a mass per area by the thickness",
                    notes);
    if (const auto* shell = std::get_if<SheetMaterial>(&material.law))
      warn_of_stiffness(body, shell->membrane.maxCoeff() / spec.thickness, material.density, gravity, notes);
  }
}

}  // namespace

Notes warn_of_units(const Model& model, const Discretisation& mesh) {
  Notes notes;
  const double gravity = model.gravity(static_cast<double>(model.time.steps) * model.time.step).norm();
  const auto is_earths_in = [&](double unit) { return std::abs(gravity * unit / 9.81 - 1) < 0.03; };
  const Body& first = mesh.bodies.front();
  if (const double density = first.mass / first.volume;
      (is_earths_in(1e-2) || is_earths_in(1e-3)) && density > 50) {
    notes.push_back(fmt::format(
        "gravity is {:g}, as in centimetres or millimetres, but the density of '{}' is {:g}, as in kg/m^3",
        gravity, first.name, density));
  }
  // Other units show in a gravity outside the Moon's to Jupiter's.
  if (gravity > 0 && (gravity < 1 || gravity > 30)) return notes;
  for (std::size_t b = 0; b < model.solids.size(); ++b) {
    warn_of_size(mesh.bodies[b], std::holds_alternative<SolidSpec::MeshFile>(model.solids[b].shape), notes);
    for (const auto& [name, where, material] : model.solids[b].regions) {
      warn_of_density(mesh.bodies[b], material.density, lightest_solid, "", notes);
      warn_of_stiffness(mesh.bodies[b], material.young, material.density, gravity, notes);
    }
  }
  for (const RigidBody* rigid : mesh.rigids) warn_of_size(*rigid, !rigid->geometry.shape, notes);
  for (const ClothBody* cloth : mesh.cloths) warn_of_cloth(cloth->spec, *cloth, gravity, notes);
  return notes;
}

}  // namespace slipstick
