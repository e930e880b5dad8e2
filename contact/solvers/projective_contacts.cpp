#include "contact/solvers/projective_contacts.h"

namespace slipstick {
namespace {

/// Updates of all contacts at once are stable up to twice the collective masses.
constexpr double over_relaxation = 1.8;

// The contacts converge more slowly than the elements. So each local step gets the first number of updates at
// once, or the second in turn, forwards and backwards.
constexpr int joint_updates = 3;
constexpr int ordered_updates = 8;

// Updates in turn start after the first number of iterations, and not before one for each second number of
// contacts, since each contact's columns cost three solves. W is dense, and so the third number is the limit.
constexpr Index least_joint_iterations = 10;
constexpr Index contacts_per_joint_iteration = 8;
constexpr Index most_ordered_contacts = 500;

// The updates in turn double whenever the solve has taken the first number of iterations for each, as long as
// that makes at most the second number of projections.
constexpr int iterations_per_update = 20;
constexpr Index most_contact_updates = 4000;

/// 1 / Σⱼ |Wᵢⱼ| with W = J P⁻¹ Jᵀ: the mass that a contact moves when all of them push at once. P treats the
/// axes alike and its inverse is positive, so one solve gives all the sums.
Vector collective_masses(const ContactProblem& problem) {
  // Each entry is the magnitude of a node's weight, times the square of that row's direction cosine.
  SparseRows shares = problem.contacts.jacobian.cwiseAbs2();
  for (Index i = 0; i < problem.contacts.size(); ++i) {
    const int* starts = shares.outerIndexPtr() + 3 * i;
    auto block = Matrix::Map(shares.valuePtr() + starts[0], starts[1] - starts[0], 3);
    const Eigen::ArrayXd weights = block.rowwise().sum().cwiseSqrt();
    block.array().colwise() *= (weights > 0).select(weights.inverse(), 0);
  }
  const Vector spread =
      problem.inverse.solve_projective(shares.transpose() * Vector::Ones(shares.rows())).cwiseAbs();
  return Vector(shares * spread).reshaped(3, problem.contacts.size()).colwise().maxCoeff().cwiseInverse();
}

}  // namespace

ProjectiveContacts::ProjectiveContacts(const ContactProblem& problem)
    : problem_(problem), updates_(ordered_updates) {
  if (problem.contacts.size() > 0) masses_ = over_relaxation * collective_masses(problem);
}

bool ProjectiveContacts::adapt(int iterations) {
  const Index count = problem_.contacts.size();
  if (count == 0 || count > most_ordered_contacts) return false;
  if (iterations == std::max(least_joint_iterations, count / contacts_per_joint_iteration)) {
    columns_.resize(count);
    return true;
  }
  if (iterations != iterations_per_update * updates_ || 2 * updates_ * count > most_contact_updates)
    return false;
  updates_ *= 2;
  return true;
}

const Eigen::MatrixX3d& ProjectiveContacts::columns_of(Index contact) {
  Eigen::MatrixX3d& columns = columns_[contact];
  if (columns.size() > 0) return columns;
  const SparseRows& jacobian = problem_.contacts.jacobian;
  columns.resize(jacobian.rows(), 3);
  for (Index k = 0; k < 3; ++k)
    columns.col(k) = jacobian * problem_.inverse.solve_projective(jacobian.row(3 * contact + k).transpose());
  masses_[contact] = 1 / columns.middleRows<3>(3 * contact).diagonal().maxCoeff();
  return columns;
}

void ProjectiveContacts::update_in_turn(Vector relative, Vector& impulses) {
  const Index count = problem_.contacts.size();
  for (int update = 0; update < updates_; ++update) {
    for (Index k = 0; k < count; ++k) {
      const Index i = update % 2 == 0 ? k : count - 1 - k;
      const Vector3 before = impulses.segment<3>(3 * i);
      if (before.isZero(0) && relative[3 * i] >= 0) continue;
      const Eigen::MatrixX3d& columns = columns_of(i);
      impulses.segment<3>(3 * i) =
          problem_.contacts.project(i, before - masses_[i] * relative.segment<3>(3 * i), masses_[i]);
      const Vector3 change = impulses.segment<3>(3 * i) - before;
      relative += change[0] * columns.col(0) + change[1] * columns.col(1) + change[2] * columns.col(2);
    }
  }
}

Vector ProjectiveContacts::respond(const Vector& velocity, Vector& impulses, Vector& unbalanced) {
  const Contacts& contacts = problem_.contacts;
  Vector step = problem_.inverse.solve_projective(unbalanced);
  for (int update = 0; update < (columns_.empty() ? joint_updates : 1); ++update) {
    const Vector before = impulses;
    const Vector relative = contacts.relative_velocity(velocity + step);
    if (!columns_.empty()) update_in_turn(relative, impulses);
    for (Index i = 0; i < contacts.size() && columns_.empty(); ++i) {
      impulses.segment<3>(3 * i) =
          contacts.project(i, before.segment<3>(3 * i) - masses_[i] * relative.segment<3>(3 * i), masses_[i]);
    }
    if (impulses == before) break;
    unbalanced += contacts.jacobian.transpose() * (impulses - before);
    step = problem_.inverse.solve_projective(unbalanced);
  }
  return step;
}

}  // namespace slipstick
