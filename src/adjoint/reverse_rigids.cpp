#include "src/adjoint/reverse_rigids.h"

#include "src/adjoint/frame_slope.h"

namespace slipstick {
namespace {

double frame_product(const TetVertices& one, const TetVertices& other) {
  return one.cwiseProduct(other).sum();
}

std::vector<int> carried_nodes(const RigidUnknowns& rigid) {
  std::vector<int> nodes = rigid.followers;
  for (int k = 0; k < frame_size; ++k) nodes.push_back(rigid.body->first_node + k);
  return nodes;
}

}  // namespace

ReverseRigids::ReverseRigids(const Model& model, const TapedStep& step, const StepBalance& balance,
                             const Points& base, Sensitivities& sensitivities, StateCotangent& before,
                             Points& by_base)
    : model_(model),
      step_(step),
      mesh_(*step.before.mesh),
      balance_(balance),
      base_(base),
      sensitivities_(sensitivities),
      before_(before),
      by_base_(by_base),
      by_node_(3, mesh_.rigids.empty() ? 0 : mesh_.node_count()),
      by_unknown_(balance.mass().size()) {}

void ReverseRigids::pull_end(MotionCotangent& by_end) const {
  const State& state = step_.before;
  const double span = step_.times.span;
  for (const RigidStep& rigid : balance_.rigids()) {
    const RigidFrame& frame = rigid.unknowns().body->frame;
    const TetVertices velocity = frame.part(step_.passes.back().velocity);
    const std::array<TetVertices, 4> inputs{frame.part(state.displacement), frame.part(state.velocity),
                                            rigid.base_displacement() + span * velocity, velocity};
    const std::array<Points*, 4> cotangents{&before_.now.position, &before_.now.velocity, &by_end.position,
                                            &by_end.velocity};
    std::array<TetVertices, 4> slopes;
    for (std::size_t k = 0; k < inputs.size(); ++k) {
      const auto weighted_end = [&](const TetVertices& change) {
        std::array<TetVertices, 4> x = inputs;
        x[k] += change;
        const RigidEnd end = RigidStep::end_of(frame, x[0], x[1], x[2] - x[0], x[3]);
        return frame_product(end.earlier_displacement, frame.part(*cotangents[0])) +
               frame_product(end.earlier_velocity, frame.part(*cotangents[1])) +
               frame_product(end.displacement, frame.part(*cotangents[2])) +
               frame_product(end.velocity, frame.part(*cotangents[3]));
      };
      slopes[k] = frame_slope(rigid.start(), weighted_end, k % 2 == 0 ? 1 : 1 / span);
    }
    for (std::size_t k = 0; k < inputs.size(); ++k) frame.part(*cotangents[k]) = slopes[k];
  }
}

Vector ReverseRigids::equations(const RigidStep& rigid, const Vector& velocity, const TetVertices& solved,
                                const Points& unbalanced) const {
  const RigidUnknowns& own = rigid.unknowns();
  by_node_(Eigen::indexing::all, own.followers) = unbalanced(Eigen::indexing::all, own.followers);
  own.body->frame.part(by_node_) = own.body->frame.part(unbalanced) + (rigid.turning(velocity) - solved);
  rigid.reduce(mesh_, velocity, by_node_, by_unknown_);
  return own.part(by_unknown_);
}

RigidJacobians ReverseRigids::jacobians(const Vector& velocity, const Points& unbalanced) const {
  std::array<std::vector<Eigen::Triplet<double>>, 3> entries;
  Vector nudged = velocity;
  Vector unit = Vector::Zero(velocity.size());
  for (const RigidStep& rigid : balance_.rigids()) {
    const RigidUnknowns& own = rigid.unknowns();
    const std::vector<int> nodes = carried_nodes(own);
    const TetVertices solved = rigid.turning(velocity);
    const double nudge = frame_nudge * size_of_frame(rigid.start()) / step_.times.span;
    for (int column = own.first; column < own.first + own.count; ++column) {
      Points moves = Points::Zero(3, std::ssize(nodes));
      Vector changes = Vector::Zero(own.count);
      for (const double side : {1.0, -1.0}) {
        nudged[column] = velocity[column] + side * nudge;
        changes += side / (2 * nudge) * equations(rigid, nudged, solved, unbalanced);
        rigid.spread(mesh_, nudged, base_, by_node_);
        moves += side / (2 * nudge) * by_node_(Eigen::indexing::all, nodes);
      }
      nudged[column] = velocity[column];
      unit[column] = 1;
      rigid.spread_weights(mesh_, velocity, unit, by_node_);
      unit[column] = 0;
      // The frame's velocities are linear in the unknowns.
      moves.rightCols<frame_size>() = own.body->frame.part(by_node_);
      for (int k = 0; k < moves.size(); ++k) {
        const int row = 3 * nodes[k / 3] + k % 3;
        entries[0].emplace_back(row, column, moves(k));
        entries[1].emplace_back(row, column, by_node_(row));
      }
      for (int k = 0; k < own.count; ++k) entries[2].emplace_back(own.first + k, column, changes[k]);
    }
  }
  const auto matrix_of = [&](std::size_t which, Index rows) {
    SparseMatrix matrix(rows, velocity.size());
    matrix.setFromTriplets(entries[which].begin(), entries[which].end());
    return matrix;
  };
  return {matrix_of(0, 3 * mesh_.node_count()), matrix_of(1, 3 * mesh_.node_count()),
          matrix_of(2, velocity.size())};
}

RigidStep ReverseRigids::remade(const RigidStep& rigid, const RigidSpec& spec,
                                const TetVertices& start_change, const TetVertices& base_change) const {
  const RigidFrame& frame = rigid.unknowns().body->frame;
  return {spec,
          rigid.unknowns(),
          step_.times,
          frame.part(step_.before.displacement) + start_change,
          frame.part(base_) + base_change,
          frame.part(step_.before.velocity)};
}

double ReverseRigids::weigh_motion(const RigidStep& rigid, const Vector& velocity,
                                   const MotionCotangent& by_end) const {
  const RigidFrame& frame = rigid.unknowns().body->frame;
  const double span = step_.times.span;
  rigid.spread(mesh_, velocity, base_, by_node_);
  double sum = frame_product(frame.part(by_end.position), rigid.base_displacement());
  for (const int node : carried_nodes(rigid.unknowns()))
    sum += by_node_.col(node).dot(by_end.velocity.col(node) + span * by_end.position.col(node));
  return sum;
}

void ReverseRigids::pull(const RigidStep& rigid, const Measure& measure, MotionCotangent& by_end) {
  const RigidBody& body = *rigid.unknowns().body;
  const RigidSpec& spec = body.spec_in(model_);
  const TetVertices none = TetVertices::Zero();
  body.frame.part(before_.now.position) += frame_slope(
      rigid.start(), [&](const TetVertices& change) { return measure(remade(rigid, spec, change, none)); });
  body.frame.part(by_base_) += frame_slope(
      rigid.start(), [&](const TetVertices& change) { return measure(remade(rigid, spec, none, change)); });
  sensitivities_.add_rigid(body,
                           [&](const RigidSpec& other) { return measure(remade(rigid, other, none, none)); });

  // An axis that is not free keeps to a path, which moves with the place where the body starts.
  for (int axis = 0; axis < 3; ++axis) {
    if (spec.is_free[axis]) continue;
    const auto on_shifted_path = [&](double shift) {
      RigidSpec shifted = spec;
      shifted.motion.translation = [&](double time) -> Vector3 {
        return spec.motion.at(time).translation + shift * Vector3::Unit(axis);
      };
      return measure(remade(rigid, shifted, none, none));
    };
    body.frame.part(sensitivities_.by_placement()).row(axis).array() +=
        central_slope(on_shifted_path, frame_nudge * size_of_frame(rigid.start())) / frame_size;
  }

  body.frame.part(by_end.position).setZero();
  for (const int node : rigid.unknowns().followers)
    by_end.position.col(node) = -by_end.velocity.col(node) / step_.times.span;
}

void ReverseRigids::pull_pass(const Vector& velocity, const Points& unbalanced, const Vector& adjoint,
                              MotionCotangent& by_end) {
  for (const RigidStep& rigid : balance_.rigids()) {
    const RigidBody& body = *rigid.unknowns().body;
    const TetVertices solved = rigid.turning(velocity);
    const auto lagrangian = [&](const RigidStep& other) {
      const double motion = weigh_motion(other, velocity, by_end);
      return motion - rigid.unknowns().part(adjoint).dot(equations(other, velocity, solved, unbalanced));
    };
    pull(rigid, lagrangian, by_end);

    // The gyroscopic term grows with the mass, and the torque does not.
    RigidSpec untwisted = body.spec_in(model_);
    untwisted.torque = nullptr;
    rigid.spread_weights(mesh_, velocity, adjoint, by_node_);
    const TetVertices gyroscopic =
        remade(rigid, untwisted, TetVertices::Zero(), TetVertices::Zero()).turning(velocity);
    sensitivities_.by_mass().segment<frame_size>(body.first_node).array() -=
        frame_product(body.frame.part(by_node_), gyroscopic) / body.mass;
  }
}

void ReverseRigids::pull_first_guess(double trend, MotionCotangent& by_end) {
  const double span = step_.times.span;
  Points guess = (step_.first_guess - balance_.scheme().base_displacement) / span;
  Vector velocity = balance_.unknowns_of(guess);
  for (const RigidStep& rigid : balance_.rigids()) {
    const RigidFrame& frame = rigid.unknowns().body->frame;
    const TetVertices own = frame.part(guess);
    const auto guessed_motion = [&](const RigidStep& other, const TetVertices& change) {
      frame.part(guess) = own + change;
      other.sample(guess, velocity);
      return weigh_motion(other, velocity, by_end);
    };
    const TetVertices by_guess = frame_slope(
        rigid.start(), [&](const TetVertices& change) { return guessed_motion(rigid, change); }, 1 / span);
    if (step_.times.is_static()) {
      frame.part(before_.now.position) += trend / span * by_guess;
      frame.part(before_.previous.position) -= trend / span * by_guess;
    } else {
      frame.part(before_.now.velocity) += (1 + trend) * by_guess;
      frame.part(before_.previous.velocity) -= trend * by_guess;
    }
    pull(rigid, [&](const RigidStep& other) { return guessed_motion(other, TetVertices::Zero()); }, by_end);
  }
}

}  // namespace slipstick
