#include "contact/solvers/rigid_patch.h"

#include "contact/problem/jacobian_rows.h"
#include "contact/solvers/anderson.h"
#include "contact/solvers/newton_solver.h"

namespace slipstick {
namespace {

// Anderson's method mixes after so many sweeps, from so many earlier results.
constexpr int sweeps_in_mix = 4;
constexpr std::size_t mixed_results = 8;

/// Newton's method gains two digits on a patch within this many iterations, or else it cycles.
constexpr int most_dense_iterations = 40;

}  // namespace

bool PushedBodies::suit(const Contacts& contacts) {
  for (Index i = 0; i < contacts.size(); ++i) {
    const std::span<const int> unknowns = JacobianRows(contacts.jacobian, i).unknowns;
    const auto second = std::ranges::lower_bound(unknowns, unknowns.front() + freedoms);
    if (second != unknowns.end() && unknowns.back() >= *second + freedoms) return false;
  }
  return true;
}

PushedBodies::PushedBodies(const Contacts& contacts, const Vector& mobilities, const Vector& velocity)
    : rows_(contacts.size()), mobilities_(Vector::Zero(velocity.size() + freedoms)), velocity_(mobilities_) {
  mobilities_.head(velocity.size()) = mobilities;
  velocity_.head(velocity.size()) = velocity;
  for (Index i = 0; i < contacts.size(); ++i) {
    const JacobianRows sparse(contacts.jacobian, i);
    Rows& rows = rows_[i];
    rows.offset = contacts.offset.segment<3>(3 * i);
    // A body's unknowns follow each other, so two blocks cover any two bodies.
    for (Index k = 0; k < sparse.values.cols(); ++k) {
      if (rows.sides == 0 || sparse.unknowns[k] >= rows.first[rows.sides - 1] + freedoms) {
        rows.first.at(rows.sides) = sparse.unknowns[k];
        rows.blocks[rows.sides++].setZero();
      }
      rows.blocks[rows.sides - 1].row(sparse.unknowns[k] - rows.first[rows.sides - 1]) = sparse.values.col(k);
    }
  }
}

Matrix3 PushedBodies::compliance(Index one, Index other) const {
  const Rows& left = rows_[one];
  const Rows& right = rows_[other];
  Matrix3 sum = Matrix3::Zero();
  for (int a = 0; a < left.sides; ++a) {
    for (int b = 0; b < right.sides; ++b) {
      const auto [low, high] = std::minmax(left.first[a], right.first[b]);
      for (int shared = high; shared < low + freedoms; ++shared)
        sum += mobilities_[shared] * left.blocks[a].row(shared - left.first[a]).transpose() *
               right.blocks[b].row(shared - right.first[b]);
    }
  }
  return sum;
}

Vector3 PushedBodies::relative_velocity(Index contact) const {
  const Rows& rows = rows_[contact];
  Vector3 sum = rows.offset;
  for (int side = 0; side < rows.sides; ++side)
    sum += rows.blocks[side].transpose() * velocity_.segment<freedoms>(rows.first[side]);
  return sum;
}

void PushedBodies::push(Index contact, const Vector3& impulse) {
  const Rows& rows = rows_[contact];
  for (int side = 0; side < rows.sides; ++side)
    velocity_.segment<freedoms>(rows.first[side]) +=
        mobilities_.segment<freedoms>(rows.first[side]).cwiseProduct(rows.blocks[side] * impulse);
}

void PushedBodies::push_unknowns(const Vector& impulses) {
  velocity_.head(impulses.size()) += mobilities_.head(impulses.size()).cwiseProduct(impulses);
}

RigidPatch::RigidPatch(PushedBodies& bodies, const Contacts& contacts, std::vector<Index> members)
    : bodies_(bodies),
      members_(std::move(members)),
      friction_(contacts, members_),
      sweeper_([this](Index k) { return bodies_.compliance(members_[k], members_[k]); }, friction_) {}

bool RigidPatch::sweep(Index most_sweeps, double gain, Vector& all_impulses) {
  GuardedAnderson anderson(mixed_results);
  Vector impulses = gather(all_impulses);
  Vector mixed = impulses;
  double goal = 0;
  bool has_gained = false;
  for (Index count = 1; count <= most_sweeps; ++count) {
    const double change =
        sweeper_.sweep([this](Index k, const Vector3& more) { bodies_.push(members_[k], more); },
                       [this](Index k) { return bodies_.relative_velocity(members_[k]); }, impulses);
    if (count == 1) goal = gain * change;
    has_gained = change <= goal;
    // It ends on a plain sweep, whose impulses lie in their cones.
    if (has_gained || count == most_sweeps) break;
    if (count % sweeps_in_mix != 0) continue;
    const Vector step = impulses - mixed;
    mixed = anderson.mix(impulses, step, step);
    push(mixed - impulses);
    impulses = mixed;
  }
  scatter(impulses, all_impulses);
  return has_gained;
}

void RigidPatch::solve_densely(double gain, Vector& all_impulses) {
  if (std::ranges::any_of(friction_.laws, [](const auto& law) { return law != nullptr; })) return;
  const Vector before = gather(all_impulses);
  Matrix compliance(3 * size(), 3 * size());
  Vector velocity(3 * size());
  for (Index k = 0; k < size(); ++k) {
    velocity.segment<3>(3 * k) = bodies_.relative_velocity(members_[k]);
    for (Index other = 0; other < size(); ++other)
      compliance.block<3, 3>(3 * k, 3 * other) = bodies_.compliance(members_[k], members_[other]);
  }
  LocalProblem local{compliance.sparseView(), velocity - compliance * before, friction_.coefficients};
  local.allowed_error = gain * local.error(before);
  local.max_iterations = most_dense_iterations;
  const Vector after = finish_by_dense_newton(local, {before}).impulses;
  push(after - before);
  scatter(after, all_impulses);
}

Vector RigidPatch::gather(const Vector& all_impulses) const {
  Vector impulses(3 * size());
  for (Index k = 0; k < size(); ++k) impulses.segment<3>(3 * k) = all_impulses.segment<3>(3 * members_[k]);
  return impulses;
}

void RigidPatch::scatter(const Vector& impulses, Vector& all_impulses) const {
  for (Index k = 0; k < size(); ++k) all_impulses.segment<3>(3 * members_[k]) = impulses.segment<3>(3 * k);
}

void RigidPatch::push(const Vector& changes) {
  for (Index k = 0; k < size(); ++k) {
    if (!changes.segment<3>(3 * k).isZero(0)) bodies_.push(members_[k], changes.segment<3>(3 * k));
  }
}

}  // namespace slipstick
