#include "src/step/loads.h"

#include "src/model/node_sums.h"

namespace slipstick {

LoadValues::LoadValues(const Model& model, double time) : LoadValues(model) {
  gravity = model.gravity(time);
  if (model.wind) wind = {model.wind->velocity(time), model.wind->coefficient};
  for (Index l = 0; l < pressures.size(); ++l) {
    if (model.loads[l].force) forces.col(l) = model.loads[l].force(time);
    if (model.loads[l].pressure) pressures[l] = model.loads[l].pressure(time);
  }
  for (Index r = 0; r < rigid_forces.cols(); ++r) {
    if (model.rigids[r].force) rigid_forces.col(r) = model.rigids[r].force(time);
  }
}

double LoadValues::change_between(const LoadValues& low, const LoadValues& high) const {
  return gravity.dot(high.gravity - low.gravity) + wind.velocity.dot(high.wind.velocity - low.wind.velocity) +
         wind.coefficient * (high.wind.coefficient - low.wind.coefficient) +
         forces.cwiseProduct(high.forces - low.forces).sum() + pressures.dot(high.pressures - low.pressures) +
         rigid_forces.cwiseProduct(high.rigid_forces - low.rigid_forces).sum();
}

Points Loads::dead(const Controls& controls) const {
  Points force(3, mesh_.node_count());
  for_each_in_ranges(force.cols(), nodes_in_range,
                     [&](Index node) { force.col(node) = mesh_.mass[node] * values_.gravity; });
  if (controls.force.size() > 0) force += controls.force;
  for (Index l = 0; l < values_.forces.cols(); ++l) {
    if (!model_.loads[l].force) continue;
    const NodeMean& shares = mesh_.loads[l].shares;
    for (Index i = 0; i < shares.weights.size(); ++i)
      force.col(shares.nodes[i]) += shares.weights[i] * values_.forces.col(l);
  }
  for (Index r = 0; r < values_.rigid_forces.cols(); ++r)
    mesh_.rigids[r]->frame.part(force).colwise() += values_.rigid_forces.col(r) / frame_size;
  return force;
}

bool Loads::has_followers() const {
  return model_.wind ||
         std::ranges::any_of(model_.loads, [](const LoadSpec& load) { return bool(load.pressure); });
}

void Loads::add_wind(const Points& displacement, const Points& velocity, const Airflow& air,
                     Points& force) const {
  for (const Body& body : mesh_.bodies)
    add_wind_force(mesh_.rest, displacement, velocity, body.wind_faces(), air, force);
}

void Loads::add_followers(const Points& displacement, const Points& velocity, Points& force) const {
  if (model_.wind) add_wind(displacement, velocity, values_.wind, force);
  for (Index l = 0; l < values_.pressures.size(); ++l)
    add_pressure_force(mesh_.rest, displacement, mesh_.loads[l].pressed(), values_.pressures[l], force);
}

void Loads::add_tangent(const Linearisation& at, Curvature curvature, NodeMatrix& matrix) const {
  for (const Body& body : mesh_.bodies) {
    if (model_.wind && at.velocity.size() > 0)
      add_wind_damping(mesh_.rest, at.displacement, at.velocity, body.wind_faces(), values_.wind, 1 / at.span,
                       matrix);
  }
  for (Index l = 0; l < values_.pressures.size() && curvature == Curvature::exact; ++l)
    add_pressure_stiffness(mesh_.rest, at.displacement, mesh_.loads[l].pressed(), values_.pressures[l],
                           matrix);
}

std::vector<FaceSlopes> Loads::face_slopes(const Points& displacement, const Points& velocity) const {
  std::vector<FaceSlopes> slopes;
  for (const Body& body : mesh_.bodies) {
    if (!model_.wind) break;
    for (const Triangle& face : body.wind_faces())
      slopes.push_back(wind_slopes(mesh_.rest, displacement, velocity, face, values_.wind));
  }
  for (Index l = 0; l < values_.pressures.size(); ++l) {
    const PressedFaces faces = mesh_.loads[l].pressed();
    for (std::size_t f = 0; f < faces.triangles.size(); ++f)
      slopes.push_back(pressure_slopes(faces.triangles[f], faces.weight(f) * values_.pressures[l]));
  }
  return slopes;
}

void Loads::pull_dead(const Points& weights, LoadValues& by_values) const {
  by_values.gravity = weights * mesh_.mass;
  for (Index l = 0; l < values_.forces.cols(); ++l) {
    if (model_.loads[l].force) by_values.forces.col(l) = mesh_.loads[l].shares.of(weights);
  }
  for (Index r = 0; r < values_.rigid_forces.cols(); ++r)
    by_values.rigid_forces.col(r) = mesh_.rigids[r]->frame.part(weights).rowwise().mean();
}

// The forces are linear in the wind's coefficient and in the pressures, so a unit of each gives its
// derivative.
void Loads::pull_followers(const Points& weights, const Points& displacement, const Points& velocity,
                           std::span<const FaceSlopes> slopes, LoadValues& by_values) const {
  Points unit_force(3, mesh_.node_count());
  if (model_.wind) {
    by_values.wind.velocity.setZero();
    for (const auto& [face, by_area, by_wind] : slopes)
      by_values.wind.velocity +=
          by_wind.transpose() * (weights.col(face[0]) + weights.col(face[1]) + weights.col(face[2]));
    add_wind(displacement, velocity, {values_.wind.velocity, 1}, unit_force.setZero());
    by_values.wind.coefficient = weights.cwiseProduct(unit_force).sum();
  }
  for (Index l = 0; l < values_.pressures.size(); ++l) {
    if (!model_.loads[l].pressure) continue;
    add_pressure_force(mesh_.rest, displacement, mesh_.loads[l].pressed(), 1, unit_force.setZero());
    by_values.pressures[l] = weights.cwiseProduct(unit_force).sum();
  }
}

}  // namespace slipstick
