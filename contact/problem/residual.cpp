#include "contact/problem/residual.h"

#include <algorithm>
#include <limits>

#include "geometry/mesh/disjoint_sets.h"

namespace slipstick {
namespace {

/// The one or two bodies whose unknowns a contact acts on.
std::pair<int, int> bodies_of(const Contacts& contacts, Index i, std::span<const int> body_of_unknown) {
  SparseRows::InnerIterator entry(contacts.jacobian, 3 * i);
  const int first = body_of_unknown[entry.col()];
  while (entry && body_of_unknown[entry.col()] == first) ++entry;
  return {first, entry ? body_of_unknown[entry.col()] : first};
}

/// A body that nothing acts on yet has no scale. Any error is then all that there is.
double relative_error(double error, double round_off, double scale) {
  if (error <= round_off) return 0;
  return scale > 0 ? (error - round_off) / scale : 1;
}

/// Bodies that contacts join.
struct Group {
  double mass = 0;            ///< kg
  double mass_squares = 0;    ///< The sum over M's diagonal, kg².
  double normal_impulse = 0;  ///< The sum over its contacts.
  double net_impulse = 0;     ///< The greatest load or norm of Jᵀr among its bodies.
  double scale = 0;           ///< The greatest of its bodies'.
  double round_off = 0;       ///< Likewise.

  double error_squares = 0;
  double amplification = 1;  ///< The greatest ratio of a contact's weight here to its ρ.
  double sinking = 0;        ///< m/s, of the contact that penetrates fastest.
};

}  // namespace

Residual residual(const BalanceSample& balance, const Contacts& contacts,
                  std::span<const int> body_of_unknown, const Vector& velocity, const Vector& impulses,
                  const Projection& project) {
  const Vector relative = contacts.relative_velocity(velocity);
  const auto law_error = [&](Index i, double weight) {
    const Vector3 impulse = impulses.segment<3>(3 * i);
    const Vector3 trial = impulse - weight * relative.segment<3>(3 * i);
    const ContactLaw* law = contacts.law(i);
    return (impulse - (law != nullptr ? law->project(trial, weight) : project(trial, contacts.friction[i])))
        .squaredNorm();
  };

  // Sums of squares, by body.
  const Index bodies = balance.load.size();
  Vector momentum_error = Vector::Zero(bodies);
  Vector body_law_error = Vector::Zero(bodies);
  Vector contact_load = Vector::Zero(bodies);
  Vector net_load = Vector::Zero(bodies);
  Vector push = Vector::Zero(velocity.size());
  for (Index row = 0; row < impulses.size(); ++row) {
    if (impulses[row] == 0) continue;
    for (SparseRows::InnerIterator entry(contacts.jacobian, row); entry; ++entry)
      push[entry.col()] += entry.value() * impulses[row];
  }
  // A body's unknowns come in runs.
  for (auto first = body_of_unknown.begin(), end = first; first != body_of_unknown.end(); first = end) {
    end = std::find_if(first, body_of_unknown.end(), [&](int body) { return body != *first; });
    const auto run = Eigen::seqN(first - body_of_unknown.begin(), end - first);
    momentum_error[*first] += (balance.imbalance(run) - push(run)).squaredNorm();
    net_load[*first] += push(run).squaredNorm();
  }

  DisjointSets joined(bodies);
  Vector normal_impulse = Vector::Zero(bodies);
  Vector contact_error(contacts.size());
  std::vector<int> owners(contacts.size());
  for (Index i = 0; i < contacts.size(); ++i) {
    const auto [one, other] = bodies_of(contacts, i, body_of_unknown);
    contact_error[i] = law_error(i, contacts.weight[i]);
    for (const int body : {one, other}) {
      body_law_error[body] += contact_error[i];
      contact_load[body] += impulses.segment<3>(3 * i).squaredNorm();
      if (one == other) break;
    }
    joined.join(one, other);
    normal_impulse[owners[i] = one] += std::max(impulses[3 * i], 0.0);
  }

  Residual result{0, balance.load.cwiseMax(contact_load.cwiseSqrt())};
  if (!momentum_error.allFinite() || !body_law_error.allFinite() || !result.scale.allFinite()) {
    result.worst = std::numeric_limits<double>::infinity();
    return result;
  }
  std::vector<Group> groups(bodies);
  for (Index body = 0; body < bodies; ++body) {
    double& greatest = groups[joined.root(body)].net_impulse;
    greatest = std::max({greatest, balance.load[body], std::sqrt(net_load[body])});
  }
  for (Index body = 0; body < bodies; ++body) {
    Group& group = groups[joined.root(body)];
    result.has_conflict =
        result.has_conflict || result.scale[body] > greatest_cancellation * group.net_impulse;
    result.scale[body] = std::min(result.scale[body], greatest_cancellation * group.net_impulse);
    const double error = std::sqrt(std::max(momentum_error[body], body_law_error[body]));
    result.worst = std::max(result.worst, relative_error(error, balance.round_off[body], result.scale[body]));
    group.mass += balance.mass[body];
    group.mass_squares += balance.mass_norm[body] * balance.mass_norm[body];
    group.normal_impulse += normal_impulse[body];
    group.scale = std::max(group.scale, result.scale[body]);
    group.round_off = std::max(group.round_off, balance.round_off[body]);
  }

  for (Index i = 0; i < contacts.size(); ++i) {
    Group& group = groups[joined.root(owners[i])];
    const double carried = impulses[3 * i] > 0 ? group.mass * impulses[3 * i] / group.normal_impulse : 0;
    group.error_squares += carried > contacts.weight[i] ? law_error(i, carried) : contact_error[i];
    const double weight = std::max(carried, lone_contact_weight * std::sqrt(group.mass_squares));
    group.amplification = std::max(group.amplification, weight / contacts.weight[i]);
    group.sinking = std::max(group.sinking, -relative[3 * i]);
  }
  for (const Group& group : groups) {
    const double error = std::max(std::sqrt(group.error_squares),
                                  lone_contact_weight * std::sqrt(group.mass_squares) * group.sinking);
    result.worst =
        std::max(result.worst, relative_error(error, group.amplification * group.round_off, group.scale) -
                                   group_error_floor);
  }
  return result;
}

double residual_given(const ContactProblem& problem, const Vector& velocity, const Vector& impulses,
                      const Vector& errors) {
  Contacts bilateral = problem.contacts;
  bilateral.offset = errors - bilateral.jacobian * velocity;
  return problem.residual_with(bilateral, velocity, impulses,
                               [](const Vector3& trial, double /*friction*/) { return trial; });
}

double relative_momentum(const BalanceSample& balance, const Vector& scale,
                         std::span<const int> body_of_unknown, const Vector& impulses) {
  if (!impulses.allFinite()) return std::numeric_limits<double>::infinity();
  Vector squares = Vector::Zero(scale.size());
  for (Index i = 0; i < impulses.size(); ++i) squares[body_of_unknown[i]] += impulses[i] * impulses[i];
  double worst = 0;
  for (Index body = 0; body < scale.size(); ++body)
    worst = std::max(worst, relative_error(std::sqrt(squares[body]), balance.round_off[body], scale[body]));
  return worst;
}

}  // namespace slipstick
