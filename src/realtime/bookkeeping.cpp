#include "src/realtime/bookkeeping.h"

#include <fmt/format.h>
#include <slipstick/errors.h>

#include <Eigen/Geometry>
#include <utility>

#include "src/model/node_sums.h"
#include "src/step/derived_state.h"
#include "src/step/forces.h"
#include "src/step/slip_distance.h"

namespace slipstick::particles {
namespace {

double clearance_of(const State& state, int node) {
  const Discretisation& mesh = *state.mesh;
  return state.offsets.thickness_shares(ContactOffsets::shape, node) *
         mesh.bodies[mesh.body_of_node[node]].thickness / 2;
}

/// The sums in three planes from this one on.
Eigen::Vector3f sum_at(const StepSums& sums, int plane, Index node) {
  const std::size_t stride = sums.stride;
  const float* x = &sums.planes[(plane - hold_plane) * stride + node];
  return {x[0], x[stride], x[2 * stride]};
}

/// The nodes whose sum is not zero, ascending.
std::vector<int> nodes_pushed(const StepSums& sums, int plane, Index count) {
  std::vector<std::vector<int>> by_range((count + nodes_in_range - 1) / nodes_in_range);
  for_each_in_ranges(count, nodes_in_range, [&](Index node) {
    if (!sum_at(sums, plane, node).isZero(0))
      by_range[node / nodes_in_range].push_back(static_cast<int>(node));
  });
  std::vector<int> nodes;
  for (const std::vector<int>& part : by_range) nodes.insert(nodes.end(), part.begin(), part.end());
  return nodes;
}

Shape shape_of(const Obstacle& obstacle) { return obstacle.shape.value_or(Plane{Vector3::UnitY()}); }

/// Works on a state that has reached the end of the step. Forces are means over it.
class StepBooks {
 public:
  StepBooks(const Model& model, const StepSums& sums, State& state)
      : report(empty_report(model)), model_(model), sums_(sums), state_(state), mesh_(*state.mesh) {}

  void book_bodies() {
    EnergyBudget& energy = state_.energy;
    const Points before = std::move(state_.applied_force);
    update_forces(model_, state_);
    energy.kinetic = kinetic_energy(mesh_, state_.velocity);
    energy.elastic = measure_potentials(mesh_, state_.displacement, {}, state_.strain).elastic;
    for (const Body& body : mesh_.bodies) {
      const auto sums = sum_over_nodes<Vector2>(body, Vector2::Zero(), [&](Index node, Vector2& sum) {
        const Vector3 move = move_of(node);
        sum += Vector2((before.col(node) + state_.applied_force.col(node)).dot(move),
                       mesh_.mass[node] * move.squaredNorm());
      });
      energy.external_work += sums[0] / 2;
      energy.damping_loss += body.mass_damping / model_.time.step * sums[1];
    }
  }

  /// A tether's force belongs to the pin at its end.
  void book_holds(const Attachments& attachments) {
    for (const int node : nodes_pushed(sums_, hold_plane, mesh_.node_count())) {
      const Vector3 force = force_on(node, hold_plane);
      const bool is_dragged = std::ranges::binary_search(state_.controls.dragged_nodes, node);
      const int anchor =
          is_dragged || attachments.tethered_to[node] < 0 ? node : attachments.tethered_to[node];
      state_.energy.external_work += force.dot(move_of(anchor));
      if (is_dragged) continue;
      const int pin = attachments.holders[anchor];
      exert(anchor, force, mesh_.pins[pin].pivot + model_.pins[pin].motion.at(state_.time).translation,
            report.pins[pin]);
    }
  }

  /// A particle has one contact with each cloth that pushed it, with the sum of those pushes.
  void book_pairs() {
    for (int partner = 0; partner < sums_.partners; ++partner) {
      const int plane = partner_plane(static_cast<int>(model_.obstacles.size()), partner);
      for (const int node : nodes_pushed(sums_, plane, mesh_.node_count())) {
        const Vector3 force = force_on(node, plane);
        const Vector3 pressing = force_on(node, plane + normal_part);
        // Both sides book the same friction.
        book_contact(site_of(node, nobody, partner), plane,
                     (pressing.isZero(0) ? force : pressing).normalized(), 0.5);
      }
    }
  }

  void book_obstacles() {
    for (int number = 0; number < std::ssize(model_.obstacles); ++number) book_obstacle(number);
  }

  void book_slip() {
    Vector weighted_slip = Vector::Zero(state_.slip.size());
    Vector pressed = weighted_slip;
    std::vector<double> distances;
    for (const ActiveContact& contact : report.contacts) {
      const double load = std::max(0.0, contact.normal.dot(contact.force));
      weighted_slip[contact.site.body] +=
          load * distances.emplace_back(contact.slip_speed * model_.time.step);
      pressed[contact.site.body] += load;
    }
    add_slip_distances(report.contacts, distances, state_.node_slip);
    state_.slip += (pressed.array() > 0).select(weighted_slip.cwiseQuotient(pressed), 0);
    for (Index body = 0; body < pressed.size(); ++body) {
      state_.footings[body].slip = state_.slip[body];
      state_.footings[body].is_supported = pressed[body] > 0;
    }
  }

  StepReport report;

 private:
  Vector3 move_of(Index node) const {
    return state_.displacement.col(node) - state_.previous_displacement.col(node);
  }

  /// Mass damping is implicit, so in a substep a particle resists an impulse as a heavier one would.
  Vector3 force_on(int node, int plane) const {
    const double damping = mesh_.bodies[mesh_.body_of_node[node]].mass_damping;
    return mesh_.mass[node] * (1 / model_.time.step + damping / report.iterations) *
           sum_at(sums_, plane, node).cast<double>();
  }

  ContactSite site_of(int node, int obstacle, int other_body) const {
    return {{obstacle, node, nobody, nobody, nobody}, mesh_.body_of_node[node], other_body, {node}, {1}};
  }

  void book_contact(const ContactSite& site, int plane, const Vector3& normal, double share_of_loss) {
    const Vector3 force = force_on(site.nodes[0], plane);
    const double slipped =
        sums_.planes[(plane + slip_part - hold_plane) * static_cast<std::size_t>(sums_.stride) +
                     site.nodes[0]];
    const double speed = slipped / model_.time.step;
    report.contacts.push_back({site, force, normal, speed, speed > model_.contact.stick_speed});
    state_.energy.friction_loss += share_of_loss * (force - normal.dot(force) * normal).norm() * slipped;
  }

  void exert(int node, const Vector3& force, const Vector3& pivot, Wrench& wrench) const {
    wrench.force += force;
    wrench.torque += ((mesh_.rest.col(node) - pivot) + state_.displacement.col(node)).cross(force);
  }

  void book_obstacle(int number) {
    const Obstacle& obstacle = model_.obstacles[number];
    const Shape shape = shape_of(obstacle);
    const Pose pose = obstacle.pose(state_.time);
    const Pose earlier = obstacle.pose(static_cast<double>(state_.step - 1) * model_.time.step);
    const Vector3 pivot = obstacle.motion.pivot + obstacle.motion.at(state_.time).translation;
    const int plane = obstacle_plane + planes_of_obstacle * number;
    for (const int node : nodes_pushed(sums_, plane, mesh_.node_count())) {
      const Vector3 force = force_on(node, plane);
      const Vector3 local = pose.to_local(mesh_.rest.col(node), state_.displacement.col(node));
      const Distance away = distance(shape, local);
      book_contact(site_of(node, number, nobody), plane, pose.rotation * away.normal, 1);
      report.penetration.depth = std::max(report.penetration.depth, clearance_of(state_, node) - away.value);
      exert(node, force, pivot, report.obstacles[number]);
      state_.energy.external_work += force.dot(pose.arm(local) - earlier.arm(local));
    }
  }

  const Model& model_;
  const StepSums& sums_;
  State& state_;
  const Discretisation& mesh_;
};

}  // namespace

void require_room(const Model& model, const State& state, const StepSums& sums, const Points& displacement) {
  const Discretisation& mesh = *state.mesh;
  const double time = static_cast<double>(state.step + 1) * model.time.step;
  const auto plane_of = [](std::size_t obstacle) {
    return obstacle_plane + planes_of_obstacle * static_cast<int>(obstacle);
  };
  const auto push = [&](int node, std::size_t obstacle) { return sum_at(sums, plane_of(obstacle), node); };
  // The last obstacle to act has its way, so a pinched particle is left in an earlier one.
  for (std::size_t one = 0; one + 1 < model.obstacles.size(); ++one) {
    const Pose pose = model.obstacles[one].pose(time);
    for (const int node : nodes_pushed(sums, plane_of(one), mesh.node_count())) {
      const Body& body = mesh.bodies[mesh.body_of_node[node]];
      const Vector3 local = pose.to_local(mesh.rest.col(node), displacement.col(node));
      if (clearance_of(state, node) - distance(shape_of(model.obstacles[one]), local).value <
          0.4 * body.thickness)
        continue;
      for (std::size_t other = one + 1; other < model.obstacles.size(); ++other) {
        if (push(node, one).normalized().dot(push(node, other).normalized()) > -0.95F) continue;
        throw SimulationError(
            model.source,
            fmt::format("at t = {:g} s, '{}' and '{}' leave no room for '{}' between them", time,
                        model.obstacles[one].name, model.obstacles[other].name, body.name),
            "Keep the obstacles at least the cloth's thickness apart.");
      }
    }
  }
}

StepReport book_step(const Model& model, const Attachments& attachments, const StepSums& sums,
                     Points displacement, Points velocity, State& state) {
  state.time = static_cast<double>(++state.step) * model.time.step;
  state.previous_displacement = std::exchange(state.displacement, std::move(displacement));
  state.previous_velocity = std::exchange(state.velocity, std::move(velocity));
  StepBooks books(model, sums, state);
  StepReport& report = books.report;
  report.penetration.depth = sums.depth;
  report.held_nodes = sums.held;
  report.converged = sums.held == 0;
  report.iterations = model.realtime.value_or(RealtimeSpec{}).iterations;
  // A fixed number of passes is not judged by one.
  report.residual = NAN;
  books.book_bodies();
  books.book_holds(attachments);
  books.book_pairs();
  books.book_obstacles();
  books.book_slip();
  state.energy.peak_supply =
      std::max(state.energy.peak_supply, state.energy.initial + state.energy.external_work);
  state.contacts = report.contacts;
  return std::move(report);
}

}  // namespace slipstick::particles
