#include "src/results/columns.h"

#include <slipstick/errors.h>

#include <algorithm>

#include "geometry/calculus/rotation.h"
#include "src/diagnostics/observables.h"
#include "src/scene/value.h"
#include "src/step/footing.h"

namespace slipstick {
namespace {

/// One pass gives names and values alike, so the two cannot fall out of step.
class RowBuilder {
 public:
  RowBuilder(const Model& model, const State& state, const StepReport& report, Columns* names)
      : state_(state), mesh_(*state.mesh), report_(report), names_(names) {
    add_totals();
    for (const ActiveContact& contact : report.contacts) {
      const ContactSite& site = contact.site;
      ++contact_counts_[site.body];
      if (site.other_body != nobody && site.other_body != site.body) ++contact_counts_[site.other_body];
    }
    for (std::size_t b = 0; b < mesh_.bodies.size(); ++b) add_body(b);
    for (std::size_t p = 0; p < model.probes.size(); ++p) add_position(model.probes[p].name, mesh_.probes[p]);
    for (std::size_t o = 0; o < model.obstacles.size(); ++o)
      add_wrench(model.obstacles[o].name, report.obstacles[o]);
    for (std::size_t p = 0; p < model.pins.size(); ++p) {
      add_wrench(model.pins[p].name, report.pins[p]);
      add_position(model.pins[p].name, mesh_.pins[p].place);
    }
    for (const PairSpec& pair : model.contact.pairs) add_pair(pair);
    add_adaptive(model);
    // Later releases add their columns at the end, so that the earlier ones keep their places.
    add("", "substeps", report.substeps);
    for (const Body& body : mesh_.bodies) add_turning(model, body);
    for (std::size_t l = 0; l < model.loads.size(); ++l) {
      if (mesh_.loads[l].encloses)
        add(model.loads[l].name, ".volume",
            std::abs(enclosed_volume(mesh_.rest + state.displacement, mesh_.loads[l].faces,
                                     mesh_.loads[l].weights)));
    }
    for (std::size_t r = 0; r < model.rigids.size(); ++r) {
      if (model.rigids[r].is_held()) add_wrench(model.rigids[r].name, report.rigids[r]);
    }
  }

  Row take() { return std::move(row_); }

 private:
  void add(std::string_view owner, std::string_view quantity, double value) {
    // Adding zero turns −0 into 0.
    row_.push_back(value + 0.0);
    if (names_ != nullptr) names_->push_back(std::string(owner).append(quantity));
  }

  void add(std::string_view owner, const std::array<const char*, 3>& quantities, const Vector3& value) {
    for (int axis = 0; axis < 3; ++axis) add(owner, quantities[axis], value[axis]);
  }

  void add_totals() {
    const EnergyBudget& energy = state_.energy;
    const auto contacts = static_cast<double>(report_.contacts.size());
    const auto sliding =
        static_cast<double>(std::ranges::count(report_.contacts, true, &ActiveContact::sliding));
    add("", "time", state_.time);
    add("", "kinetic_energy", energy.kinetic);
    add("", "elastic_energy", energy.elastic);
    add("", "external_work", energy.external_work);
    add("", "friction_loss", energy.friction_loss);
    add("", "impact_loss", energy.impact_loss);
    add("", "damping_loss", energy.damping_loss);
    add("", "numerical_loss", energy.numerical_loss());
    add("", "contacts", contacts);
    add("", "sticking", contacts - sliding);
    add("", "sliding", sliding);
    add("", "penetration", report_.penetration.depth);
    add("", "residual", report_.residual);
    add("", "iterations", report_.iterations);
    add("", "inner_iterations", static_cast<double>(report_.inner_iterations));
    add("", "converged", report_.converged ? 1 : 0);
    add("", "held_vertices", report_.held_nodes);
    add("", "released_vertices", static_cast<double>(std::ranges::count(state_.offsets.released, true)));
  }

  void add_body(std::size_t index) {
    const Body& body = mesh_.bodies[index];
    add(body.name, {".x", ".y", ".z"}, body.centre + mass_mean(mesh_, body, state_.displacement));
    add(body.name, {".vx", ".vy", ".vz"}, mass_mean(mesh_, body, state_.velocity));
    add(body.name, ".tilt",
        tilt(body, rotations_.emplace_back(best_fit_rotation(mesh_, body, state_.displacement))));
    add(body.name, ".slip", state_.slip[static_cast<Index>(index)]);
    add(body.name, ".contacts", contact_counts_[index]);
  }

  void add_turning(const Model& model, const Body& body) {
    const Matrix3& rotation = rotations_[body.number];
    const Footing& footing = state_.footings[body.number];
    const Eigen::Vector4d orientation = quaternion_of(rotation);
    add(body.name, {".wx", ".wy", ".wz"},
        Spin(mesh_, body, state_.displacement, state_.velocity).angular_velocity);
    add(body.name, ".qw", orientation[0]);
    add(body.name, {".qx", ".qy", ".qz"}, orientation.tail<3>());
    add(body.name, ".support_tilt", support_tilt(model, state_, body, rotation) / degree);
    add(body.name, ".support_slip", footing.slip);
    add(body.name, ".roll", footing.rolled / degree);
  }

  void add_position(const std::string& name, const NodeMean& nodes) {
    add(name, {".x", ".y", ".z"}, nodes.of(mesh_.rest) + nodes.of(state_.displacement));
  }

  void add_wrench(const std::string& name, const Wrench& wrench) {
    add(name, {".fx", ".fy", ".fz"}, wrench.force);
    add(name, {".tx", ".ty", ".tz"}, wrench.torque);
  }

  void add_pair(const PairSpec& pair) {
    const Traction total = traction(state_, report_.contacts, pair);
    add(pair.name, ".normal_force", total.normal_force);
    add(pair.name, ".tangential_force", total.tangential_force);
    add(pair.name, ".area", total.area);
    add(pair.name, ".stuck_area", total.stuck_area);
  }

  void add_adaptive(const Model& model) {
    const EnergyBudget& energy = state_.energy;
    if (std::ranges::any_of(model.cloths, &ClothSpec::yields)) add("", "plastic_loss", energy.plastic_loss);
    if (std::ranges::any_of(model.cloths, &ClothSpec::tears)) add("", "tearing_loss", energy.tearing_loss);
    if (std::ranges::any_of(model.cloths, [](const ClothSpec& cloth) { return cloth.remeshing.has_value(); }))
      add("", "remeshing_loss", energy.remeshing_loss);
    for (const Body& body : mesh_.bodies) {
      for (const auto& [suffix, value] : body.extra_columns(state_.displacement))
        add(body.name, suffix, value);
    }
  }

  const State& state_;
  const Discretisation& mesh_;
  const StepReport& report_;
  Columns* names_;
  Row row_;
  std::vector<Matrix3> rotations_;  ///< By body.
  std::vector<int> contact_counts_ = std::vector(mesh_.bodies.size(), 0);
};

}  // namespace

Columns history_columns(const Model& model, const State& state) {
  Columns names;
  RowBuilder(model, state, empty_report(model), &names).take();
  return names;
}

Row history_row(const Model& model, const State& state, const StepReport& report) {
  return RowBuilder(model, state, report, nullptr).take();
}

bool is_of_a_step(const std::string& column) {
  const std::string quantity = column.substr(column.rfind('.') + 1);
  constexpr std::array of_a_state{
      "time", "x",        "y",      "z",           "vx",           "vy",           "vz",   "tilt",
      "slip", "elements", "pieces", "min_stretch", "max_stretch",  "wx",           "wy",   "wz",
      "qw",   "qx",       "qy",     "qz",          "support_tilt", "support_slip", "roll", "volume"};
  return std::ranges::count(of_a_state, quantity) == 0 && !quantity.ends_with("_energy") &&
         !quantity.ends_with("_work") && !quantity.ends_with("_loss");
}

std::size_t find_column(const Columns& columns, const std::string& name, const std::string& place) {
  const auto found = std::ranges::find(columns, name);
  if (found == columns.end())
    throw InputError(place, "the history has no column '" + name + "'", suggest(name, columns));
  return found - columns.begin();
}

}  // namespace slipstick
