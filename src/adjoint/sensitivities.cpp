#include "src/adjoint/sensitivities.h"

#include <fmt/format.h>
#include <slipstick/errors.h>

#include "src/step/discrete_gradient.h"
#include "src/step/initial_state.h"

namespace slipstick {
namespace {

double paired(const Points& one, const Points& other) { return one.cwiseProduct(other).sum(); }

double paired(const Offset& cotangent, const Offset& high, const Offset& low) {
  return cotangent.translation.dot(high.translation - low.translation) +
         cotangent.rotation.cwiseProduct(high.rotation - low.rotation).sum();
}

Vector3 centre_velocity(const Obstacle& obstacle, const StepTimes& times) {
  const Offset rate = rate_of(obstacle.motion, times.prescribed);
  return rate.translation + rate.rotation * (obstacle.centre - obstacle.motion.pivot);
}

}  // namespace

Sensitivities::Sensitivities(const SceneSpec& scene, const Model& model, const Discretisation& mesh,
                             const std::vector<std::string>& names)
    : model_(model),
      mesh_(mesh),
      sums_(Vector::Zero(std::ssize(names))),
      by_mass_(Vector::Zero(mesh.node_count())),
      by_mass_damping_(Vector::Zero(std::ssize(mesh.bodies))),
      by_thickness_(by_mass_damping_),
      by_placement_(Points::Zero(3, mesh.node_count())) {
  const std::vector<Variable> found = find_variables(scene, names);
  require_gradients(scene, found);
  if (mesh.surfaces.has_mortar()) {
    throw InputError(model.source, "mortar contact between solids has no gradient",
                     "Set contact.mortar = false, or use `sweep` or `fit --optimiser bobyqa`.");
  }
  const std::map<std::string, NumericKey> keys = numeric_keys(scene);
  // The scene is read twice for each variable, so most get it without the parts that are slow to read.
  const SceneRecipe whole{{scene.resolved, model.source}};
  const SceneRecipe lean{
      {whole.text.parse({"loss={}", "probes={}", "obstacles={}", "contact.pairs=[]"}).resolved,
       model.source}};
  for (const Variable& variable : found) {
    const bool needs_all =
        variable.feeds("loss.") || variable.feeds("obstacles.") || variable.feeds("contact.");
    for (const auto& [path, slope] :
         variables_.emplace_back(variable, needs_all ? whole : lean).body_key_slopes) {
      if (!body_keys_.contains(path))
        body_keys_.emplace(path, BodyKey{{path, keys.at(path).value, lean, model, mesh}});
    }
  }
  for (const PerturbedVariable& variable : variables_) {
    const bool moves_something = variable.feeds("obstacles.") || !placement_slope(variable).isZero(0);
    if (mesh.retraction.size() == 0 || (!moves_something && !variable.feeds("contact.interference")))
      continue;
    throw InputError(model.source,
                     fmt::format("{} has no gradient, since it changes the interference fit", variable.name),
                     "Use `sweep`, or `fit --optimiser bobyqa`.");
  }
  require_whole_assemblies();
  for (std::size_t b = 0; b < mesh.bodies.size(); ++b) {
    if (mesh.bodies[b].is_objective || !is_varied(model.body_key(b) + ".rotate.")) continue;
    throw InputError(
        model.source,
        fmt::format("{}.rotate has no gradient, since its material does not turn with it", model.body_key(b)),
        "Use a model other than `linear`.");
  }
}

void Sensitivities::require_whole_assemblies() const {
  for (const PinSpec& pin : model_.pins) {
    for (const int body : {pin.body, pin.carrier}) {
      if (pin.carrier == nobody) continue;
      const std::string table = model_.body_key(body);
      if (!is_varied(table + ".translate.") && !is_varied(table + ".rotate.")) continue;
      throw InputError(
          model_.source,
          fmt::format("the placement of {} has no gradient, since the pin '{}' joins it to another body",
                      table, pin.name),
          "Use `sweep`, or `fit --optimiser bobyqa`.");
    }
  }
}

void Sensitivities::add_rigid(const RigidBody& body, const std::function<double(const RigidSpec&)>& value) {
  const std::string table = "rigids." + body.name + ".";
  add_differences(
      {table + "torque.", table + "motion.", table + "settle", table + "translate.", table + "rotate."},
      [&](const Model& up, const Model& down) {
        return value(body.spec_in(up)) - value(body.spec_in(down));
      });
}

bool Sensitivities::is_varied(const std::string& prefix) const {
  return std::ranges::any_of(variables_, [&](const Variable& variable) { return variable.feeds(prefix); });
}

void Sensitivities::add_differences(std::initializer_list<std::string> prefixes,
                                    const std::function<double(const Model&, const Model&)>& rise) {
  for (Index i = 0; i < sums_.size(); ++i) {
    const PerturbedVariable& variable = variables_[i];
    if (std::ranges::any_of(prefixes, [&](const std::string& prefix) { return variable.feeds(prefix); }))
      sums_[i] += rise(variable.up->model, variable.down->model) / variable.width;
  }
}

void Sensitivities::add_forces(const ForceJacobian& forces, const Points& weights) {
  const Linearisation& at = forces.at();
  const Vector drag = weights.cwiseProduct(at.velocity).colwise().sum();
  by_mass_ -= weights.transpose() * model_.gravity(at.time);
  for (Index b = 0; b < by_mass_damping_.size(); ++b) {
    const Body& body = mesh_.bodies[b];
    body.part(by_mass_) += body.mass_damping * body.part(drag);
    by_mass_damping_[b] += body.part(mesh_.mass).dot(body.part(drag));
  }
  add_materials(weights, [&](const Body& body, const ElasticTerm& elements, Points& gradient) {
    elements.add_gradient(at.displacement, forces.history().of(body), gradient);
  });
  add_loads(forces, weights);
}

void Sensitivities::add_correction(const Points& start, const Points& end, double span,
                                   const Points& weights) {
  add_materials(weights, [&](const Body& body, const ElasticTerm& elements, Points& gradient) {
    if (body.is_objective)
      DiscreteGradient(body, elements, start, span, nullptr).add_correction(end, gradient);
  });
}

void Sensitivities::add_materials(
    const Points& weights,
    const std::function<void(const Body&, const ElasticTerm&, Points&)>& add_gradient) {
  std::map<std::size_t, Points> unchanged;
  for (auto& [path, key] : body_keys_) {
    if (!key.slope.nudged_elements) continue;
    const Body& body = mesh_.bodies[key.slope.body];
    const auto gradient_of = [&](const ElasticTerm& elements) {
      Points gradient = Points::Zero(3, mesh_.node_count());
      add_gradient(body, elements, gradient);
      return gradient;
    };
    Points& own = unchanged[key.slope.body];
    if (own.size() == 0) own = gradient_of(*body.elements);
    // Internal forces add up to zero, so the weights' common part would bring round-off alone.
    key.by_elements += paired(weights.colwise() - weights.col(body.first_node),
                              gradient_of(*key.slope.nudged_elements) - own) /
                       key.slope.nudge;
  }
}

void Sensitivities::add_loads(const ForceJacobian& forces, const Points& weights) {
  if (!is_varied("world.") && !is_varied("loads.") && !is_varied("rigids.")) return;
  const Linearisation& at = forces.at();
  LoadValues by_values(model_);
  forces.loads().pull_dead(weights, by_values);
  if (is_varied("world.wind.") || is_varied("loads."))
    forces.loads().pull_followers(weights, at.displacement, at.velocity, forces.face_slopes(), by_values);
  // F holds the applied forces with a minus sign.
  add_differences({"world.", "loads.", "rigids."}, [&](const Model& up, const Model& down) {
    return -by_values.change_between({down, at.time}, {up, at.time});
  });
}

void Sensitivities::add_pin_motion(std::size_t pin, const StepTimes& times, const Points& by_position,
                                   const Points& by_velocity) {
  const PinSpec& spec = model_.pins[pin];
  const PinNodes& nodes = mesh_.pins[pin];
  const Offset end = spec.motion.at(times.end_time);
  const Offset rate = rate_of(spec.motion, times.prescribed);
  Offset by_end{Matrix3::Zero(), Vector3::Zero()};
  Offset by_rate = by_end;
  Vector3 by_pivot = Vector3::Zero();
  for (Index i = 0; const int node : nodes.vertices.nodes) {
    const Vector3 arm = mesh_.rest.col(node) - nodes.pivot;
    const Vector3 position = by_position.col(i);
    const Vector3 velocity = by_velocity.col(i++);
    by_end = {by_end.rotation + position * arm.transpose(), by_end.translation + position};
    by_rate = {by_rate.rotation + velocity * arm.transpose(), by_rate.translation + velocity};
    const Vector3 by_arm =
        end.rotation.transpose() * position - position + rate.rotation.transpose() * velocity;
    by_placement_.col(node) += position + by_arm;
    by_pivot -= by_arm;
  }
  if (!spec.has_pivot)
    by_placement_(Eigen::indexing::all, nodes.vertices.nodes) +=
        by_pivot * nodes.vertices.weights.transpose();
  add_differences({"pins." + spec.name + "."}, [&](const Model& up, const Model& down) {
    const RigidMotion& high = up.pins[pin].motion;
    const RigidMotion& low = down.pins[pin].motion;
    return paired(by_end, high.at(times.end_time), low.at(times.end_time)) +
           paired(by_rate, rate_of(high, times.prescribed), rate_of(low, times.prescribed)) +
           by_pivot.dot(high.pivot - low.pivot);
  });
}

void Sensitivities::add_pin_impulse(std::size_t pin, const StepTimes& times, const Vector3& cotangent) {
  add_differences({"pins." + model_.pins[pin].name + ".force."}, [&](const Model& up, const Model& down) {
    return cotangent.dot(impulse_of(up.pins[pin].force, times) - impulse_of(down.pins[pin].force, times));
  });
}

void Sensitivities::add_obstacle(std::size_t obstacle, const StepTimes& times,
                                 const ObstacleCotangent& cotangent) {
  add_differences(
      {"obstacles." + model_.obstacles[obstacle].name + "."}, [&](const Model& up, const Model& down) {
        const Obstacle& high = up.obstacles[obstacle];
        const Obstacle& low = down.obstacles[obstacle];
        const auto rise = [&](double time) -> Vector3 {
          return (high.centre - low.centre) + (high.pose(time).shift - low.pose(time).shift);
        };
        return cotangent.start.dot(rise(times.start_time)) + cotangent.end.dot(rise(times.end_time)) +
               cotangent.velocity.dot(centre_velocity(high, times) - centre_velocity(low, times));
      });
}

void Sensitivities::add_friction(const std::function<double(const ContactSpec&)>& sum) {
  add_differences({"contact."},
                  [&](const Model& up, const Model& down) { return sum(up.contact) - sum(down.contact); });
}

// Placing a body elsewhere is the same as starting it with a rigid displacement.
Points Sensitivities::placement_slope(const PerturbedVariable& variable) const {
  Points slope(3, mesh_.node_count());
  for (std::size_t b = 0; b < mesh_.bodies.size(); ++b) {
    const BodySpec& own = model_.body(b);
    const BodySpec& high = variable.up->model.body(b);
    const BodySpec& low = variable.down->model.body(b);
    const Matrix3 turn = (high.rotation - low.rotation) * own.rotation.transpose();
    mesh_.bodies[b].part(slope) =
        turn.lazyProduct(mesh_.bodies[b].part(mesh_.rest).colwise() - own.translation).colwise() +
        (high.translation - low.translation);
  }
  return slope / variable.width;
}

Vector Sensitivities::mass_slope(const PerturbedVariable& variable) const {
  Vector slope = Vector::Zero(mesh_.node_count());
  for (const auto& [path, factor] : variable.body_key_slopes) {
    const BodySlope& key = body_keys_.at(path).slope;
    mesh_.bodies[key.body].part(slope) += factor * key.mass;
  }
  return slope;
}

void Sensitivities::add_start(const MotionCotangent& start) {
  by_placement_ += start.position;
  Placing moved = Placing::of(mesh_);
  for (Index i = 0; i < sums_.size(); ++i) {
    const PerturbedVariable& variable = variables_[i];
    const Points shift = variable.width / 2 * placement_slope(variable);
    const Vector gain = variable.width / 2 * mass_slope(variable);
    const auto velocity = [&](const Model& model, double side) {
      moved.vertices = mesh_.rest + side * shift;
      for (const Body& body : mesh_.bodies) {
        const Vector3 moment = (body.part(mesh_.rest).colwise() - body.centre) * body.part(gain);
        moved.centres.col(body.number) =
            body.centre + side * (mass_mean(mesh_, body, shift) + moment / body.mass);
      }
      for (std::size_t p = 0; p < mesh_.pins.size(); ++p)
        moved.pivots.col(static_cast<Index>(p)) =
            model.pins[p].has_pivot ? model.pins[p].motion.pivot : mesh_.pins[p].vertices.of(moved.vertices);
      return initial_velocity(model, mesh_, moved);
    };
    const Points high = velocity(variable.up->model, 1);
    sums_[i] += paired(start.velocity, high - velocity(variable.down->model, -1)) / variable.width;
  }
}

Vector Sensitivities::take() {
  std::map<std::string, double> by_key;
  for (auto& [path, key] : body_keys_) {
    const BodySlope& slope = key.slope;
    const auto body = static_cast<Index>(slope.body);
    by_key[path] = std::exchange(key.by_elements, 0) + mesh_.bodies[body].part(by_mass_).dot(slope.mass) +
                   by_mass_damping_[body] * slope.mass_damping + by_thickness_[body] * slope.thickness;
  }
  for (Index i = 0; i < sums_.size(); ++i) {
    const PerturbedVariable& variable = variables_[i];
    for (const auto& [path, factor] : variable.body_key_slopes) sums_[i] += factor * by_key[path];
    if (variable.feeds("solids.") || variable.feeds("rigids.") || variable.feeds("cloths."))
      sums_[i] += paired(by_placement_, placement_slope(variable));
  }
  for (Vector* pending : {&by_mass_, &by_mass_damping_, &by_thickness_}) pending->setZero();
  by_placement_.setZero();
  return std::exchange(sums_, Vector::Zero(sums_.size()));
}

}  // namespace slipstick
