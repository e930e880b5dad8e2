#include "src/step/balance.h"

#include <algorithm>
#include <limits>

#include "geometry/mesh/disjoint_sets.h"
#include "geometry/simd/parallel.h"

namespace slipstick {
namespace {

constexpr Index nodes_per_range = 2048;

}  // namespace

StepBalance::StepBalance(const Model& model, const State& state, Workspace& workspace, Scheme scheme)
    : model_(model),
      state_(state),
      mesh_(*state.mesh),
      workspace_(workspace),
      unknowns_(workspace.unknowns()),
      scheme_(std::move(scheme)),
      loads_(model, mesh_, scheme_.end_time),
      dead_loads_(loads_.dead(state.controls)),
      drive_(Vector::Zero(unknowns_.coordinates.size())),
      has_followers_(loads_.has_followers()),
      velocity_(state.velocity) {
  for (std::size_t pin = 0; pin < model.pins.size(); ++pin) {
    if (state.pin_holds[pin] && model.pins[pin].carrier == nobody) prescribe_pin(pin);
  }
  const double pace = scheme_.is_static() ? (scheme_.end_time - scheme_.start_time) / scheme_.span : 1;
  for (const int node : state.controls.dragged_nodes)
    velocity_.col(node) = pace * state.controls.drag_velocity;
  for (const RigidUnknowns& own : unknowns_.rigids) {
    const RigidFrame& frame = own.body->frame;
    const RigidStep& rigid =
        rigids_.emplace_back(own.body->spec_in(model), own, scheme_, frame.part(state.displacement),
                             frame.part(scheme_.base_displacement), frame.part(velocity_));
    frame.part(scheme_.base_displacement) = rigid.base_displacement();
    frames_.push_back(rigid.jacobian());
  }
  base_shape_ = without_translation(mesh_, scheme_.base_displacement);
  sample_.mass = unknowns_.body_mass;
  sample_.mass_norm = unknowns_.body_mass_norm;
}

void StepBalance::prescribe_pin(std::size_t pin) {
  const PinSpec& spec = model_.pins[pin];
  const PinNodes& held = mesh_.pins[pin];
  const Offset end = spec.motion.at(scheme_.end_time);
  const Offset rate = rate_of(spec.motion, scheme_.prescribed);
  const auto target = state_.controls.pin_targets.find(pin);
  for (Index i = 0; const int node : held.vertices.nodes) {
    const Vector3 arm = mesh_.rest.col(node) - held.pivot;
    Vector3 velocity = rate.translation + rate.rotation * arm;
    // x̃ moves so that the node ends exactly on its path.
    Vector3 base = end.of(arm) - scheme_.span * velocity;
    if (target != state_.controls.pin_targets.end()) {
      const Vector3 now = state_.displacement.col(node);
      base = scheme_.base_displacement.col(node);
      velocity = (now - base + share_of_rest(model_, state_, scheme_) * (target->second.col(i++) - now)) /
                 scheme_.span;
    }
    for (int axis = 0; axis < 3; ++axis) {
      if (spec.axes[axis] != Hold::prescribed) continue;
      velocity_(axis, node) = velocity[axis];
      scheme_.base_displacement(axis, node) = base[axis];
    }
  }
  if (!spec.force) return;
  // Newmark's stored acceleration leaves pins out, so their force at the start of the step joins here.
  const Vector3 impulse = impulse_of(spec.force, scheme_);
  for (int axis = 0; axis < 3; ++axis) {
    if (spec.axes[axis] == Hold::tied)
      drive_[unknowns_.coordinates.of(held.vertices.nodes.front(), axis)] = impulse[axis];
  }
}

void StepBalance::spread(const Vector& velocity, Points& by_node) const {
  unknowns_.coordinates.spread(velocity, by_node);
  for (const RigidStep& rigid : rigids_) rigid.spread(mesh_, velocity, scheme_.base_displacement, by_node);
}

Points StepBalance::node_velocity(const Vector& velocity) const {
  Points by_node = velocity_;
  spread(velocity, by_node);
  return by_node;
}

Vector StepBalance::unknowns_of(const Points& by_node) const {
  Vector values = unknowns_.coordinates.sample(by_node);
  for (const RigidStep& rigid : rigids_) rigid.sample(by_node, values);
  return values;
}

Points StepBalance::displacement(const Vector& velocity) const {
  return scheme_.base_displacement + scheme_.span * node_velocity(velocity);
}

Linearisation StepBalance::linearisation(const Vector& velocity) const {
  Linearisation at{scheme_.span,
                   scheme_.end_time,
                   shape(velocity),
                   scheme_.base_strain,
                   model_.wind && !scheme_.is_static() ? node_velocity(velocity) : Points(),
                   scheme_.internal,
                   Points(3, rigids_.size())};
  for (Index r = 0; r < at.rigid_turns.cols(); ++r) {
    const RigidFrame& frame = mesh_.rigids[r]->frame;
    frame.part(at.displacement) = frame.part(state_.displacement);
    at.rigid_turns.col(r) = rigids_[r].move(velocity).angular;
  }
  return at;
}

void StepBalance::set_internal(Internals internal) {
  scheme_.internal = std::move(internal);
  is_evaluated_ = false;
}

void StepBalance::set_lagged_force(Points force) {
  lagged_ = std::move(force);
  is_evaluated_ = false;
}

Vector StepBalance::standstill() const {
  Points velocity = (state_.displacement - scheme_.base_displacement) / scheme_.span;
  const Points prescribed = rigids_.empty() ? velocity_ : node_velocity(unknowns_of(velocity));
  for (const Body& body : mesh_.bodies) {
    Eigen::Array3d lead = Eigen::Array3d::Zero();
    Eigen::Array3d held = Eigen::Array3d::Zero();
    for (int node = body.first_node; node < body.first_node + body.node_count; ++node) {
      for (int axis = 0; axis < 3; ++axis) {
        if (unknowns_.coordinates.of(node, axis) != FreeCoordinates::held) continue;
        lead[axis] += prescribed(axis, node) - velocity(axis, node);
        ++held[axis];
      }
    }
    velocity.middleCols(body.first_node, body.node_count).colwise() += (lead / held.max(1)).matrix();
  }
  return unknowns_of(velocity);
}

void StepBalance::evaluate(const Vector& velocity) {
  if (is_evaluated_ && velocity == latest_) return;
  latest_ = velocity;
  spread(velocity, velocity_);
  shape_.resizeLike(velocity_);
  for_each_in_ranges(mesh_.node_count(), nodes_per_range, [&](Index node) {
    shape_.col(node) = base_shape_.col(node) + scheme_.span * velocity_.col(node);
  });
  if (has_followers_) {
    applied_ = dead_loads_;
    loads_.add_followers(shape_, scheme_.is_static() ? state_.velocity : velocity_, applied_);
  }
  node_imbalance_ = -(has_followers_ ? applied_ : dead_loads_);
  if (lagged_.size() > 0) node_imbalance_ += lagged_;
  add_internal_gradient(mesh_, shape_, history(), node_imbalance_);
  for (const Body& body : mesh_.bodies) {
    const double drag = scheme_.span * body.mass_damping;
    for_each_in_ranges(body.node_count, nodes_per_range, [&](Index i) {
      const Index node = body.first_node + i;
      const Vector3 own = velocity_.col(node);
      node_imbalance_.col(node) = scheme_.span * node_imbalance_.col(node) +
                                  mesh_.mass[node] * ((own - scheme_.base_velocity.col(node)) + drag * own);
    });
  }
  sample_.imbalance = unknowns_.coordinates.reduce(node_imbalance_);
  for (const RigidStep& rigid : rigids_) {
    rigid.unknowns().body->frame.part(node_imbalance_) += rigid.turning(velocity);
    rigid.reduce(mesh_, velocity, node_imbalance_, sample_.imbalance);
  }
  if (!model_.pins.empty()) sample_.imbalance -= drive_;
  is_evaluated_ = true;
  is_sampled_ = false;
}

const Vector& StepBalance::imbalance(const Vector& velocity) {
  evaluate(velocity);
  return sample_.imbalance;
}

const Points& StepBalance::node_imbalance(const Vector& velocity) {
  evaluate(velocity);
  return node_imbalance_;
}

const Points& StepBalance::applied_force(const Vector& velocity) {
  evaluate(velocity);
  return has_followers_ ? applied_ : dead_loads_;
}

const BalanceSample& StepBalance::sample(const Vector& velocity) {
  const Points& applied = applied_force(velocity);
  if (is_sampled_) return sample_;
  sample_.load.resize(std::ssize(mesh_.bodies));
  sample_.round_off.resize(sample_.load.size());
  for (Index b = 0; b < sample_.load.size(); ++b) {
    const Body& body = mesh_.bodies[b];
    double external = 0;
    double inertial = 0;
    double noise = 0;
    for (int node = body.first_node; node < body.first_node + body.node_count; ++node) {
      const double mass = mesh_.mass[node];
      const Vector3 pushed = scheme_.span * applied.col(node);
      external += pushed.squaredNorm();
      for (int axis = 0; axis < 3 && !unknowns_.coordinates.is_free(node); ++axis)
        external += unknowns_.coordinates.is_loose(node, axis) ? 0 : std::pow(node_imbalance_(axis, node), 2);
      inertial += (mass * (velocity_.col(node) - scheme_.base_velocity.col(node))).squaredNorm();

      // A stress is only as exact as the lengths that its strain comes from.
      const double speed = velocity_.col(node).lpNorm<Eigen::Infinity>();
      const double length =
          base_shape_.col(node).lpNorm<Eigen::Infinity>() + scheme_.span * speed + body.element_size;
      const double size = (scheme_.span + body.stiffness_damping) * mesh_.stiffness[node] * length +
                          mass * speed + pushed.lpNorm<Eigen::Infinity>();
      noise += size * size;
    }
    sample_.load[b] = std::sqrt(std::max(external, inertial));
    sample_.round_off[b] = 2 * std::numeric_limits<double>::epsilon() * std::sqrt(noise);
  }
  // The forces on pinned nodes pass to the rigid body that carries them.
  for (const RigidUnknowns& rigid : unknowns_.rigids) {
    for (const int pinned : rigid.pinned_bodies) {
      for (Vector* sizes : {&sample_.load, &sample_.round_off})
        (*sizes)[rigid.body->number] = std::hypot((*sizes)[rigid.body->number], (*sizes)[pinned]);
    }
  }
  is_sampled_ = true;
  return sample_;
}

BlockDiagonal StepBalance::diagonal(const Vector& velocity) {
  const FreeCoordinates& coordinates = unknowns_.coordinates;
  const double span = scheme_.span;
  const Points there = shape(velocity);
  std::vector<Matrix3> blocks(mesh_.node_count(), Matrix3::Zero());
  for (const Body& body : mesh_.bodies) body.elements->add_diagonal(there, history().of(body), blocks);
  BlockDiagonal diagonal;
  diagonal.nodes.reserve(blocks.size());
  Points entries(3, mesh_.node_count());
  for (int node = 0; node < mesh_.node_count(); ++node) {
    const double inertia = (1 + span * mesh_.body_at(node).mass_damping) * mesh_.mass[node];
    const Matrix3 block = span * span * blocks[node] + inertia * Matrix3::Identity();
    entries.col(node) = block.diagonal();
    if (coordinates.is_free(node)) diagonal.nodes.push_back(block);
  }
  Vector sums = coordinates.reduce(entries);
  for (const RigidUnknowns& rigid : unknowns_.rigids) {
    rigid.part(sums).setConstant(
        (rigid.body->frame.part(entries).sum() + entries(Eigen::indexing::all, rigid.followers).sum()) / 3);
  }
  diagonal.axes = sums.tail(coordinates.size() - 3 * std::ssize(diagonal.nodes));
  return diagonal;
}

QuickChange StepBalance::local_model(const Vector& velocity, double unit_mass) {
  if (!std::ranges::all_of(unknowns_.rigids, [](const auto& rigid) { return rigid.pinned_bodies.empty(); }))
    return {};
  evaluate(velocity);
  std::vector<QuickChange> terms;
  Eigen::VectorXf inertia(mesh_.node_count());
  for (const Body& body : mesh_.bodies) {
    body.part(inertia) =
        ((1 + scheme_.span * body.mass_damping) / unit_mass * body.part(mesh_.mass)).cast<float>();
    if (body.element_count() == 0) continue;
    terms.push_back(body.elements->nearby(shape_, history().of(body), scheme_.span / unit_mass));
    if (!terms.back()) return {};
  }
  QuickChange of_nodes = unknowns_.coordinates.reduce(
      [terms = std::move(terms), inertia = std::move(inertia)](const Quads& change, Quads& sums) {
        for_each_range(inertia.size(), quads_per_range, [&](Index begin, Index end) {
          sums.middleCols(begin, end - begin) +=
              change.middleCols(begin, end - begin) * inertia.segment(begin, end - begin).asDiagonal();
        });
        for (const QuickChange& add : terms) add(change, sums);
      });
  if (rigids_.empty()) return of_nodes;
  // The gyroscopic terms are left to the corrections of the model.
  const int first = unknowns_.rigids.front().first;
  Eigen::RowVectorXf masses(velocity.size() - first);
  for (const RigidUnknowns& rigid : unknowns_.rigids) {
    masses.segment(rigid.first - first, rigid.count)
        .setConstant(
            static_cast<float>((1 + scheme_.span * rigid.body->mass_damping) / unit_mass * rigid.body->mass));
  }
  return [of_nodes = std::move(of_nodes), masses = std::move(masses)](const Quads& change, Quads& sums) {
    of_nodes(change, sums);
    sums.row(0).tail(masses.size()) += masses.cwiseProduct(change.row(0).tail(masses.size()));
  };
}

Index StepBalance::free_node_count() const {
  Index count = 0;
  for (const Unknowns::Run& run : unknowns_.runs) count += run.nodes;
  return count;
}

Points StepBalance::free_node_places(const Vector& velocity) const {
  return unknowns_.coordinates.sample(mesh_.rest + shape(velocity))
      .head(3 * free_node_count())
      .reshaped(3, free_node_count());
}

std::vector<int> StepBalance::coupled_sets() const {
  DisjointSets joined(std::ssize(mesh_.bodies));
  for (const RigidUnknowns& rigid : unknowns_.rigids) {
    for (const int pinned : rigid.pinned_bodies) joined.join(pinned, rigid.body->number);
  }
  std::vector<int> first_unknown(mesh_.bodies.size(), -1);
  std::vector<int> sets;
  for (const int owner : unknowns_.body) {
    const Index body = joined.root(owner);
    if (first_unknown[body] < 0) first_unknown[body] = static_cast<int>(sets.size());
    sets.push_back(first_unknown[body]);
  }
  return sets;
}

double StepBalance::stiffness_over_inertia(const Body& body) const {
  return scheme_.span *
         ((scheme_.span + body.stiffness_damping) * body.part(mesh_.stiffness).sum() / body.mass);
}

double StepBalance::stiffness_ratio() const {
  double ratio = 0;
  for (const Body& body : mesh_.bodies) ratio = std::max(ratio, stiffness_over_inertia(body));
  return 1 + ratio;
}

double StepBalance::least_stiffness_ratio() const {
  double ratio = stiffness_ratio();
  for (const Body& body : mesh_.bodies) {
    if (body.element_count() > 0) ratio = std::min(ratio, 1 + stiffness_over_inertia(body));
  }
  return ratio;
}

double StepBalance::trusted_fraction(const Vector& change) const {
  const double farthest = scheme_.span * change.lpNorm<Eigen::Infinity>();
  double distortion = 1;
  for (const Body& body : mesh_.bodies) {
    if (!body.is_objective || body.element_count() == 0 || farthest < body.element_size / 4) continue;
    Points move = Points::Zero(3, mesh_.node_count());
    unknowns_.coordinates.spread(scheme_.span * change, move);
    for (const RigidStep& rigid : rigids_)
      rigid.spread_weights(mesh_, Vector::Zero(change.size()), scheme_.span * change, move);
    // No edge may change by more than its length. Tiny edges count as half an element.
    const CellTable cells = body.cells();
    for (Index cell = 0; cell < cells.cols(); ++cell) {
      const int first = cells(0, cell);
      for (const int other : cells.col(cell)) {
        const double length =
            std::max((mesh_.rest.col(other) - mesh_.rest.col(first)).norm(), body.element_size / 2);
        distortion = std::max(distortion, (move.col(other) - move.col(first)).norm() / length);
      }
    }
  }
  return 1 / distortion;
}

std::unique_ptr<MomentumBalance> StepBalance::shifted_damping(const Vector& about,
                                                              const Vector& shift) const {
  auto other = std::make_unique<StepBalance>(*this);
  other->is_evaluated_ = false;
  if (shift.isZero(0)) return other;
  Points by_node = Points::Zero(3, mesh_.node_count());
  unknowns_.coordinates.spread(shift, by_node);
  for (const Body& body : mesh_.bodies) {
    body.part(other->scheme_.base_velocity) -= scheme_.span * body.mass_damping * body.part(by_node);
  }
  if (!mesh_.has_stiffness_damping()) return other;
  const Points there = shape(about);
  Vector strain(mesh_.strain_size);
  measure_potentials(mesh_, there, {}, strain);
  other->scheme_.base_strain += strain;
  measure_potentials(mesh_, there + scheme_.span * by_node, {}, strain);
  other->scheme_.base_strain -= strain;
  return other;
}

Eigen::SparseMatrix<double> StepBalance::tangent(const Vector& velocity) {
  const auto timing = workspace_.stopwatch().enter(Phase::factorisation);
  return workspace_.tangent(linearisation(velocity), Curvature::exact);
}

Eigen::SparseMatrix<double> StepBalance::positive_tangent(const Vector& velocity) {
  const auto timing = workspace_.stopwatch().enter(Phase::factorisation);
  return workspace_.tangent(linearisation(velocity), Curvature::positive);
}

Vector StepBalance::tangent_product(const Vector& velocity, const Vector& direction) {
  // A central difference that moves no node by more than 1e-5 of an element balances its two errors.
  double reach = 0;
  for (Index i = 0; i < direction.size(); ++i) {
    reach = std::max(reach, std::abs(direction[i]) / mesh_.bodies[unknowns_.body[i]].element_size);
  }
  if (reach == 0) return direction;
  const double nudge = 1e-5 / (scheme_.span * reach);
  const Vector ahead = imbalance(velocity + nudge * direction);
  return (ahead - imbalance(velocity - nudge * direction)) / (2 * nudge);
}

}  // namespace slipstick
