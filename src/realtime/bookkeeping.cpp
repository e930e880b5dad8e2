#include "src/realtime/bookkeeping.h"

#include <Eigen/Geometry>
#include <utility>

#include "src/dynamics/forces.h"

namespace slipstick::particles {
namespace {

/// Works on a state that has reached the end of the step. Forces are means over it.
class StepBooks {
 public:
  StepBooks(const Model& model, const StepSums& sums, State& state)
      : report(empty_report(model)),
        model_(model),
        sums_(sums),
        state_(state),
        mesh_(*state.mesh),
        move_(state.displacement - state.previous_displacement) {}

  void book_bodies() {
    EnergyBudget& energy = state_.energy;
    const Points before = std::move(state_.applied_force);
    update_forces(model_, state_);
    energy.external_work += (before + state_.applied_force).cwiseProduct(move_).sum() / 2;
    energy.kinetic = kinetic_energy(mesh_, state_.velocity);
    energy.elastic = measure_potentials(mesh_, state_.displacement, {}, state_.strain).elastic;
    for (const Body& body : mesh_.bodies) {
      if (body.mass_damping == 0) continue;
      energy.damping_loss += body.mass_damping / model_.time.step *
                             body.part(move_).colwise().squaredNorm().dot(body.part(mesh_.mass));
    }
  }

  /// A tether's force belongs to the pin at its end.
  void book_holds(const ParticleMesh& particles) {
    for (int node = 0; node < mesh_.node_count(); ++node) {
      const Vector3 force = force_on(node, hold_plane);
      if (force.isZero(0)) continue;
      const bool is_in_hand = std::ranges::binary_search(state_.controls.in_hand, node);
      const int anchor = is_in_hand || particles.tethered_to[node] < 0 ? node : particles.tethered_to[node];
      state_.energy.external_work += force.dot(move_.col(anchor));
      if (is_in_hand) continue;
      const int pin = particles.holders[anchor];
      exert(anchor, force, mesh_.pins[pin].pivot + model_.pins[pin].motion.at(state_.time).translation,
            report.pins[pin]);
    }
  }

  /// Each free particle that other cloth pushed counts as one contact, along the sum of the pushes.
  void book_pairs(const ParticleMesh& particles) {
    for (int node = 0; node < mesh_.node_count(); ++node) {
      if (const int pin = particles.holders[node]; pin != no_holder && state_.pin_holds[pin]) continue;
      const Vector3 force = force_on(node, self_plane);
      if (!force.isZero(0)) report.contacts.push_back({site_of(node, nobody), force, force.normalized()});
    }
  }

  void book_obstacles() {
    Vector weighted_slip = Vector::Zero(state_.slip.size());
    Vector pressed = weighted_slip;
    for (int number = 0; number < std::ssize(model_.obstacles); ++number) {
      const std::size_t first = report.contacts.size();
      book_obstacle(number);
      for (const ActiveContact& contact : std::span(report.contacts).subspan(first)) {
        const double load = std::max(0.0, contact.normal.dot(contact.force));
        weighted_slip[contact.site.body] += load * contact.slip_speed * model_.time.step;
        pressed[contact.site.body] += load;
      }
    }
    state_.slip += (pressed.array() > 0).select(weighted_slip.cwiseQuotient(pressed), 0);
  }

  StepReport report;

 private:
  /// Mass damping is implicit, so in a substep a particle resists an impulse as a heavier one would.
  Vector3 force_on(int node, int plane) const {
    const double damping = mesh_.bodies[mesh_.body_of_node[node]].mass_damping;
    return mesh_.mass[node] * (1 / model_.time.step + damping / report.iterations) *
           sums_.planes.row(node).segment<3>(plane - hold_plane).transpose().cast<double>();
  }

  ContactSite site_of(int node, int obstacle) const {
    const int body = mesh_.body_of_node[node];
    return {{obstacle, node, nobody, nobody, nobody}, body, obstacle == nobody ? body : nobody, {node}, {1}};
  }

  void exert(int node, const Vector3& force, const Vector3& pivot, Wrench& wrench) const {
    wrench.force += force;
    wrench.torque += ((mesh_.rest.col(node) - pivot) + state_.displacement.col(node)).cross(force);
  }

  void book_obstacle(int number) {
    const Obstacle& obstacle = model_.obstacles[number];
    const Shape shape = obstacle.shape.value_or(Plane{Vector3::UnitY()});
    const Pose pose = obstacle.pose(state_.time);
    const Pose earlier = obstacle.pose(static_cast<double>(state_.step - 1) * model_.time.step);
    const Vector3 pivot = obstacle.motion.pivot + obstacle.motion.at(state_.time).translation;
    const int plane = obstacle_plane + planes_of_obstacle * number;
    for (int node = 0; node < mesh_.node_count(); ++node) {
      const Vector3 force = force_on(node, plane);
      if (force.isZero(0)) continue;
      const Vector3 local = pose.to_local(mesh_.rest.col(node), state_.displacement.col(node));
      const Distance away = distance(shape, local);
      const Vector3 normal = pose.rotation * away.normal;
      const double slipped = sums_.planes(node, plane + 3 - hold_plane);
      const double speed = slipped / model_.time.step;
      report.contacts.push_back(
          {site_of(node, number), force, normal, speed, speed > model_.contact.stick_speed});
      const double clearance = state_.allowances.room(Allowances::shape, node) *
                               mesh_.bodies[mesh_.body_of_node[node]].thickness / 2;
      report.penetration = std::max(report.penetration, clearance - away.value);
      exert(node, force, pivot, report.obstacles[number]);
      state_.energy.friction_loss += (force - normal.dot(force) * normal).norm() * slipped;
      state_.energy.external_work += force.dot(pose.arm(local) - earlier.arm(local));
    }
  }

  const Model& model_;
  const StepSums& sums_;
  State& state_;
  const Discretisation& mesh_;
  Points move_;
};

}  // namespace

StepReport book_step(const Model& model, const ParticleMesh& particles, const StepSums& sums,
                     Points displacement, Points velocity, State& state) {
  state.time = static_cast<double>(++state.step) * model.time.step;
  state.previous_displacement = std::exchange(state.displacement, std::move(displacement));
  state.previous_velocity = std::exchange(state.velocity, std::move(velocity));
  StepBooks books(model, sums, state);
  StepReport& report = books.report;
  report.penetration = sums.depth;
  report.held_nodes = sums.held;
  report.iterations = model.realtime.value_or(RealtimeSpec{}).iterations;
  // A fixed number of passes is not judged by one.
  report.residual = NAN;
  books.book_bodies();
  books.book_holds(particles);
  books.book_pairs(particles);
  books.book_obstacles();
  state.energy.peak_supply =
      std::max(state.energy.peak_supply, state.energy.initial + state.energy.external_work);
  state.contacts = report.contacts;
  return std::move(report);
}

}  // namespace slipstick::particles
